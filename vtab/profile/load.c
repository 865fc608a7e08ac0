#include "vtab/profile/load.h"

#include "vtab/profile/branches.h"
#include "vtab/profile/chains.h"
#include "vtab/profile/stack_cache.h"
#include "vtab/profile/timeline.h"

typedef struct {
  Profile *profile;
  Survey survey;
  Memory memory;
  Tasks tasks;
  CallsiteBuilder callsites;
  StackCache stacks;
  ChainBuilder chains;
  Buffer branches;
  uint32_t filled;
} Loader;

static int allocate_columns(Profile *profile) {
  Samples *samples = &profile->samples;
  uint64_t fields = 0;
  for (uint32_t i = 0; i < profile->events.count; i++) {
    const Attr *attr = profile->events.items[i].attr;
    fields |= attr->sample_type & ~(uint64_t)(attr->read_format & READ_ID ? SAMPLE_READ : 0);
  }
  samples->callsite = items_new(samples->count, sizeof *samples->callsite);
  samples->event = items_new(samples->count, sizeof *samples->event);
  samples->cpu = items_new(samples->count, sizeof *samples->cpu);
  samples->mode = items_new(samples->count, sizeof *samples->mode);
  if (!samples->callsite || !samples->event || !samples->cpu || !samples->mode) return SQLITE_NOMEM;
  if (fields & SAMPLE_STACK_USER && !(samples->unwind_error = items_new_filled(samples->count, 1, UNWOUND)))
    return SQLITE_NOMEM;
  const struct {
    uint64_t fields, **column;
  } optional[] = {{SAMPLE_PERIOD, &samples->period},
                  {SAMPLE_ADDR, &samples->addr},
                  {SAMPLE_CGROUP, &samples->cgroup},
                  {SAMPLE_READ, &samples->kernel_id},
                  {SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT, &samples->weight}};
  for (size_t i = 0; i < COUNT_OF(optional); i++) {
    if (!(fields & optional[i].fields)) continue;
    *optional[i].column = items_new(samples->count, sizeof(uint64_t));
    if (!*optional[i].column) return SQLITE_NOMEM;
  }
  return SQLITE_OK;
}

static int fail_as_changed(const Profile *profile, Job *job) {
  return job_fail(job, "'%s' changed while it was read; attach it again once perf record has ended",
                  profile->input.path);
}

static int fill_sample(void *context, Recording *recording, const Record *record, Job *job) {
  Loader *loader = context;
  Profile *profile = loader->profile;
  Samples *samples = &profile->samples;
  Sample sample;
  if (record->type != RECORD_SAMPLE || sample_parse(recording, record, &sample) != PARSED) return SQLITE_OK;
  if (loader->filled == samples->count) return fail_as_changed(profile, job);
  uint32_t id = loader->survey.sampled_ids.items[loader->filled++];
  Event *event = &profile->events.items[sample.origin.event];
  event->samples++;
  if (samples->period) event->total_period += sample.period;
  samples->event[id] = (uint16_t)sample.origin.event;
  samples->cpu[id] = (uint16_t)MIN(sample.origin.cpu, NO_CPU);
  samples->mode[id] = record->misc & MISC_CPU_MODE;
  if (samples->period) samples->period[id] = sample.period;
  if (samples->addr) samples->addr[id] = sample.addr;
  if (samples->weight) samples->weight[id] = sample.weight;
  if (samples->cgroup) samples->cgroup[id] = sample.cgroup;
  if (samples->kernel_id) samples->kernel_id[id] = sample.origin.id;
  if (sample.readings.left) TRY(payloads_put(&samples->readings, samples->count, id, sample.readings));
  if (sample.raw.left && event->attr->type == TYPE_TRACEPOINT)
    TRY(payloads_put(&samples->raw, samples->count, id, sample.raw));
  if (event->attr->sample_type & SAMPLE_BRANCH_STACK && sample.branches.left)
    TRY(branches_store(&loader->callsites, id, sample.branches, &loader->branches));
  if (chain_may_be_incomplete(event->attr, &sample)) {
    UnwindError error;
    TRY(stack_cache_flush(&loader->stacks)); /* the chain before is about to be overwritten */
    TRY(chain_complete(&loader->chains, event->attr, sample_context(profile, id), &sample, &error));
    if (error) samples->unwind_error[id] = error;
  }
  RawStack stack = {sample_context(profile, id), samples->mode[id], event->attr->sample_type & SAMPLE_IP, sample.ip,
                    sample.chain};
  return stack_cache_add(&loader->stacks, &stack, id);
}

static int flush_stacks(void *context) { return stack_cache_flush(&((Loader *)context)->stacks); }

/* Branches and unwinding look addresses up, and salvaging words its findings, while the samples are read. */
static bool may_build_stacks_aside(const Profile *profile) {
  for (uint32_t i = 0; i < profile->events.count; i++) {
    if (profile->events.items[i].attr->sample_type & (SAMPLE_BRANCH_STACK | SAMPLE_STACK_USER)) return false;
  }
  return !profile->options.salvage && options_allow_threads(&profile->options, profile->kernel_lookahead ? 3 : 2);
}

static int load(Loader *loader, Job *job) {
  Profile *profile = loader->profile;
  TRY(survey_run(&loader->survey, profile, job));
  TRY(tasks_add_idle(&loader->tasks));
  TRY(timeline_replay(&loader->survey, &loader->tasks, job));
  array_free(&loader->survey.order); /* before the peak */
  array_free(&loader->survey.changes);
  TRY(allocate_columns(profile));
  TRY(stream_visit(&profile->recording, (Visitor){"reading stacks", fill_sample, flush_stacks, loader}, job));
  if (loader->filled < profile->samples.count) return fail_as_changed(profile, job);
  TRY(stack_cache_finish(&loader->stacks));
  for (uint32_t i = 0; !profile->samples.period && i < profile->events.count; i++) {
    Event *event = &profile->events.items[i];
    event->total_period = (Weight)event->samples * event->attr->sample_period;
  }
  recording_close_parts(&profile->recording);
  input_close(&profile->input);
  return SQLITE_OK;
}

int samples_build(Profile *profile, Job *job) {
  Loader loader = {.profile = profile, .memory.profile = profile};
  loader.tasks = (Tasks){.profile = profile, .memory = &loader.memory};
  loader.callsites.memory = &loader.memory;
  SymbolSources sources = profile_symbol_sources(profile, job);
  loader.chains = (ChainBuilder){&loader.survey, {&loader.memory, {&sources}}};
  loader.stacks = (StackCache){&profile->samples, &loader.callsites, may_build_stacks_aside(profile)};
  int rc = load(&loader, job);
  stack_cache_free(&loader.stacks);
  survey_free(&loader.survey);
  memory_free(&loader.memory);
  map_free(&loader.tasks.process_by_pid);
  callsite_builder_free(&loader.callsites);
  chain_builder_free(&loader.chains);
  array_free(&loader.branches);
  return rc;
}

void samples_clear(Profile *profile) {
  Samples *samples = &profile->samples;
  void *columns[] = {samples->ts,     samples->context, samples->callsite,  samples->event,
                     samples->cpu,    samples->mode,    samples->period,    samples->addr,
                     samples->weight, samples->cgroup,  samples->kernel_id, samples->unwind_error};
  for (size_t i = 0; i < COUNT_OF(columns); i++) sqlite3_free(columns[i]);
  payloads_free(&samples->readings);
  payloads_free(&samples->raw);
  payloads_free(&samples->branches);
  *samples = (Samples){0};
  for (uint32_t i = 0; i < profile->events.count; i++) {
    Event *event = &profile->events.items[i];
    event->samples = event->throttles = 0;
    event->total_period = 0;
  }
  array_free(&profile->contexts);
  array_free(&profile->threads);
  map_free(&profile->thread_by_tid);
  array_free(&profile->processes);
  array_free(&profile->binaries);
  array_free(&profile->mappings);
  array_free(&profile->frames);
  array_free(&profile->callsites);
  array_free(&profile->cgroups);
  map_free(&profile->cgroup_by_id);
  array_free(&profile->placements);
  map_free(&profile->placement_by_id);
  array_free(&profile->switches);
  array_free(&profile->anomalies.skipped);
  profile->anomalies = (Anomalies){0};
}
