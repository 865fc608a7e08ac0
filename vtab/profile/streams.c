#include "vtab/profile/streams.h"

#include <math.h>

#include "vtab/base/file.h"
#include "vtab/profile/functions.h"

/* A function, with its line or else its module and offset. */
typedef struct {
  const char *function, *file, *module;
  uint64_t number;
} StreamStep;

/* Only in a file is rel_pc the same wherever the code was loaded, and a JIT makes other code each time. */
uint64_t stream_offset(const Profile *profile, const Frame *frame) {
  if (binary_is_jit(frame_binary(profile, frame))) return 0;
  BinaryKind kind = frame_binary(profile, frame)->kind;
  return frame->rel_pc -
         (kind == BINARY_FILE || kind == BINARY_VDSO ? 0 : profile->mappings.items[frame->mapping].offset);
}

static StreamStep step_at(const Streams *streams, const StackWalk *walk) {
  const Function *function = stack_walk_function(walk);
  if (streams->detail == BY_FUNCTION_ONLY)
    return function->name ? (StreamStep){function->step} : (StreamStep){UNKNOWN_NAME, .module = function->module};
  const char *name = function->name ? function->step : UNKNOWN_NAME;
  const SourceLine *source = stack_walk_source(walk);
  if (source && source->file && source->line != NO_ID)
    return (StreamStep){name, path_base_name(source->file), .number = source->line};
  return (StreamStep){name, .module = function->module, stream_offset(streams->profile, walk->frame)};
}

static Key key_of_step(const Streams *streams, const StackWalk *walk) {
  StreamStep step = step_at(streams, walk);
  Key module = streams->module_numbers ? (Key){map_get(streams->module_numbers, key_of_pointer(step.module))}
                                       : key_of_text(step.module);
  return key_join(key_join(key_of_text(step.function), key_of_text(step.file)), key_join(module, (Key){step.number}));
}

bool stream_has_branches(const Streams *streams, const Stream *stream) {
  return event_has_history(sample_event(streams->profile, stream->sample));
}

/* perf's rule: where the entries since a source first occurred come again, that one copy goes. */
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

/* Newest first, without the slots that the hardware left empty. */
static int read_history(Streams *streams, uint32_t sample) {
  const Profile *profile = streams->profile;
  streams->history.count = 0;
  for (uint32_t i = 0; i < branch_count(profile, sample); i++) {
    Branch branch = branch_at(profile, sample, i);
    if (frame_address(profile, &profile->frames.items[branch.from]) ||
        frame_address(profile, &profile->frames.items[branch.to]))
      TRY(array_push(&streams->history, (HistoryEntry){branch}));
  }
  streams->history.count = fold_loops(streams->history.items, streams->history.count);
  return SQLITE_OK;
}

typedef struct {
  Streams *streams;
  Key *frame_keys, *callsite_keys;
  Map by_key;
  Tally *events;
} Builder;

/* A stack has a step for each inlined function, and a branch only for the innermost. */
static int compute_keys(Builder *builder, Job *job) {
  const Profile *profile = builder->streams->profile;
  for (uint32_t i = 0; i < profile->frames.count; i++) {
    TRY(job_poll_at(job, i));
    StackWalk walk = stack_walk_at(profile, &profile->frames.items[i]);
    builder->frame_keys[i] = key_of_step(builder->streams, &walk);
  }
  for (uint32_t i = 0; i < profile->callsites.count; i++) {
    TRY(job_poll_at(job, i));
    const Callsite *callsite = &profile->callsites.items[i];
    Key key = builder->frame_keys[callsite->frame];
    for (StackWalk walk = stack_walk_at(profile, &profile->frames.items[callsite->frame]); stack_walk_next(&walk);)
      key = key_join(key, key_of_step(builder->streams, &walk));
    builder->callsite_keys[i] =
        key_join(callsite->parent == NO_ID ? (Key){0} : builder->callsite_keys[callsite->parent], key);
  }
  return SQLITE_OK;
}

static int add_sample(Builder *builder, const SampleWalk *walk) {
  Streams *streams = builder->streams;
  uint32_t callsite = walk->profile->samples.callsite[walk->sample], cycles = 0, id;
  Key key = callsite == NO_ID ? (Key){0} : builder->callsite_keys[callsite];
  if (event_has_history(sample_event(walk->profile, walk->sample))) {
    TRY(read_history(streams, walk->sample));
    key = (Key){1};
    for (uint32_t i = 0; i < streams->history.count; i++) {
      Branch branch = streams->history.items[i].branch;
      key = key_join(key_join(key, builder->frame_keys[branch.to]), builder->frame_keys[branch.from]);
      cycles += branch.cycles;
    }
  }
  TRY(map_intern(&builder->by_key, key_join(key, (Key){walk->event}), &streams->list, &id,
                 (Stream){.key = key, .event = walk->event, .sample = walk->sample}));
  tally_add(&streams->list.items[id].tally, tally_of(walk->period));
  tally_add(&builder->events[walk->event], tally_of(walk->period));
  streams->list.items[id].cycles += cycles;
  return SQLITE_OK;
}

/* Ties go by the key, so that two recordings rank them alike. */
static int compare_streams(const void *left, const void *right) {
  const Stream *a = left, *b = right;
  int order = COMPARE(a->event, b->event);
  if (!order) order = COMPARE(b->tally.period, a->tally.period);
  return order ? order : COMPARE(a->key.wide, b->key.wide);
}

static int build(Builder *builder, const Selection *selection, Job *job) {
  Streams *streams = builder->streams;
  TRY(compute_keys(builder, job));
  SampleWalk walk = sample_walk(streams->profile, selection, true);
  for (uint32_t step = 0; sample_walk_next(&walk); step++) {
    TRY(job_poll_at(job, step));
    TRY(add_sample(builder, &walk));
  }
  array_sort(&streams->list, compare_streams);
  for (uint32_t i = 0; i < streams->list.count; i++) {
    Stream *stream = &streams->list.items[i];
    stream->rank = i && stream[-1].event == stream->event ? stream[-1].rank + 1 : 1;
    stream->event_period = builder->events[stream->event].period;
    stream->cycles = stream->cycles > 0 ? stream->cycles / (double)stream->tally.samples : NAN;
  }
  return SQLITE_OK;
}

int streams_build(Streams *streams, const Selection *selection, Job *job) {
  const Profile *profile = streams->profile;
  Builder builder = {streams, items_new(profile->frames.count, sizeof(Key)),
                     items_new(profile->callsites.count, sizeof(Key)),
                     .events = items_new_filled(profile->events.count, sizeof(Tally), 0)};
  int rc =
      builder.frame_keys && builder.callsite_keys && builder.events ? build(&builder, selection, job) : SQLITE_NOMEM;
  sqlite3_free(builder.frame_keys);
  sqlite3_free(builder.callsite_keys);
  sqlite3_free(builder.events);
  map_free(&builder.by_key);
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
  const Profile *profile = streams->profile;
  TRY(read_history(streams, sample));
  for (uint32_t i = streams->history.count; i-- > 0;) {
    Branch branch = streams->history.items[i].branch;
    TRY(stream_append_step(streams, stack_walk_at(profile, &profile->frames.items[branch.from]), text));
    TRY(stream_append_step(streams, stack_walk_at(profile, &profile->frames.items[branch.to]), text));
  }
  return text->count ? SQLITE_OK : buffer_format(text, "[no branches]");
}

int stream_text(Streams *streams, const Stream *stream, Buffer *text) {
  text->count = 0;
  if (stream_has_branches(streams, stream)) return append_history(streams, stream->sample, text);
  ARRAY(StackWalk) steps = {0};
  int rc = SQLITE_OK;
  for (StackWalk walk = {streams->profile, streams->profile->samples.callsite[stream->sample]};
       !rc && stack_walk_next(&walk);)
    rc = array_push(&steps, walk);
  for (uint32_t i = steps.count; !rc && i-- > 0;) rc = stream_append_step(streams, steps.items[i], text);
  array_free(&steps);
  return rc || text->count ? rc : buffer_format(text, UNKNOWN_NAME);
}
