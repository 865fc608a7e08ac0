#include "vtab/import/perf/anomalies.h"

#include <math.h>

#include "vtab/base/file.h"

int anomalies_count_skipped(Anomalies *anomalies, SkipReason reason, uint32_t type) {
  uint32_t id;
  Key key = {reason == SKIP_TYPE ? type : 0, reason};
  TRY(map_intern(&anomalies->skipped_by_reason, key, &anomalies->skipped, &id, (Skipped){reason, type}));
  anomalies->skipped.items[id].records++;
  return SQLITE_OK;
}

int anomalies_of_event(Anomalies *anomalies, uint32_t event, EventAnomalies **noted) {
  while (anomalies->events.count <= event) TRY(array_push(&anomalies->events, (EventAnomalies){0}));
  *noted = &anomalies->events.items[event];
  return SQLITE_OK;
}

/* perf may report one overflow both as lost records and as lost samples, so the two are never added. */
static int report_losses(const Anomalies *anomalies, Builder *builder) {
  uint64_t larger = MAX(anomalies->lost_records, anomalies->lost_samples);
  int64_t lost = (int64_t)MIN(larger, INT64_MAX);
  if (!lost) return SQLITE_OK;
  double pct = 100.0 * (double)lost / ((double)lost + (double)anomalies->samples);
  return builder_add_finding(builder, (Finding){"lost", .samples = lost, .pct = pct},
                             "The kernel dropped data that perf did not collect in time (%" PRIu64 " records, %" PRIu64
                             " samples). Record with a larger buffer (-m) or a lower rate (-F, -c).",
                             anomalies->lost_records, anomalies->lost_samples);
}

static int report_event(const EventAnomalies *noted, const char *label, Builder *builder) {
  if (noted->throttles) {
    TRY(builder_add_finding(builder, (Finding){"throttled", label, .samples = NO_VALUE, .pct = NAN},
                            "The kernel paused this event %" PRId64
                            " times for firing too often, and nothing counts the samples "
                            "missed. Record at a lower rate (-F, -c), or raise kernel.perf_event_max_sample_rate.",
                            noted->throttles));
  }
  if (noted->falls) {
    TRY(builder_add_finding(builder, (Finding){"counter", label, .samples = NO_VALUE, .pct = NAN},
                            "Its total went backwards in %" PRId64
                            " rows of perf_stat, whose values are NULL. If the event measures a level, such as "
                            "llc_occupancy, record it without -I. Otherwise see that nothing resets the counters.",
                            noted->falls));
  }
  if (!noted->time_running || noted->time_running == noted->time_enabled) return SQLITE_OK;
  double idle = percent_of(noted->time_enabled - noted->time_running, noted->time_enabled);
  return builder_add_finding(builder, (Finding){"multiplexed", label, .samples = NO_VALUE, .pct = idle},
                             "This counter was off the hardware for %.1f%% of the time, so its values in perf_stat are "
                             "estimates, and NULL where it did not run at all. Count fewer events at once. If a thread "
                             "moved between the kinds of core of a hybrid CPU, add up raw_value instead.",
                             idle);
}

static int report_skipped(const Skipped *skipped, Builder *builder) {
  Finding finding = {"skipped", skipped->reason == SKIP_AUX_DATA ? "aux data" : "unknown event id",
                     .samples = skipped->records, .pct = NAN};
  if (skipped->reason == SKIP_TYPE)
    TRY(strings_format(builder->model->strings, &finding.subject, "record type %u", skipped->type));
  return builder_add_finding(builder, finding,
                             "%" PRId64
                             " records were skipped, since perfsql does not decode them. If you need them, see perf "
                             "report -D or, for a hardware trace, turn it into samples with perf inject --itrace.",
                             skipped->records);
}

static int report_short_stacks(const Anomalies *anomalies, Builder *builder) {
  const struct {
    int64_t samples;
    const char *subject, *advice;
  } kinds[] = {
      {anomalies->cut_off_cpu_stacks, "off-cpu depth",
       "perf record --off-cpu keeps only the innermost 32 frames, so these stacks may lack their outer ones. For whole "
       "stacks, record sched:sched_switch with -a -g instead."},
      {anomalies->unstored_stacks, "stack table",
       "The file's table of stacks lacks the callers of these samples. Record again without --dedup_stack."},
      {anomalies->stacks_in_servers, "server processes",
       "Parts of these stacks ran in a server process of HarmonyOS, and perfsql shows each such part as one unknown "
       "frame. hiperf report can name them."}};
  for (size_t i = 0; i < COUNT_OF(kinds); i++) {
    if (!kinds[i].samples) continue;
    Finding finding = {"stacks", kinds[i].subject, .samples = kinds[i].samples,
                       100.0 * (double)kinds[i].samples / (double)anomalies->samples};
    TRY(builder_add_finding(builder, finding, "%s", kinds[i].advice));
  }
  return SQLITE_OK;
}

int anomalies_report(const Anomalies *anomalies, Builder *builder) {
  TRY(report_losses(anomalies, builder));
  for (uint32_t i = 0; i < anomalies->events.count; i++)
    TRY(report_event(&anomalies->events.items[i], builder->model->events.items[i].label, builder));
  TRY(report_short_stacks(anomalies, builder));
  for (uint32_t i = 0; i < anomalies->skipped.count; i++) TRY(report_skipped(&anomalies->skipped.items[i], builder));
  if (anomalies->omits_cpus && anomalies->has_switches) {
    TRY(builder_add_finding(builder, (Finding){"sched", "other CPUs", .samples = NO_VALUE, .pct = NAN},
                            "Only some CPUs were recorded (-C), so a thread that ran on another seems to have waited "
                            "or slept meanwhile. Unless your threads are pinned to these CPUs, record all of them."));
  }
  if (anomalies->unknown_readings) {
    TRY(builder_add_finding(
        builder, (Finding){"counter", "unknown event id", .samples = anomalies->unknown_readings, .pct = NAN},
        "These values belong to no event that the file describes, and were skipped. Record again."));
  }
  for (uint32_t i = 0; i < anomalies->notes.list.count; i++) {
    const FileNote *note = &anomalies->notes.list.items[i];
    TRY(builder_add_finding(builder, (Finding){"symbols", path_base_name(note->path), .samples = NO_VALUE, .pct = NAN},
                            "%s %s", note->path, problem_advice(note->problem)));
  }
  return SQLITE_OK;
}

int damage_report(const Recording *recording, Builder *builder) {
  if (!recording->damage.fault) return SQLITE_OK;
  return builder_add_finding(
      builder,
      (Finding){"truncated", builder->model->files.items[recording->file].path, .samples = NO_VALUE, .pct = NAN},
      "The file %s. What is whole was read and %" PRIu64 " bytes were dropped. For all of it, %s.",
      recording->damage.fault, recording->damage.dropped_bytes, recording->damage.remedy);
}

void anomalies_free(Anomalies *anomalies) {
  array_free(&anomalies->events);
  array_free(&anomalies->skipped);
  map_free(&anomalies->skipped_by_reason);
  file_notes_free(&anomalies->notes);
}
