#include "vtab/profile/health.h"

#include <math.h>
#include <stdarg.h>

#include "vtab/base/file.h"
#include "vtab/profile/stack.h"
#include "vtab/profile/tally.h"

enum { DEFAULT_MAX_STACK = 127, MOST_DWARF_TO_CHECK = 32 << 20 };

typedef struct {
  int64_t samples, unknown_samples;
  uint32_t last_stack, last_unknown_stack; /* plus one; each stack counts once */
} BinaryTally;

typedef struct {
  Profile *profile;
  Findings *findings;
  StackTallies tallies;
  BinaryTally *binaries;
  int64_t samples, cut, broken;
} Check;

static Finding share(const Check *check, const char *topic, const char *subject, int64_t samples) {
  return (Finding){topic, subject, .samples = samples, .pct = 100.0 * (double)samples / (double)check->samples};
}

__attribute__((format(printf, 3, 4))) static int report(Check *check, Finding finding, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *advice = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  int rc = advice ? strings_intern(&check->profile->strings, advice, strlen(advice), &finding.advice) : SQLITE_NOMEM;
  sqlite3_free(advice);
  return rc ? rc : array_push(check->findings, finding);
}

/* perf may report one overflow both as lost records and as lost samples, so the two are never added. */
static int check_losses(Check *check) {
  const Anomalies *anomalies = &check->profile->anomalies;
  uint64_t larger = MAX(anomalies->lost_records, anomalies->lost_samples);
  int64_t lost = (int64_t)MIN(larger, INT64_MAX);
  if (!lost) return SQLITE_OK;
  double pct = 100.0 * (double)lost / ((double)lost + check->profile->samples.count);
  return report(check, (Finding){"lost", .samples = lost, .pct = pct},
                "The kernel dropped data that perf did not collect in time (%" PRIu64 " records, %" PRIu64
                " samples). Record with a larger buffer (-m) or a lower rate (-F, -c).",
                anomalies->lost_records, anomalies->lost_samples);
}

static int check_records(Check *check) {
  Profile *profile = check->profile;
  TRY(check_losses(check));
  for (uint32_t i = 0; i < profile->events.count; i++) {
    const Event *event = &profile->events.items[i];
    if (!event->throttles) continue;
    TRY(report(check, (Finding){"throttled", event->label, .samples = NO_VALUE, .pct = NAN},
               "The kernel paused this event %" PRId64 " times for firing too often, and nothing counts the samples "
               "missed. Record at a lower rate (-F, -c), or raise kernel.perf_event_max_sample_rate.",
               event->throttles));
  }
  if (profile->recording.damage) {
    Finding finding = {"truncated", .samples = NO_VALUE, .pct = NAN};
    TRY(strings_format(&profile->strings, &finding.subject, "%s", profile->input.path));
    TRY(report(check, finding,
               "The file %s. What is whole was read and %" PRIu64 " bytes were dropped. For all of it, "
               "record again and end perf with Ctrl-C.",
               profile->recording.damage, profile->recording.dropped_bytes));
  }
  for (uint32_t i = 0; i < profile->anomalies.skipped.count; i++) {
    const Skipped *skipped = &profile->anomalies.skipped.items[i];
    TRY(report(check, (Finding){"skipped", skipped->subject, .samples = skipped->records, .pct = NAN},
               "%" PRId64
               " records were skipped, since perfsql does not decode them. If you need them, see perf report -D "
               "or, for a hardware trace, turn it into samples with perf inject --itrace.",
               skipped->records));
  }
  return SQLITE_OK;
}

typedef struct {
  Weight enabled, running;
  int64_t falls;
  bool is_approximate;
} CounterTally;

/* A thread's counter on one CPU is enabled wherever the thread runs, so its time enabled counts once for all CPUs. As
 * those were last read at different moments, the sum is then only approximate. */
static int tally_tracks(const Counters *counters, CounterTally *events, Map *longest_by_thread) {
  for (uint32_t i = 0; i < counters->tracks.count; i++) {
    const Track *track = &counters->tracks.items[i];
    CounterTally *event = &events[track->event];
    bool is_shared = track->cpu != NO_ID && track->utid != NO_ID;
    Key key = {track->utid, track->event};
    uint32_t longest = is_shared ? map_get(longest_by_thread, key) : NO_ID;
    uint64_t counted = longest == NO_ID ? 0 : counters->tracks.items[longest].time_enabled;
    event->falls += track->falls;
    event->running += track->time_running;
    event->is_approximate |= is_shared;
    if (track->time_enabled <= counted) continue;
    event->enabled += track->time_enabled - counted;
    if (is_shared) TRY(map_put(longest_by_thread, key, i));
  }
  return SQLITE_OK;
}

static int check_counter(Check *check, const Event *event, const CounterTally *tally) {
  if (tally->falls) {
    TRY(report(check, (Finding){"counter", event->label, .samples = tally->falls, .pct = NAN},
               "The value went backwards, or came from a thread that had lost its id, so the increase at these samples "
               "is NULL and totals are too low. Record again, and see that nothing else resets the counters."));
  }
  double idle = tally->enabled ? (double)(100 * (1 - tally->running / tally->enabled)) : 0;
  if (!(event->attr->read_format & READ_TIME_RUNNING) || idle <= (tally->is_approximate ? 10 : 0)) return SQLITE_OK;
  return report(check, (Finding){"multiplexed", event->label, .samples = NO_VALUE, .pct = idle},
                "Its group was off the hardware for %.1f%% of the time, and counts are not scaled. Multiply by "
                "time_enabled / time_running for an estimate, or record fewer counters.",
                idle);
}

static int check_counters(Check *check) {
  const Profile *profile = check->profile;
  if (!profile->has_readings) return SQLITE_OK;
  CounterTally *events = items_new_filled(profile->events.count, sizeof *events, 0);
  Map longest_by_thread = {0};
  int rc = events ? tally_tracks(&profile->counters, events, &longest_by_thread) : SQLITE_NOMEM;
  for (uint32_t i = 0; !rc && i < profile->events.count; i++)
    rc = check_counter(check, &profile->events.items[i], &events[i]);
  sqlite3_free(events);
  map_free(&longest_by_thread);
  if (rc || !profile->counters.unknown_readings) return rc;
  return report(check,
                (Finding){"counter", "unknown event id", .samples = profile->counters.unknown_readings, .pct = NAN},
                "These values belong to no event that the file describes, and were skipped. Record again.");
}

static int check_schedule(Check *check, Job *job) {
  TRY(profile_need(check->profile, STAGE_SCHEDULE, job));
  const Schedule *schedule = &check->profile->schedule;
  if (schedule->lost_ends) {
    double pct = 100.0 * (double)schedule->lost_ends / schedule->states.count;
    TRY(report(
        check, (Finding){"sched", "gaps", .samples = schedule->lost_ends, .pct = pct},
        "The ends of these thread states were not recorded, so they have a dur of -1 and no ts_end. A few are usual "
        "while "
        "recording starts. Against more, record all CPUs (-a) or add --switch-events, and use a larger buffer (-m)."));
  }
  if (!schedule->unreadable_events) return SQLITE_OK;
  return report(check, (Finding){"sched", "unreadable events", .samples = schedule->unreadable_events, .pct = NAN},
                "These scheduler events lack a time or the usual fields, and were left out of sched and thread_state. "
                "Record with -R -T.");
}

static void tally_once(int64_t *sum, uint32_t *last_stack, uint32_t stack_id, int64_t samples) {
  if (*last_stack != stack_id + 1) *sum += samples;
  *last_stack = stack_id + 1;
}

static bool starts_a_thread(const Function *function) {
  static const char *const roots[] = {"main",         "_start",  "__libc_start_main", "__libc_start_call_main",
                                      "start_thread", "__clone", "__clone3",          "clone",
                                      "clone3",       NULL};
  return function->name && text_is_one_of(function->name, roots);
}

/* Without frame pointers the kernel finds no caller, or follows a stray value to an address that nothing maps. Above
 * main that is harmless. */
static void check_stack(Check *check, uint32_t stack_id) {
  const StackTally *stack = &check->tallies.stacks.items[stack_id];
  const Profile *profile = check->profile;
  uint32_t user_frames = 0;
  bool strays = false, is_rooted = false;
  for (StackWalk walk = {profile, stack->callsite}; stack_walk_next(&walk);) {
    const Binary *binary = frame_binary(profile, walk.frame);
    BinaryTally *tally = &check->binaries[binary - profile->binaries.items];
    tally_once(&tally->samples, &tally->last_stack, stack_id, stack->tally.samples);
    if (!stack_walk_function(&walk)->name) {
      tally_once(&tally->unknown_samples, &tally->last_unknown_stack, stack_id, stack->tally.samples);
    }
    if (binary->is_kernel || stack_walk_is_inlined(&walk)) continue;
    strays |= user_frames++ && binary->kind == BINARY_NONE;
    is_rooted |= starts_a_thread(stack_walk_function(&walk));
  }
  const Attr *attr = profile->events.items[stack->event].attr;
  check->samples += stack->tally.samples;
  if (stack->callsite == NO_ID || !(attr->sample_type & SAMPLE_CALLCHAIN) || attr->exclude_callchain_user ||
      attr->sample_type & SAMPLE_STACK_USER)
    return;
  uint32_t limit = attr->sample_max_stack ? attr->sample_max_stack : DEFAULT_MAX_STACK;
  if (!is_rooted && (strays || user_frames == 1)) {
    check->broken += stack->tally.samples;
  } else if (!strays && profile->callsites.items[stack->callsite].depth + 1 == limit) {
    check->cut += stack->tally.samples;
  }
}

static int check_binary(Check *check, const Binary *binary, const BinaryTally *tally) {
  if (tally->unknown_samples) {
    TRY(report(check, share(check, "symbols", binary->module, tally->unknown_samples), "%s%s%s", binary->printable_path,
               *binary->path ? " " : "", problem_advice(binary->problem)));
  }
  if (!binary->is_unverified || tally->samples == 0) return SQLITE_OK;
  return report(check, share(check, "symbols", binary->module, tally->samples),
                "%s may not be the file that ran: the recording has no build id for it, and is older or from another "
                "machine. Give the original under symfs=, or record with --buildid-all.",
                binary->printable_path);
}

static int check_stacks(Check *check, Job *job) {
  const Profile *profile = check->profile;
  TRY(stacks_tally(profile, NULL, false, &check->tallies, job));
  for (uint32_t i = 0; i < check->tallies.stacks.count; i++) {
    TRY(job_poll_at(job, i));
    check_stack(check, i);
  }
  if (check->cut) {
    TRY(report(check, share(check, "stacks", "depth limit", check->cut),
               "These stacks reach the kernel's depth limit and lack their outer frames. Raise "
               "kernel.perf_event_max_stack, and record with --call-graph fp,DEPTH."));
  }
  if (check->broken) {
    TRY(report(check, share(check, "stacks", "frame pointers", check->broken),
               "These stacks end early, as they do in code without frame pointers, so totals of callers are too low. "
               "Build with -fno-omit-frame-pointer, or record with --call-graph dwarf."));
  }
  for (uint32_t i = 0; i < profile->binaries.count; i++)
    TRY(check_binary(check, &profile->binaries.items[i], &check->binaries[i]));
  return SQLITE_OK;
}

static int check_unwinding(Check *check) {
  const Samples *samples = &check->profile->samples;
  int64_t counts[UNWIND_ERROR_COUNT] = {0};
  for (uint32_t i = 0; samples->unwind_error && i < samples->count; i++) counts[samples->unwind_error[i]]++;
  for (int error = UNWOUND + 1; error < UNWIND_ERROR_COUNT; error++) {
    if (counts[error])
      TRY(report(check, share(check, "stacks", unwind_errors[error].name, counts[error]), "%s",
                 unwind_errors[error].advice));
  }
  return SQLITE_OK;
}

/* Damaged DWARF shows only when it is read. Where that would be slow, it is left to the first query that needs it. */
static int check_files(Check *check, Job *job) {
  Profile *profile = check->profile;
  uint64_t dwarf_size = 0;
  for (uint32_t i = 0; i < profile->binaries.count; i++)
    dwarf_size += MIN(profile->binaries.items[i].dwarf_size, UINT32_MAX);
  if (dwarf_size && dwarf_size <= MOST_DWARF_TO_CHECK) TRY(profile_need(profile, STAGE_LINES, job));
  for (uint32_t i = 0; i < profile->file_notes.list.count; i++) {
    const FileNote *note = &profile->file_notes.list.items[i];
    TRY(report(check, (Finding){"symbols", path_base_name(note->path), .samples = NO_VALUE, .pct = NAN}, "%s %s",
               note->path, problem_advice(note->problem)));
  }
  return SQLITE_OK;
}

int health_check(Profile *profile, Findings *findings, Job *job) {
  Check check = {profile, findings, .binaries = items_new_filled(profile->binaries.count, sizeof(BinaryTally), 0)};
  int rc = check.binaries ? check_records(&check) : SQLITE_NOMEM;
  if (!rc) rc = check_counters(&check);
  if (!rc) rc = check_schedule(&check, job);
  if (!rc) rc = check_stacks(&check, job);
  if (!rc) rc = check_unwinding(&check);
  if (!rc) rc = check_files(&check, job);
  sqlite3_free(check.binaries);
  stack_tallies_free(&check.tallies);
  return rc;
}
