#include "vtab/analysis/streams.h"

#include <math.h>

#include "vtab/base/file.h"

/* A function, with its line or else its module and offset. */
typedef struct {
  const char *function, *file, *module;
  uint64_t number;
} StreamStep;

/* In a file, rel_pc is the same wherever the code was loaded. Elsewhere it must be made relative to the mapping. A JIT
 * makes different code on each run, so its offsets are left out. */
uint64_t stream_offset(const Model *model, uint32_t frame) {
  if (binary_is_jit(frame_binary(model, frame))) return 0;
  BinaryKind kind = frame_binary(model, frame)->kind;
  return model->frames.items[frame].rel_pc -
         (kind == BINARY_FILE || kind == BINARY_VDSO ? 0 : frame_mapping(model, frame)->offset);
}

static StreamStep step_at(const Streams *streams, const StackWalk *walk) {
  const Function *function = stack_walk_function(walk);
  if (streams->detail == BY_FUNCTION_ONLY)
    return function->name ? (StreamStep){stack_walk_label(walk)->text}
                          : (StreamStep){UNKNOWN_NAME, .module = function->module};
  const char *name = function->name ? stack_walk_label(walk)->text : UNKNOWN_NAME;
  const SourceLine *source = stack_walk_source(walk);
  if (source && source->file && source->line != NO_ID)
    return (StreamStep){name, path_base_name(source->file), .number = source->line};
  return (StreamStep){name, .module = function->module, stream_offset(streams->stacks->model, walk->frame)};
}

static Key key_of_step(const Streams *streams, const StackWalk *walk) {
  StreamStep step = step_at(streams, walk);
  Key module = streams->module_numbers ? (Key){map_get(streams->module_numbers, key_of_pointer(step.module))}
                                       : key_of_text(step.module);
  return key_join(key_join(key_of_text(step.function), key_of_text(step.file)), key_join(module, (Key){step.number}));
}

static bool has_history(const Model *model, uint32_t sample) {
  return model->events.items[sample_event(model, sample)].has_history;
}

bool stream_has_branches(const Streams *streams, const Stream *stream) {
  return has_history(streams->stacks->model, stream->sample);
}

/* Removes repeats of loops by perf's rule: when a branch's source occurs again, and the entries since its first
 * occurrence follow once more, that copy is dropped. */
static uint32_t fold_loops(HistoryEntry *entries, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    uint32_t first = 0, size = 0;
    while (first < i && !(entries[first].is_first && entries[first].branch.from == entries[i].branch.from)) first++;
    entries[i].is_first = first == i;
    uint32_t whole = MIN(i - first, count - i);
    while (size < whole && entries[first + size].branch.from == entries[i + size].branch.from) size++;
    if (!size || size < whole) continue;
    count -= size;
    memmove(entries + i, entries + i + size, (count - i) * sizeof *entries);
  }
  return count;
}

/* Reads a sample's branches, newest first, without the slots that the hardware left empty. */
static int read_history(Streams *streams, uint32_t sample) {
  const Model *model = streams->stacks->model;
  streams->history.count = 0;
  for (uint32_t i = 0; i < branch_count(model, sample); i++) {
    Branch branch = branch_at(model, sample, i);
    if (frame_address(model, branch.from) || frame_address(model, branch.to))
      TRY(array_push(&streams->history, (HistoryEntry){branch}));
  }
  streams->history.count = fold_loops(streams->history.items, streams->history.count);
  return SQLITE_OK;
}

typedef struct {
  Streams *streams;
  Key *frame_keys, *callsite_keys; /* for the whole profile; NULL if the samples are few */
  Map by_callsite;                 /* used instead of those: leads from a callsite to its place in `met_keys` */
  ARRAY(Key) met_keys;
  IdArray path;
  Map by_key;
  Tally *events;
} StreamTally;

static Key key_of_frame(const StreamTally *tally, uint32_t frame) {
  if (tally->frame_keys) return tally->frame_keys[frame];
  StackWalk walk = stack_walk_at(tally->streams->stacks, frame);
  return key_of_step(tally->streams, &walk);
}

/* Extends a stack's key by a frame. A stack has a step for each inlined function, while a branch has one only for the
 * innermost. */
static Key key_below(const StreamTally *tally, Key parent, uint32_t frame) {
  Key key = key_of_frame(tally, frame);
  for (StackWalk walk = stack_walk_at(tally->streams->stacks, frame); stack_walk_next(&walk);)
    key = key_join(key, key_of_step(tally->streams, &walk));
  return key_join(parent, key);
}

static bool is_one_call(const Streams *streams, const StackWalk *caller, const StackWalk *callee) {
  return streams->folding && folding_is_one_call(streams->folding, caller, callee);
}

/* Gives the key of all steps above a callsite's innermost step. `callsite_keys` must have that key for its parent. */
static Key key_of_callers(const StreamTally *tally, const Callsite *callsite) {
  const Stacks *stacks = tally->streams->stacks;
  StackWalk innermost = stack_walk_at(stacks, callsite->frame), step = stack_walk_outermost(innermost);
  Key key = {0};
  if (callsite->parent != NO_ID) {
    StackWalk caller = stack_walk_at(stacks, stacks->model->callsites.items[callsite->parent].frame);
    key = tally->callsite_keys[callsite->parent];
    if (!is_one_call(tally->streams, &caller, &step)) key = key_join(key, tally->frame_keys[caller.frame]);
  }
  for (; step.line != innermost.line; stack_walk_inwards(&step))
    key = key_join(key, key_of_step(tally->streams, &step));
  return key;
}

/* A split-off part replaces its caller's step (see folding_is_one_call). So the first pass leaves out each callsite's
 * own step, and the second adds it. */
static int compute_folded_keys(StreamTally *tally, Job *job) {
  const Model *model = tally->streams->stacks->model;
  for (uint32_t i = 0; i < model->callsites.count; i++) {
    TRY(job_poll_at(job, i));
    tally->callsite_keys[i] = key_of_callers(tally, &model->callsites.items[i]);
  }
  for (uint32_t i = 0; i < model->callsites.count; i++)
    tally->callsite_keys[i] = key_join(tally->callsite_keys[i], tally->frame_keys[model->callsites.items[i].frame]);
  return SQLITE_OK;
}

static int compute_all_keys(StreamTally *tally, Job *job) {
  const Model *model = tally->streams->stacks->model;
  tally->frame_keys = items_new(model->frames.count, sizeof(Key));
  tally->callsite_keys = items_new(model->callsites.count, sizeof(Key));
  if (!tally->frame_keys || !tally->callsite_keys) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < model->frames.count; i++) {
    TRY(job_poll_at(job, i));
    StackWalk walk = stack_walk_at(tally->streams->stacks, i);
    tally->frame_keys[i] = key_of_step(tally->streams, &walk);
  }
  if (tally->streams->folding) return compute_folded_keys(tally, job);
  for (uint32_t i = 0; i < model->callsites.count; i++) {
    TRY(job_poll_at(job, i));
    const Callsite *callsite = &model->callsites.items[i];
    Key parent = callsite->parent == NO_ID ? (Key){0} : tally->callsite_keys[callsite->parent];
    tally->callsite_keys[i] = key_below(tally, parent, callsite->frame);
  }
  return SQLITE_OK;
}

/* Climbs to the nearest callsite whose key is known, and computes the keys from there down. */
static int compute_stack_key(StreamTally *tally, uint32_t callsite, Key *key) {
  const Callsite *callsites = tally->streams->stacks->model->callsites.items;
  uint32_t met = NO_ID;
  for (; callsite != NO_ID && (met = map_get(&tally->by_callsite, (Key){callsite})) == NO_ID;
       callsite = callsites[callsite].parent)
    TRY(array_push(&tally->path, callsite));
  *key = met == NO_ID ? (Key){0} : tally->met_keys.items[met];
  while (tally->path.count) {
    callsite = tally->path.items[--tally->path.count];
    *key = key_below(tally, *key, callsites[callsite].frame);
    TRY(map_intern(&tally->by_callsite, (Key){callsite}, &tally->met_keys, &met, *key));
  }
  return SQLITE_OK;
}

static int add_sample(StreamTally *tally, const SampleWalk *walk) {
  Streams *streams = tally->streams;
  uint32_t callsite = sample_callsite(walk->model, walk->sample), cycles = 0, id;
  Key key = callsite == NO_ID || !tally->callsite_keys ? (Key){0} : tally->callsite_keys[callsite];
  if (has_history(walk->model, walk->sample)) {
    TRY(read_history(streams, walk->sample));
    key = (Key){1};
    for (uint32_t i = 0; i < streams->history.count; i++) {
      Branch branch = streams->history.items[i].branch;
      key = key_join(key_join(key, key_of_frame(tally, branch.to)), key_of_frame(tally, branch.from));
      cycles += branch.cycles;
    }
  } else if (!tally->callsite_keys) {
    TRY(compute_stack_key(tally, callsite, &key));
  }
  TRY(map_intern(&tally->by_key, key_join(key, (Key){walk->event}), &streams->list, &id,
                 (Stream){.key = key, .event = walk->event, .sample = walk->sample}));
  tally_add(&streams->list.items[id].tally, tally_of(walk->period));
  tally_add(&tally->events[walk->event], tally_of(walk->period));
  streams->list.items[id].cycles += cycles;
  return SQLITE_OK;
}

/* Guesses a later sample's key in `by_key`, assuming that it counts by its stack and for its own event. A wrong guess
 * only wastes a prefetch. */
static inline Key likely_key(const StreamTally *tally, const Model *model, uint32_t sample) {
  uint32_t callsite = sample_callsite(model, sample);
  return key_join(callsite == NO_ID ? (Key){0} : tally->callsite_keys[callsite], (Key){sample_event(model, sample)});
}

/* Adding a sample reads its callsite's key, then the map, and then its stream. Each read depends on the one before, so
 * they are prefetched GAP samples apart. */
__attribute__((always_inline)) static inline void prefetch_streams(const StreamTally *tally, const SampleWalk *walk) {
  enum { GAP = 6 };
  if (walk->selection || walk->sample + 3 * GAP >= walk->end) return;
  uint32_t callsite = sample_callsite(walk->model, walk->sample + 3 * GAP);
  if (callsite != NO_ID) __builtin_prefetch(&tally->callsite_keys[callsite]);
  map_prefetch(&tally->by_key, likely_key(tally, walk->model, walk->sample + 2 * GAP));
  uint32_t id = map_get(&tally->by_key, likely_key(tally, walk->model, walk->sample + GAP));
  if (id == NO_ID) return;
  __builtin_prefetch(&tally->streams->list.items[id].tally);
  __builtin_prefetch(&tally->streams->list.items[id].cycles);
}

/* The key breaks ties, so that two recordings rank equal streams alike. */
static int compare_streams(const void *left, const void *right) {
  const Stream *a = left, *b = right;
  int order = COMPARE(a->event, b->event);
  if (!order) order = COMPARE(b->tally.period, a->tally.period);
  return order ? order : COMPARE(a->key.wide, b->key.wide);
}

static int build(StreamTally *tally, const Selection *selection, Job *job) {
  Streams *streams = tally->streams;
  const Model *model = streams->stacks->model;
  if (!selection || (is_much_of_the_tree(model, selection->count) && selection->count > model->frames.count / 32))
    TRY(compute_all_keys(tally, job));
  SampleWalk walk = sample_walk(streams->shown, selection, BY_EVENT);
  for (uint32_t step = 0; sample_walk_next(&walk); step++) {
    TRY(job_poll_at(job, step));
    prefetch_streams(tally, &walk);
    TRY(add_sample(tally, &walk));
  }
  array_sort(&streams->list, compare_streams);
  for (uint32_t i = 0; i < streams->list.count; i++) {
    Stream *stream = &streams->list.items[i];
    stream->rank = i && stream[-1].event == stream->event ? stream[-1].rank + 1 : 1;
    stream->event_period = tally->events[stream->event].period;
    stream->cycles = stream->cycles > 0 ? stream->cycles / (double)stream->tally.samples : NAN;
  }
  return SQLITE_OK;
}

int streams_build(Streams *streams, const Selection *selection, Job *job) {
  const Model *model = streams->stacks->model;
  StreamTally tally = {streams, .events = items_new_filled(model->events.count, sizeof(Tally), 0)};
  int rc = tally.events ? build(&tally, selection, job) : SQLITE_NOMEM;
  rc = job_blame_full_array(job, rc, &streams->list, "streams", "pass a selection of fewer samples");
  map_free(&tally.by_callsite);
  array_free(&tally.met_keys);
  array_free(&tally.path);
  sqlite3_free(tally.frame_keys);
  sqlite3_free(tally.callsite_keys);
  sqlite3_free(tally.events);
  map_free(&tally.by_key);
  return rc;
}

void streams_free(Streams *streams) {
  array_free(&streams->list);
  array_free(&streams->history);
}

int stream_append_step(const Streams *streams, StackWalk walk, Buffer *text) {
  StreamStep step = step_at(streams, &walk);
  uint32_t start = text->count + (text->count > 0);
  TRY(buffer_format(text, "%s%s", text->count ? ";" : "", step.function));
  if (step.file) TRY(buffer_format(text, " %s:%" PRIu64, step.file, step.number));
  if (step.module) TRY(buffer_format(text, " %s", step.module));
  if (step.module && step.number) TRY(buffer_format(text, "+0x%" PRIx64, step.number));
  step_clean((char *)text->items + start, text->count - start);
  return SQLITE_OK;
}

static int append_history(Streams *streams, uint32_t sample, Buffer *text) {
  TRY(read_history(streams, sample));
  for (uint32_t i = streams->history.count; i-- > 0;) {
    Branch branch = streams->history.items[i].branch;
    TRY(stream_append_step(streams, stack_walk_at(streams->stacks, branch.from), text));
    TRY(stream_append_step(streams, stack_walk_at(streams->stacks, branch.to), text));
  }
  return text->count ? SQLITE_OK : buffer_format(text, "[no branches]");
}

int stream_text(Streams *streams, const Stream *stream, Buffer *text) {
  text->count = 0;
  if (stream_has_branches(streams, stream)) return append_history(streams, stream->sample, text);
  ARRAY(StackWalk) steps = {0};
  int rc = SQLITE_OK;
  for (StackWalk walk = stack_walk_from(streams->stacks, sample_callsite(streams->stacks->model, stream->sample));
       !rc && stack_walk_next(&walk);)
    rc = array_push(&steps, walk);
  for (uint32_t i = steps.count; !rc && i-- > 0;) {
    if (!i || !is_one_call(streams, &steps.items[i], &steps.items[i - 1]))
      rc = stream_append_step(streams, steps.items[i], text);
  }
  array_free(&steps);
  return rc || text->count ? rc : buffer_format(text, UNKNOWN_NAME);
}
