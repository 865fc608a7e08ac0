#include "vtab/import/script/importer.h"

#include "vtab/import/script/layout.h"
#include "vtab/import/script/transcript.h"

static int recognizes_head(const Head *head, bool *is_own) {
  *is_own = layout_of(head).is_script;
  return SQLITE_OK;
}

static void clear(void *state) {
  Transcript *transcript = state;
  header_free(&transcript->header);
  array_free(&transcript->events);
  array_free(&transcript->tasks);
  array_free(&transcript->places);
  array_free(&transcript->frames);
  array_free(&transcript->stacks);
  chunked_free(&transcript->stack_frames);
  chunked_free(&transcript->samples);
  chunked_free(&transcript->details);
  arena_free(&transcript->json);
  map_free(&transcript->pid_by_tid);
}

static int describe(SourceFile *source, const Import *import) {
  Transcript *transcript = source->state;
  const Header *header = &transcript->header;
  TRY(transcript_read(transcript, &source->input, import));
  TRY(transcript_add_events(transcript, &source->input, import));
  File file = {.hostname = header_text(header, "hostname"), .architecture = header_text(header, "arch")};
  TRY(import_add_named_file(import, source, file, &transcript->file));
  for (uint32_t i = 0; i < header->facts.count; i++) TRY(builder_add_fact(import->builder, header->facts.items[i]));
  return SQLITE_OK;
}

/* The CPU mode of a sample that was printed without -F misc follows from its innermost frame. */
static CpuMode mode_of(const Model *model, uint32_t callsite) {
  if (callsite == NO_ID) return MODE_UNKNOWN;
  return frame_binary(model, model->callsites.items[callsite].frame)->is_kernel ? MODE_KERNEL : MODE_USER;
}

static int add_sample(const Transcript *transcript, const PrintedSample *printed, uint32_t callsite, Builder *builder,
                      uint32_t sample) {
  const PrintedEvent *event = &transcript->events.items[printed->event];
  const PrintedDetails *details =
      printed->details == NO_ID ? &(PrintedDetails){0} : chunked_at(&transcript->details, printed->details);
  FieldSet fields = (FieldSet)event->has_periods << FIELD_PERIOD | (FieldSet)details->has_addr << FIELD_ADDR |
                    (FieldSet)details->has_data_source << FIELD_DATA_SOURCE;
  uint16_t sampler;
  TRY(builder_find_sampler(builder, (Sampler){event->id, fields, !event->has_periods, .has_ip = callsite != NO_ID},
                           &sampler));
  builder_set_source(builder, sample, sampler, printed->cpu,
                     details->mode ? details->mode : mode_of(builder->model, callsite));
  builder_set_callsite(builder, sample, callsite);
  if (event->has_periods) builder_set_field(builder, sample, FIELD_PERIOD, printed->period);
  if (details->has_addr) builder_set_field(builder, sample, FIELD_ADDR, details->addr);
  if (details->has_data_source) builder_set_field(builder, sample, FIELD_DATA_SOURCE, details->data_source);
  return builder_set_payload(builder, sample, details->json, details->json_size);
}

static int report_losses(const Transcript *transcript, Builder *builder) {
  if (!transcript->lost) return SQLITE_OK;
  double pct = percent_of(transcript->lost, (Weight)transcript->lost + transcript->samples.count);
  return builder_add_finding(builder, (Finding){"lost", .samples = (int64_t)transcript->lost, .pct = pct},
                             "The kernel dropped %" PRIu64
                             " records that perf did not collect in time. Record with a "
                             "larger buffer (-m) or a lower rate (-F, -c).",
                             transcript->lost);
}

static int report_unused_events(const Transcript *transcript, Builder *builder) {
  bool has_any = transcript->has_switches;
  for (uint32_t i = 0; i < transcript->events.count; i++) {
    const char *name = transcript->events.items[i].name;
    has_any |= strstr(name, "sched_switch") || strstr(name, "syscalls:");
  }
  if (!has_any) return SQLITE_OK;
  return builder_add_finding(
      builder, (Finding){"sched", "perf script", .samples = NO_VALUE, .pct = NAN},
      "Thread states and system calls are not made from the text of perf script, so their tables "
      "are empty. For them, open the recording itself.");
}

static int add_contents(const SourceFile *source, const Import *import, uint32_t *contexts, uint32_t *callsites) {
  const Transcript *transcript = source->state;
  Builder *builder = import->builder;
  uint32_t first;
  TRY(transcript_add_tasks(transcript, import, contexts));
  TRY(transcript_add_stacks(transcript, import, callsites));
  TRY(builder_add_samples(builder, transcript->samples.count, source->input.path, &first));
  for (uint32_t i = 0; i < transcript->samples.count; i++) {
    const PrintedSample *printed = chunked_at(&transcript->samples, i);
    TRY(job_poll_at(import->job, i));
    builder_set_moment(builder, first + i, printed->ts, contexts[printed->task]);
    TRY(add_sample(transcript, printed, printed->stack == NO_ID ? NO_ID : callsites[printed->stack], builder,
                   first + i));
  }
  TRY(report_losses(transcript, builder));
  TRY(report_unused_events(transcript, builder));
  return lines_report_skipped(&transcript->skipped, &source->input, builder);
}

static int read_files(SourceFile *const *files, uint32_t count, const Import *import) {
  for (uint32_t i = 0; i < count; i++) {
    const Transcript *transcript = files[i]->state;
    uint32_t *contexts = items_new(transcript->tasks.count, sizeof *contexts);
    uint32_t *callsites = items_new(transcript->stacks.count, sizeof *callsites);
    int rc = contexts && callsites ? add_contents(files[i], import, contexts, callsites) : SQLITE_NOMEM;
    sqlite3_free(contexts);
    sqlite3_free(callsites);
    TRY(rc);
  }
  return SQLITE_OK;
}

const Importer script_importer = {
    NULL, sizeof(Transcript), describe, read_files, clear, .recognizes_head = recognizes_head};
