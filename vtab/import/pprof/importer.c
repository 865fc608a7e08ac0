#include "vtab/import/pprof/importer.h"

#include "vtab/import/pprof/recognition.h"
#include "vtab/import/pprof/samples.h"

/* The names of the sample types may come last in a file, so describing it means reading all of it. Only this struct is
 * kept, and the file is read again for its contents. Merging many files thus needs the memory of only one. */
typedef struct {
  uint32_t file;
  IdArray events; /* the model's event for each sample type */
} PprofSource;

typedef struct {
  Events events;
  Buffer comments;
  const char *default_event;
} Description;

static int describe_type(PprofFile *file, const PprofType *type, Events *events) {
  Strings *strings = file->import->builder->model->strings;
  Event event = {type->name ? type->name : type->unit, .unit = type->unit, .type = NO_ID, .group = NO_ID};
  if (!event.name) TRY(strings_format(strings, &event.name, "samples"));
  if (event.unit && !strcmp(event.unit, "count")) event.unit = NULL;
  event.counts_time = event.unit && !strcmp(event.unit, "nanoseconds");
  /* The unit is part of the identity, so that values in different units are never added or compared. */
  TRY(strings_format(strings, &event.identity, event.unit ? "%s in %s" : "%s", event.name, event.unit));
  if (type->name == file->period_type.name && type->unit == file->period_type.unit)
    event.rate = file->numbers[PROFILE_PERIOD];
  return array_push(events, event);
}

/* Unless the file names a default type, pprof shows the last one. */
static int find_default_event(PprofFile *file, Description *description) {
  const char *chosen;
  TRY(pprof_text(file, file->numbers[PROFILE_DEFAULT_TYPE], &chosen));
  description->default_event = array_last(&description->events)->name;
  for (uint32_t i = 0; i < description->events.count; i++) {
    if (description->events.items[i].name == chosen) description->default_event = chosen;
  }
  return SQLITE_OK;
}

static int join_comments(PprofFile *file, Buffer *comments) {
  for (uint32_t i = 0; i < file->comments.count; i++) {
    for (Bytes indexes = pprof_row(file, file->comments.items[i]); indexes.left;) {
      const char *comment;
      TRY(pprof_text(file, wire_number(&indexes), &comment));
      if (!comment) continue;
      TRY(pprof_spend(file, strlen(comment)));
      if (comments->count) TRY(array_push(comments, '\n'));
      TRY(buffer_append(comments, comment, strlen(comment)));
    }
  }
  return SQLITE_OK;
}

static int add_facts(const PprofFile *file, const Description *description) {
  Builder *builder = file->import->builder;
  const Buffer *comments = &description->comments;
  Fact facts[] = {{"default_event", description->default_event, NO_VALUE},
                  {"start_time_ns", .number = (int64_t)file->numbers[PROFILE_TIME]},
                  {"duration_ns", .number = (int64_t)file->numbers[PROFILE_DURATION]},
                  {"comment", .number = NO_VALUE}};
  if (comments->count)
    TRY(strings_intern(builder->model->strings, (const char *)comments->items, comments->count, &facts[3].text));
  for (size_t i = 0; i < COUNT_OF(facts); i++) {
    if (facts[i].text || facts[i].number > 0) TRY(builder_add_fact(builder, facts[i]));
  }
  return SQLITE_OK;
}

static int describe_file(SourceFile *source, PprofFile *file, Description *description) {
  PprofSource *kept = source->state;
  TRY(pprof_open(file));
  for (uint32_t i = 0; i < file->types.count; i++)
    TRY(describe_type(file, &file->types.items[i], &description->events));
  TRY(find_default_event(file, description));
  TRY(join_comments(file, &description->comments));
  TRY(array_reserve(&kept->events, file->types.count));
  kept->events.count = file->types.count;
  TRY(builder_add_events(file->import->builder, &description->events, kept->events.items));
  TRY(import_add_named_file(file->import, source, (File){0}, &kept->file));
  return add_facts(file, description);
}

static int describe(SourceFile *source, const Import *import) {
  PprofFile file = {&source->input, import};
  Description description = {0};
  int rc = describe_file(source, &file, &description);
  pprof_close(&file);
  array_free(&description.events);
  array_free(&description.comments);
  return rc;
}

static int read_file(const SourceFile *source, const Import *import) {
  const PprofSource *kept = source->state;
  PprofFile file = {&source->input, import};
  int rc = pprof_open(&file);
  if (!rc && file.types.count != kept->events.count) rc = input_fail_as_changed(&source->input, import->job);
  if (!rc) rc = pprof_add_samples(&file, kept->file, kept->events.items);
  pprof_close(&file);
  return rc;
}

static int read_files(SourceFile *const *files, uint32_t count, const Import *import) {
  return import_read_each(files, count, import, read_file);
}

static void clear(void *state) { array_free(&((PprofSource *)state)->events); }

const Importer pprof_importer = {.state_size = sizeof(PprofSource),
                                 .describe = describe,
                                 .read = read_files,
                                 .clear = clear,
                                 .recognizes_head = pprof_recognizes};
