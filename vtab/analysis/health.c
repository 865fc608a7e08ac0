#include "vtab/analysis/health.h"

#include <math.h>

#include "vtab/analysis/tally.h"
#include "vtab/base/file.h"
#include "vtab/binary/unwind/unwind_error.h"

enum { MOST_DWARF_TO_CHECK = 32 << 20 };

typedef struct {
  int64_t samples, unknown_samples;
  uint32_t last_stack, last_unknown_stack; /* plus one; each stack counts once */
} BinaryTally;

typedef struct {
  const Model *model;
  const Stacks *stacks;
  const Shown *shown;
  Findings *findings;
  Map listed;
  StackTallies tallies;
  BinaryTally *binaries;
  IdArray unchecked; /* samples, where some files were checked when they were saved and others not */
  int64_t cut, broken;
} Check;

static Finding share(const char *topic, const char *subject, int64_t samples) {
  return (Finding){topic, subject, .samples = samples};
}

static bool is_share(const Finding *finding) {
  return finding->samples != NO_VALUE && (!strcmp(finding->topic, "stacks") || !strcmp(finding->topic, "symbols"));
}

/* A fault of a file is listed once, and so is a share of the samples that several runs have. */
static int list(Check *check, Finding finding) {
  Key key = key_join(key_join(key_of_text(finding.topic), key_of_text(finding.subject)), key_of_text(finding.advice));
  uint32_t id = map_get(&check->listed, key);
  if (id != NO_ID && finding.samples == NO_VALUE && isnan(finding.pct)) return SQLITE_OK;
  if (id == NO_ID || !is_share(&finding) || !is_share(&check->findings->items[id]) || check->model->runs.count == 1) {
    TRY(map_put(&check->listed, key, id = check->findings->count));
    TRY(array_push(check->findings, finding));
  } else if (__builtin_add_overflow(check->findings->items[id].samples, finding.samples,
                                    &check->findings->items[id].samples)) {
    check->findings->items[id].samples = INT64_MAX;
  }
  Finding *listed = &check->findings->items[id];
  if (is_share(listed)) listed->pct = 100.0 * (double)listed->samples / check->model->samples.count;
  return SQLITE_OK;
}

__attribute__((format(printf, 3, 4))) static int report(Check *check, Finding finding, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  int rc = strings_format_list(check->model->strings, &finding.advice, format, arguments);
  va_end(arguments);
  return rc ? rc : list(check, finding);
}

typedef struct {
  Weight enabled, running;
  int64_t falls;
  bool is_approximate, has_time_running;
} CounterTally;

/* A thread's counter on one CPU is enabled wherever the thread runs, so its time enabled counts once for all CPUs. As
 * those were last read at different moments, the sum is then only approximate. */
static int tally_tracks(const Counters *counters, CounterTally *events, Map *longest_by_thread) {
  for (uint32_t i = 0; i < counters->tracks.count; i++) {
    const Track *track = &counters->tracks.items[i];
    if (sample_file(counters->model, reading_at(counters, track->last_reading)->sample)->is_checked) continue;
    CounterTally *event = &events[track->event];
    bool is_shared = track->cpu != NO_ID && track->utid != NO_ID;
    Key key = {track->utid, track->event};
    uint32_t longest = is_shared ? map_get(longest_by_thread, key) : NO_ID;
    uint64_t counted = longest == NO_ID ? 0 : counters->tracks.items[longest].time_enabled;
    event->falls += track->falls;
    event->running += track->time_running;
    event->is_approximate |= is_shared;
    event->has_time_running |= track->has_time_running;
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
  if (!tally->has_time_running || idle <= (tally->is_approximate ? 10 : 0)) return SQLITE_OK;
  return report(check, (Finding){"multiplexed", event->label, .samples = NO_VALUE, .pct = idle},
                "Its group was off the hardware for %.1f%% of the time, and counts are not scaled. Multiply by "
                "time_enabled / time_running for an estimate, or record fewer counters.",
                idle);
}

static int check_counters(Check *check) {
  const Model *model = check->model;
  if (!check->shown->counters) return SQLITE_OK;
  CounterTally *events = items_new_filled(model->events.count, sizeof *events, 0);
  Map longest_by_thread = {0};
  int rc = events ? tally_tracks(check->shown->counters, events, &longest_by_thread) : SQLITE_NOMEM;
  for (uint32_t i = 0; !rc && i < model->events.count; i++)
    rc = check_counter(check, &model->events.items[i], &events[i]);
  sqlite3_free(events);
  map_free(&longest_by_thread);
  return rc;
}

static int check_schedule(Check *check, const Scheduling *scheduling) {
  if (scheduling->lost_ends) {
    double pct = 100.0 * (double)scheduling->lost_ends / scheduling->built.states.count;
    TRY(report(
        check, (Finding){"sched", "gaps", .samples = scheduling->lost_ends, .pct = pct},
        "The ends of these thread states were not recorded, so they have a dur of -1 and no ts_end. A few are usual "
        "while recording starts. Against more, record all CPUs (-a) or add --switch-events, and use a larger buffer "
        "(-m)."));
  }
  if (!scheduling->unreadable_events) return SQLITE_OK;
  return report(check, (Finding){"sched", "unreadable events", .samples = scheduling->unreadable_events, .pct = NAN},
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
  const Model *model = check->model;
  uint32_t user_frames = 0;
  bool strays = false, is_rooted = false;
  for (StackWalk walk = stack_walk_from(check->stacks, stack->callsite); stack_walk_next(&walk);) {
    const Binary *binary = frame_binary(model, walk.frame);
    BinaryTally *tally = &check->binaries[binary - model->binaries.items];
    tally_once(&tally->samples, &tally->last_stack, stack_id, stack->tally.samples);
    if (!stack_walk_function(&walk)->name) {
      tally_once(&tally->unknown_samples, &tally->last_unknown_stack, stack_id, stack->tally.samples);
    }
    if (binary->is_kernel || stack_walk_is_inlined(&walk)) continue;
    strays |= user_frames++ && binary->kind == BINARY_NONE;
    is_rooted |= starts_a_thread(stack_walk_function(&walk));
  }
  uint32_t limit = model->samplers.items[stack->event].stack_limit;
  if (stack->callsite == NO_ID || !limit) return;
  if (!is_rooted && (strays || user_frames == 1)) {
    check->broken += stack->tally.samples;
  } else if (!strays && model->callsites.items[stack->callsite].depth + 1 == limit) {
    check->cut += stack->tally.samples;
  }
}

static int check_binary(Check *check, uint32_t id) {
  const Binary *binary = &check->model->binaries.items[id];
  const BinaryStatus *status = &check->stacks->symbols->statuses[id];
  const BinaryTally *tally = &check->binaries[id];
  if (tally->unknown_samples) {
    TRY(report(check, share("symbols", binary->module, tally->unknown_samples), "%s%s%s", binary->printable_path,
               *binary->path ? " " : "", problem_advice(status->problem)));
  }
  if (!status->is_unverified || tally->samples == 0) return SQLITE_OK;
  return report(check, share("symbols", binary->module, tally->samples),
                "%s may not be the file that ran: the recording has no build id for it, and is older or from another "
                "machine. Give the original under symfs=, or record with --buildid-all.",
                binary->printable_path);
}

static int tally_unchecked(Check *check, Job *job) {
  const Model *model = check->model;
  bool has_checked = false;
  for (uint32_t i = 0; i < model->files.count; i++) has_checked |= model->files.items[i].is_checked;
  for (uint32_t i = 0; has_checked && i < model->samples.count; i++) {
    if (!sample_file(model, i)->is_checked) TRY(array_push(&check->unchecked, i));
  }
  Selection unchecked = {check->unchecked.count, (const uint8_t *)check->unchecked.items};
  return stacks_tally(check->shown, has_checked ? &unchecked : NULL, BY_SAMPLER, &check->tallies, job);
}

static int check_stacks(Check *check, Job *job) {
  const Model *model = check->model;
  TRY(tally_unchecked(check, job));
  for (uint32_t i = 0; i < check->tallies.stacks.count; i++) {
    TRY(job_poll_at(job, i));
    check_stack(check, i);
  }
  if (check->cut) {
    TRY(report(check, share("stacks", "depth limit", check->cut),
               "These stacks reach the kernel's depth limit and lack their outer frames. Raise "
               "kernel.perf_event_max_stack, and record with --call-graph fp,DEPTH."));
  }
  if (check->broken) {
    TRY(report(check, share("stacks", "frame pointers", check->broken),
               "These stacks end early, as they do in code without frame pointers, so totals of callers are too low. "
               "Build with -fno-omit-frame-pointer, or record with --call-graph dwarf."));
  }
  for (uint32_t i = 0; i < model->binaries.count; i++) TRY(check_binary(check, i));
  return SQLITE_OK;
}

static int check_unwinding(Check *check) {
  const Model *model = check->model;
  int64_t counts[UNWIND_ERROR_COUNT] = {0};
  for (uint32_t i = 0; i < model->samples.unwind_error.count; i++)
    counts[sample_unwind_error(model, i)] += !sample_file(model, i)->is_checked;
  for (int error = UNWOUND + 1; error < UNWIND_ERROR_COUNT; error++) {
    if (counts[error])
      TRY(report(check, share("stacks", unwind_errors[error].name, counts[error]), "%s", unwind_errors[error].advice));
  }
  return SQLITE_OK;
}

static int check_files(Check *check, const FileNotes *notes) {
  for (uint32_t i = 0; i < notes->list.count; i++) {
    const FileNote *note = &notes->list.items[i];
    TRY(report(check, (Finding){"symbols", path_base_name(note->path), .samples = NO_VALUE, .pct = NAN}, "%s %s",
               note->path, problem_advice(note->problem)));
  }
  return SQLITE_OK;
}

bool health_needs_lines(const Model *model, const Symbols *symbols) {
  uint64_t dwarf_size = 0;
  for (uint32_t i = 0; i < model->binaries.count; i++) dwarf_size += MIN(symbols->statuses[i].dwarf_size, UINT32_MAX);
  return dwarf_size && dwarf_size <= MOST_DWARF_TO_CHECK;
}

static int check_all(Check *check, const Scheduling *scheduling, Job *job) {
  for (uint32_t i = 0; i < check->model->findings.count; i++) TRY(list(check, check->model->findings.items[i]));
  TRY(check_counters(check));
  TRY(check_schedule(check, scheduling));
  TRY(check_stacks(check, job));
  TRY(check_unwinding(check));
  TRY(check_files(check, &check->stacks->symbols->notes));
  return check_files(check, &check->stacks->lines->notes);
}

int health_check(const Stacks *stacks, const Shown *shown, const Scheduling *scheduling, Findings *findings, Job *job) {
  Check check = {stacks->model, stacks, shown, findings,
                 .binaries = items_new_filled(stacks->model->binaries.count, sizeof(BinaryTally), 0)};
  int rc = check.binaries ? check_all(&check, scheduling, job) : SQLITE_NOMEM;
  map_free(&check.listed);
  sqlite3_free(check.binaries);
  array_free(&check.unchecked);
  stack_tallies_free(&check.tallies);
  return rc;
}
