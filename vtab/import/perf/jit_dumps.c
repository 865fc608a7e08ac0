#include "vtab/import/perf/jit_dumps.h"

#include <time.h>

#include "vtab/binary/jit_dump.h"

typedef struct {
  Survey *survey;
  int64_t first_ts; /* of the run's samples */
  Map mappers;      /* from a dump's path and a pid to the first change that maps it there */
  Map parents;      /* from a pid to the change that forked it */
  Map writers;      /* the pids that map a dump named after themselves */

  /* The dump at hand. */
  OrderedChange mapped;
  bool is_inherited, has_noted_clock;
} DumpReader;

static Key key_of_mapper(const char *path, int32_t pid) { return (Key){(uintptr_t)path, (uint32_t)pid}; }
static bool has(const Map *map, Key key) { return map_get(map, key) != NO_ID; }
static bool maps_dump(const TaskChange *change) { return change->kind == CHANGE_MAP && path_is_jit_dump(change->name); }

/* NO_VALUE if the time cannot be put on the samples' clock. */
static int64_t time_of_code(const Recording *recording, const JitCode *code) {
  const Attr *attr = &recording->events.items[0].attr;
  const TimeConversion *conversion = &recording->time_conversion;
  bool is_known = code->counts_cycles ? !attr->use_clockid && conversion->multiplier
                                      : attr->use_clockid && attr->clockid == CLOCK_MONOTONIC;
  uint64_t time = code->counts_cycles ? time_of_cycles(conversion, code->time) : code->time;
  return is_known && time <= INT64_MAX ? (int64_t)time : NO_VALUE;
}

/* A forked child may go on writing to its parent's dump. If the dump's name does not have the mapping process's pid,
 * the process is in another pid namespace, and the pids in the dump mean nothing here. */
static bool is_of_other_process(const DumpReader *reader, const JitCode *code) {
  const TaskChange *mapped = &reader->mapped.change;
  return code->pid != mapped->pid && jit_dump_pid(mapped->name) == mapped->pid &&
         has(&reader->parents, key_of_pid(code->pid));
}

static int add_code(void *context, const JitCode *code) {
  DumpReader *reader = context;
  Survey *survey = reader->survey;
  OrderedChange ordered = reader->mapped;
  const char *path = ordered.change.name;
  int32_t pid = ordered.change.pid;
  int64_t time = time_of_code(ordered.recording, code);
  if (time == NO_VALUE && !reader->has_noted_clock) {
    reader->has_noted_clock = true;
    TRY(sources_note(survey->sources, path, code->counts_cycles ? PROBLEM_JIT_CYCLES : PROBLEM_JIT_CLOCK));
  }
  if (reader->is_inherited && code->pid != pid) {
    /* This is the parent's code, and the fork came before the recording. The child gets only what is older than the
     * first sample, and its own code is laid over that. */
    if (time >= reader->first_ts || code->pid != jit_dump_pid(path)) return SQLITE_OK;
    time = NO_VALUE;
  } else if (is_of_other_process(reader, code)) {
    pid = code->pid;
    if (has(&reader->mappers, key_of_mapper(path, pid))) return SQLITE_OK;
    const OrderedChange *fork = &survey->changes.items[map_get(&reader->parents, key_of_pid(pid))];
    ordered.order = MAX(ordered.order, fork->order);
    ordered.samples_before = fork->samples_before;
  }
  ordered.change = (TaskChange){CHANGE_JIT_CODE, MODE_USER,  pid,
                                .time = time,    path,       .symbol = code->name,
                                code->start,     code->size, .details = code->details};
  ordered.order = MAX(time, ordered.order);
  return array_push(&survey->changes, ordered);
}

static int note_change(DumpReader *reader, uint32_t id) {
  const TaskChange *change = &reader->survey->changes.items[id].change;
  if (change->kind == CHANGE_FORK && change->pid == change->tid)
    return map_put(&reader->parents, key_of_pid(change->pid), id);
  if (!maps_dump(change) || has(&reader->mappers, key_of_mapper(change->name, change->pid))) return SQLITE_OK;
  if (jit_dump_pid(change->name) == change->pid) TRY(map_put(&reader->writers, key_of_pid(change->pid), id));
  return map_put(&reader->mappers, key_of_mapper(change->name, change->pid), id);
}

/* A process that was forked before the recording shows its parent's dump among its mappings. */
static bool is_inherited(const DumpReader *reader, const TaskChange *change) {
  int32_t writer = jit_dump_pid(change->name);
  return writer != change->pid &&
         (has(&reader->writers, key_of_pid(change->pid)) || has(&reader->mappers, key_of_mapper(change->name, writer)));
}

static int read_dumps(DumpReader *reader, uint32_t start, uint32_t end, bool inherited) {
  Survey *survey = reader->survey;
  for (uint32_t i = start; i < end; i++) {
    const TaskChange *change = &survey->changes.items[i].change;
    if (map_get(&reader->mappers, key_of_mapper(change->name, change->pid)) != i ||
        is_inherited(reader, change) != inherited)
      continue;
    reader->mapped = survey->changes.items[i];
    reader->is_inherited = inherited;
    reader->has_noted_clock = false;
    TRY(jit_dump_visit(survey->sources, change->name, builder_arena(survey->import->builder), add_code, reader));
  }
  return SQLITE_OK;
}

static int read_all(DumpReader *reader, SurveyMark start, SurveyMark end) {
  const Survey *survey = reader->survey;
  for (uint32_t i = start.changes; i < end.changes; i++) TRY(note_change(reader, i));
  if (!reader->mappers.count) return SQLITE_OK;
  for (uint32_t i = start.samples; i < end.samples; i++)
    reader->first_ts = MIN(reader->first_ts, sample_ts(survey->import->builder->model, i));
  TRY(read_dumps(reader, start.changes, end.changes, true));
  return read_dumps(reader, start.changes, end.changes, false);
}

int jit_dumps_read(Survey *survey, SurveyMark start, SurveyMark end) {
  DumpReader reader = {survey, INT64_MAX};
  int rc = read_all(&reader, start, end);
  map_free(&reader.mappers);
  map_free(&reader.parents);
  map_free(&reader.writers);
  return rc;
}
