/* Gives printed events the identity that they have in a recording, so that the two can be compared. */
#include "vtab/import/script/transcript.h"
#include "vtab/model/event_name.h"

#define UNNAMED "samples"

/* Turns the modifiers of an event's name into an EventKind's `exclusions`. If any of u, k and h is given, the modes
 * that are not given are excluded. */
static uint32_t exclusions_of(const char *modifiers) {
  uint32_t modes =
      (strchr(modifiers, 'u') ? 0 : 1) | (strchr(modifiers, 'k') ? 0 : 2) | (strchr(modifiers, 'h') ? 0 : 4);
  bool is_guest_only = strchr(modifiers, 'G') && !strchr(modifiers, 'H');
  return (strpbrk(modifiers, "ukh") ? modes : 0) | (strchr(modifiers, 'I') ? 8 : 0) | (is_guest_only ? 16 : 0);
}

static int describe_event(const Header *header, const PrintedEvent *printed, Strings *strings, Event *event) {
  const ListedEvent *listed = header_event(header, printed->name);
  EventNameParts parts;
  TRY(event_name_split(strings, printed->name, printed->is_tracepoint, &parts));
  EventKind kind = {printed->is_tracepoint ? TYPE_TRACEPOINT : NO_ID, exclusions_of(parts.modifiers)};
  if (listed) {
    kind = listed->kind;
  } else if (!printed->is_tracepoint) {
    event_kind_find(parts.plain, &kind);
  }
  *event = (Event){printed->name,
                   .cmdline = header_text(header, "cmdline"),
                   .type = kind.type,
                   .config = kind.config,
                   .rate = listed ? listed->rate : 0,
                   .group = NO_ID,
                   .is_frequency = listed && listed->is_frequency,
                   .is_tracepoint = kind.type == TYPE_TRACEPOINT};
  bool counts_time = event_kind_counts_time(kind, event->name, true) || !strcmp(parts.plain, "offcpu-time");
  event->counts_time = counts_time && printed->has_periods;
  TRY(event_kind_identify(strings, kind, event));
  if (!listed && event->is_tracepoint) event->type = NO_ID;     /* the tracepoint's id is not known */
  if (!strcmp(event->name, UNNAMED) && !printed->has_periods) { /* it can be paired with folded stacks */
    event->identity = event->name;
    return SQLITE_OK;
  }
  if (printed->has_periods || (event->is_tracepoint && !counts_time)) return SQLITE_OK;
  /* Without periods the event counts samples. It gets another identity, so that a merge never adds those to periods. */
  if (event->type == NO_ID) TRY(strings_format(strings, &event->unit, UNNAMED));
  return strings_format(strings, &event->identity, "samples of %s", event->identity);
}

/* Names the event of a text that has no event column. Only the header can give the name, or show that there were
 * several events. */
static int name_unprinted(const Header *header, const Input *input, const Import *import, const char **name) {
  for (uint32_t i = 0; i < header->events.count; i++) {
    const ListedEvent *event = &header->events.items[i];
    if (event_is_dummy(event->kind.type, event->kind.config)) continue;
    if (*name) {
      return job_fail(import->job,
                      "'%s' has the events %s and %s, but does not say which one each sample is of; write it "
                      "again with perf script -F +event",
                      input->path, *name, event->name);
    }
    *name = event->name;
  }
  return *name ? SQLITE_OK : strings_format(import->builder->model->strings, name, UNNAMED);
}

static int add_events(Transcript *transcript, const Input *input, const Import *import, Events *events, uint32_t *ids) {
  for (uint32_t i = 0; i < transcript->events.count; i++) {
    PrintedEvent *printed = &transcript->events.items[i];
    Event event;
    if (!printed->name) TRY(name_unprinted(&transcript->header, input, import, &printed->name));
    TRY(describe_event(&transcript->header, printed, import->builder->model->strings, &event));
    TRY(array_push(events, event));
  }
  TRY(builder_add_events(import->builder, events, ids));
  for (uint32_t i = 0; i < events->count; i++) transcript->events.items[i].id = ids[i];
  return SQLITE_OK;
}

/* A text without samples gets the events that its header lists, just as the recording would. */
static int add_idle_events(Transcript *transcript) {
  const Header *header = &transcript->header;
  for (uint32_t i = 0; i < MIN(MAX(header->events.count, 1), MAX_EVENTS); i++) {
    const char *name = header->events.count ? header->events.items[i].name : NULL;
    TRY(array_push(&transcript->events, (PrintedEvent){name, .has_periods = true}));
  }
  return SQLITE_OK;
}

int transcript_add_events(Transcript *transcript, const Input *input, const Import *import) {
  if (!transcript->events.count) TRY(add_idle_events(transcript));
  Events events = {0};
  uint32_t *ids = items_new(transcript->events.count, sizeof *ids);
  int rc = ids ? add_events(transcript, input, import, &events, ids) : SQLITE_NOMEM;
  sqlite3_free(ids);
  array_free(&events);
  return rc;
}
