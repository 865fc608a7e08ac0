#include "vtab/analysis/span/spans.h"

#include "vtab/analysis/losses.h"
#include "vtab/base/sort.h"

/* The kernel sets no return probe on the calls of a thread that has this many open. */
enum { MOST_RETURN_PROBES = 64 };

typedef struct {
  Spans *spans;
  const Model *model;
  SpanKey *key;
  Job *job;
  KeyLayout begin_layout, end_layout;
  Map innermost; /* for each key, the span that an end would close if it is still open */
  Losses losses;
  uint32_t first_trusted; /* earlier spans were open at a sample with an unreadable key, which may have ended them */
  bool begins_in_kernel;  /* true for system calls, although their samples have the registers of user code */
  bool ends_at_return_probe;
  KeyedColumn execs; /* the model's, by time */
  uint32_t execs_passed;
  int64_t *last_exec; /* for each process */
} Pairer;

static int order_execs(Pairer *pairer) {
  const Model *model = pairer->model;
  if (!(pairer->last_exec = items_new_filled(model->processes.count, sizeof(int64_t), 0))) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < model->execs.count; i++)
    TRY(chunked_push(&pairer->execs, (Keyed){sort_key_of(model->execs.items[i].ts), i}));
  return keyed_column_sort(&pairer->execs);
}

static void pass_execs(Pairer *pairer, int64_t now) {
  for (; pairer->execs_passed < pairer->execs.count; pairer->execs_passed++) {
    const Exec *exec = &pairer->model->execs.items[chunked_at(&pairer->execs, pairer->execs_passed)->id];
    if (exec->ts > now) return;
    pairer->last_exec[exec->upid] = exec->ts;
  }
}

/* A span that user code began cannot outlive its program. One that the kernel began can, as a disk request or execve
 * does. */
static bool is_program_gone(const Pairer *pairer, uint32_t begin, int64_t now, bool counts_exit) {
  const Model *model = pairer->model;
  if (sample_mode(model, begin) != MODE_USER || pairer->begins_in_kernel) return false;
  uint32_t utid = sample_context(model, begin)->utid;
  uint32_t upid = utid == NO_ID ? NO_ID : model->threads.items[utid].upid;
  if (upid == NO_ID) return false;
  int64_t exit = model->processes.items[upid].end_ts;
  return pairer->last_exec[upid] > sample_ts(model, begin) || (counts_exit && exit != NO_VALUE && exit < now);
}

/* Gives the key's innermost open span, or NO_ID if there is none or its true end may be missing. A span of a process
 * that has exited may still be ended by another process, but a new begin does not continue it. */
static uint32_t find_open(const Pairer *pairer, Key hash, uint32_t sample, bool is_begin) {
  uint32_t id = map_get(&pairer->innermost, hash);
  if (id == NO_ID || id < pairer->first_trusted) return NO_ID;
  const Span *span = chunked_at(pairer->spans, id);
  if (span->end != NO_ID || losses_between(&pairer->losses, pairer->model, span->begin, sample)) return NO_ID;
  return is_program_gone(pairer, span->begin, sample_ts(pairer->model, sample), is_begin) ? NO_ID : id;
}

static int add_half(Pairer *pairer, uint32_t sample, bool is_begin) {
  return chunked_push(pairer->spans, (Span){is_begin ? sample : NO_ID, is_begin ? NO_ID : sample, 0, NO_ID});
}

static int begin_span(Pairer *pairer, Key hash, uint32_t sample) {
  uint32_t outer = find_open(pairer, hash, sample, true);
  if (outer != NO_ID && pairer->key->count) return SQLITE_OK;
  uint32_t depth = outer == NO_ID ? 0 : chunked_at(pairer->spans, outer)->depth + 1;
  TRY(chunked_push(pairer->spans, (Span){sample, NO_ID, depth, outer}));
  if (depth >= MOST_RETURN_PROBES && pairer->ends_at_return_probe && sample_mode(pairer->model, sample) == MODE_USER)
    return SQLITE_OK;
  return map_put(&pairer->innermost, hash, pairer->spans->count - 1);
}

static int end_span(Pairer *pairer, Key hash, uint32_t sample) {
  uint32_t id = find_open(pairer, hash, sample, false);
  if (id == NO_ID) return add_half(pairer, sample, false);
  Span *span = chunked_at(pairer->spans, id);
  span->end = sample;
  return span->outer == NO_ID ? SQLITE_OK : map_put(&pairer->innermost, hash, span->outer);
}

/* Some tracepoints use the period for a quantity. So a period above 1 means skipped events only if -F or -c asked for
 * that. */
static int require_pairable(const Model *model, uint32_t sample, Job *job) {
  const Event *event = &model->events.items[sample_event(model, sample)];
  if (sample_ts(model, sample) == NO_VALUE)
    return job_fail(job, "perf_span cannot pair '%s', whose samples have no times; record with -T", event->label);
  if ((event->is_frequency || event->rate > 1) && sample_period(model, sample) > 1) {
    return job_fail(job,
                    "perf_span cannot pair '%s', since only some of its events were sampled; record it without -F "
                    "and -c, or with /period=1/ after its name",
                    event->label);
  }
  return SQLITE_OK;
}

static int take_sample(Pairer *pairer, uint32_t sample, bool is_begin) {
  const Model *model = pairer->model;
  TRY(require_pairable(model, sample, pairer->job));
  pass_execs(pairer, sample_ts(model, sample));
  Key hash;
  bool is_whole = true;
  KeyLayout *layout = is_begin ? &pairer->begin_layout : &pairer->end_layout;
  TRY(span_key_hash(pairer->key, layout, model, sample, &hash, &is_whole, pairer->job));
  if (is_whole) return is_begin ? begin_span(pairer, hash, sample) : end_span(pairer, hash, sample);
  pairer->first_trusted = pairer->spans->count;
  return add_half(pairer, sample, is_begin);
}

static int take_samples(Pairer *pairer, uint32_t begin, uint32_t end) {
  const Model *model = pairer->model;
  TRY(losses_gather(&pairer->losses, model));
  TRY(order_execs(pairer));
  for (uint32_t sample = 0; sample < model->samples.count; sample++) {
    TRY(job_poll_at(pairer->job, sample));
    uint32_t event = sample_event(model, sample);
    if (event == begin || event == end) TRY(take_sample(pairer, sample, event == begin));
  }
  return SQLITE_OK;
}

int spans_pair(Spans *spans, const Model *model, uint32_t begin, uint32_t end, SpanKey *key, Job *job) {
  Pairer pairer = {spans,
                   model,
                   key,
                   job,
                   .begins_in_kernel = text_starts_with(model->events.items[begin].label, "syscalls:"),
                   .ends_at_return_probe = text_ends_with(model->events.items[end].label, "__return")};
  int rc = take_samples(&pairer, begin, end);
  map_free(&pairer.innermost);
  array_free(&pairer.losses);
  chunked_free(&pairer.execs);
  sqlite3_free(pairer.last_exec);
  return rc;
}
