#include "vtab/import/perf/load.h"

#include "vtab/import/perf/branches.h"
#include "vtab/import/perf/chains.h"
#include "vtab/import/perf/counters.h"
#include "vtab/import/perf/events.h"
#include "vtab/import/perf/hiperf_chains.h"
#include "vtab/import/perf/runs.h"
#include "vtab/import/perf/stack_cache.h"
#include "vtab/import/perf/timeline.h"

/* What the stacks of an event's samples have in common. */
typedef struct {
  uint16_t frame_limit;
  uint8_t linkage;
  bool has_ip;
} StackForm;

typedef struct {
  const Import *import;
  Builder *builder;
  SymbolSources sources;
  Anomalies anomalies;
  RecordReader reader;
  StackCache stacks;
  ChainBuilder chains;
  Buffer branches, hiperf_chain;
  ARRAY(StackForm) forms; /* by event, in the file at hand */

  /* Of the family at hand. */
  Survey survey;
  CounterReader counters;
  uint32_t next, end; /* among the survey's samples: those of the file at hand that are still to come */
} Loader;

static inline void set_fields(Builder *builder, uint32_t row, FieldSet fields, const Sample *sample) {
  while (fields) {
    SampleField field = field_set_take(&fields);
    builder_set_field(builder, row, field, sample_field_value(sample, field));
  }
}

static int fill_sample(void *context, Recording *recording, const Record *record, Job *job) {
  Loader *loader = context;
  Builder *builder = loader->builder;
  Sample sample;
  if (record->type != RECORD_SAMPLE || sample_parse(recording, record, &sample) != PARSED) return SQLITE_OK;
  if (loader->next == loader->end) return input_fail_as_changed(recording->input, job);
  uint32_t row = loader->survey.sampled_ids.items[loader->next++];
  const RecordedEvent *event = &recording->events.items[sample.origin.event];
  const Attr *attr = &event->attr;
  if (recording->is_hiperf) {
    TRY(stack_cache_flush(&loader->stacks)); /* the chain before is about to be overwritten */
    TRY(hiperf_restore_chain(recording, &sample, &loader->hiperf_chain, &loader->anomalies));
  }
  builder_set_source(builder, row, event->sampler, sample.origin.cpu, sample.mode);
  set_fields(builder, row, event->fields, &sample);
  if (sample.readings.left) TRY(counters_read(&loader->counters, recording, &sample, row));
  if (event->has_format) TRY(builder_set_payload(builder, row, sample.raw));
  if (attr->sample_type & SAMPLE_BRANCH_STACK) TRY(branches_read(builder, row, sample.branches, &loader->branches));
  if (chain_may_be_incomplete(attr, &sample)) {
    TRY(stack_cache_flush(&loader->stacks)); /* the chain before is about to be overwritten */
    TRY(chain_complete(&loader->chains, recording, &sample, row));
  }
  StackForm form = loader->forms.items[sample.origin.event];
  RawStack stack = {sample_context(builder->model, row),
                    sample.mode,
                    form.linkage,
                    form.has_ip,
                    form.frame_limit,
                    sample.ip,
                    .chain = sample.chain};
  if (form.linkage == LINKAGE_ARM) link_register_take(attr, &sample, &stack);
  return stack_cache_add(&loader->stacks, &stack, row);
}

static int flush_stacks(void *context) { return stack_cache_flush(&((Loader *)context)->stacks); }

/* Branches and unwinding look addresses up, and salvaging words its findings, while the samples are read. A link
 * register may need a binary, and only the first thread can be interrupted while it waits for a server. */
static bool may_build_stacks_aside(const Import *import, const Recording *recording) {
  for (uint32_t i = 0; i < recording->events.count; i++) {
    if (recording->events.items[i].attr.sample_type & (SAMPLE_BRANCH_STACK | SAMPLE_STACK_USER)) return false;
    if (import->options->debuginfod && linkage_of_event(recording, &recording->events.items[i])) return false;
  }
  return !import->options->salvage && options_allow_threads(import->options, import->lookahead ? 3 : 2);
}

static int ignore_record(void *context, Recording *recording, const Record *record, Job *job) {
  (void)context, (void)recording, (void)record, (void)job;
  return SQLITE_OK;
}

/* Data that goes on from a missing file may yield false records before that shows. Salvaging must keep none of them. */
static int find_cut_off_files(Loader *loader, Recording **family, uint32_t count) {
  Job *job = loader->import->job;
  for (uint32_t i = 0; i < count; i++) recording_rewind(family[i]);
  records_begin(&loader->reader, family, count);
  for (uint32_t i = 0; i < count; i++) {
    TRY(input_resume(family[i]->input, job));
    int rc = records_visit(&loader->reader, family[i], (Visitor){"checking files", ignore_record}, job);
    input_rest(family[i]->input);
    TRY(rc);
  }
  return SQLITE_OK;
}

/* A file that is alone in its family stays open between the passes. */
static int survey_family(Loader *loader, Recording **family, uint32_t count) {
  if (count > 1 && loader->import->options->salvage) TRY(find_cut_off_files(loader, family, count));
  for (uint32_t i = 0; i < count; i++) recording_rewind(family[i]);
  records_begin(&loader->reader, family, count);
  for (uint32_t i = 0; i < count; i++) {
    TRY(input_resume(family[i]->input, loader->import->job));
    int rc = survey_file(&loader->survey, &loader->reader, family[i]);
    if (count > 1) input_rest(family[i]->input);
    TRY(rc);
    TRY(events_find_samplers(family[i], loader->builder));
  }
  records_end(&loader->reader);
  return SQLITE_OK;
}

static int find_forms(Loader *loader, const Recording *recording) {
  loader->forms.count = 0;
  for (uint32_t i = 0; i < recording->events.count; i++) {
    const RecordedEvent *event = &recording->events.items[i];
    const Sampler *sampler = &loader->builder->model->samplers.items[event->sampler];
    Linkage linkage = sampler->stack_limit ? linkage_of_event(recording, event) : LINKAGE_NONE;
    TRY(array_push(&loader->forms, (StackForm){sampler->stack_limit, linkage, sampler->has_ip}));
  }
  return SQLITE_OK;
}

static int fill_file(Loader *loader, const SurveyedFile *file) {
  Job *job = loader->import->job;
  Input *input = file->recording->input;
  loader->next = file->start.samples;
  loader->end = file->end.samples;
  const Model *model = loader->builder->model;
  const Host *host = model->runs.items[model->files.items[file->recording->file].run].host;
  loader->stacks.host = hash_mix((uintptr_t)host + file->recording->swap);
  TRY(find_forms(loader, file->recording));
  TRY(input_resume(input, job));
  TRY(records_visit(&loader->reader, file->recording, (Visitor){"reading stacks", fill_sample, flush_stacks, loader},
                    job));
  if (loader->import->has_many_files) input_rest(input);
  return loader->next < loader->end ? input_fail_as_changed(input, job) : SQLITE_OK;
}

static int load_family(Loader *loader, Recording **family, uint32_t count) {
  Survey *survey = &loader->survey;
  uint32_t first_row = loader->builder->model->samples.count;
  TRY(survey_family(loader, family, count));
  for (uint32_t first = 0, size; first < count; first += size) {
    size = run_size(&survey->files.items[first], count - first);
    TRY(timeline_replay(survey, &survey->files.items[first], size));
  }
  TRY(gaps_report(survey));
  loader->anomalies.samples += survey->order.count;
  array_free(&survey->order); /* before the peak */
  array_free(&survey->changes);
  loader->stacks.may_use_thread = may_build_stacks_aside(loader->import, family[0]);
  records_begin(&loader->reader, family, count);
  for (uint32_t i = 0; i < count; i++) TRY(fill_file(loader, &survey->files.items[i]));
  TRY(stack_cache_finish(&loader->stacks, first_row));
  for (uint32_t i = 0; i < count; i++) TRY(damage_report(family[i], loader->builder));
  return counters_finish(&loader->counters);
}

static int load_families(Loader *loader, const Families *families) {
  for (uint32_t i = 0, first = 0; i < families->ends.count; first = families->ends.items[i++]) {
    loader->survey = (Survey){loader->import, &loader->sources, &loader->anomalies};
    loader->counters = (CounterReader){&loader->survey};
    int rc = load_family(loader, families->recordings.items + first, families->ends.items[i] - first);
    survey_free(&loader->survey);
    counter_reader_free(&loader->counters);
    TRY(rc);
  }
  return anomalies_report(&loader->anomalies, loader->builder);
}

int recordings_load(SourceFile *const *files, uint32_t count, const Import *import) {
  Loader loader = {import, import->builder, .stacks.builder = import->builder};
  loader.sources =
      symbol_sources(import->options, import->builder->model->strings, &loader.anomalies.notes, import->job);
  chain_builder_init(&loader.chains, &loader.survey, &loader.sources);
  link_mender_init(&loader.stacks.links, loader.builder, &loader.sources);
  Families families = {0};
  int rc = families_find(files, count, &families);
  if (!rc) rc = load_families(&loader, &families);
  stack_cache_free(&loader.stacks);
  families_free(&families);
  anomalies_free(&loader.anomalies);
  record_reader_free(&loader.reader);
  chain_builder_free(&loader.chains);
  array_free(&loader.branches);
  array_free(&loader.hiperf_chain);
  array_free(&loader.forms);
  return rc;
}
