#include "vtab/import/perf/load.h"

#include "vtab/import/perf/intake.h"
#include "vtab/import/perf/mappings.h"
#include "vtab/import/perf/runs.h"
#include "vtab/import/perf/timeline.h"
#include "vtab/import/perf/unwinding.h"

typedef struct {
  Unwinding unwinding; /* first, since it is aligned to a cache line */
  const Import *import;
  Builder *builder;
  SymbolSources sources;
  Anomalies anomalies;
  RecordReader reader;
  StackStore stacks;
  Intake intake;
  IdColumn order; /* the samples' ids, run by run in time order */

  /* These two are for the family of files at hand; see runs.h. */
  Survey survey;
  CounterReader counters;
} Loader;

static void rewind_family(Loader *loader, Recording **family, uint32_t count, const char *activity) {
  for (uint32_t i = 0; i < count; i++) recording_rewind(family[i]);
  records_begin(&loader->reader, family, count, activity);
}

/* Compressed data that continues a missing file may yield false records before the fault shows. Salvaging must keep
 * none of them, so a pass beforehand marks such files. */
static int find_cut_off_files(Loader *loader, Recording **family, uint32_t count) {
  Job *job = loader->import->job;
  rewind_family(loader, family, count, "checking files");
  for (uint32_t i = 0; i < count; i++) {
    TRY(input_resume(family[i]->input, job));
    int rc = records_visit(&loader->reader, family[i], NULL, NULL, job);
    input_rest(family[i]->input);
    TRY(rc);
  }
  return SQLITE_OK;
}

/* Starts to read the kernel's symbols on another thread, since ordering the samples and settling their stacks use only
 * one. */
static int look_ahead(Loader *loader, const SurveyedFile *file) {
  Host host;
  if (!loader->import->lookahead || !file->has_kernel_samples || !file->kernel.name) return SQLITE_OK;
  TRY(host_describe(&(Mapper){0}, file->recording, &file->kernel, &host));
  kernel_lookahead_start(loader->import->lookahead, &loader->sources, &host);
  return SQLITE_OK;
}

static void rest(const Loader *loader, Recording *recording) {
  if (loader->import->has_many_files) input_rest(recording->input);
}

static int read_family(Loader *loader, Recording **family, uint32_t count) {
  if (count > 1 && loader->import->options->salvage) TRY(find_cut_off_files(loader, family, count));
  rewind_family(loader, family, count, "reading events");
  for (uint32_t i = 0; i < count; i++) {
    TRY(input_resume(family[i]->input, loader->import->job));
    int rc = intake_file(&loader->intake, family[i]);
    rest(loader, family[i]);
    TRY(rc);
    TRY(look_ahead(loader, survey_file_at_hand(&loader->survey)));
  }
  records_end(&loader->reader);
  return SQLITE_OK;
}

static bool needs_unwinding(const Survey *survey) {
  for (uint32_t i = 0; i < survey->files.count; i++) {
    if (survey->files.items[i].needs_unwinding) return true;
  }
  return false;
}

/* Every file is read again, since compressed data may go on from one to the next. */
static int unwind_family(Loader *loader, Recording **family, uint32_t count) {
  records_begin(&loader->reader, family, count, "unwinding stacks");
  for (uint32_t i = 0; i < count; i++) {
    TRY(input_resume(family[i]->input, loader->import->job));
    int rc = unwinding_file(&loader->unwinding, &loader->survey, &loader->survey.files.items[i]);
    rest(loader, family[i]);
    TRY(rc);
  }
  return SQLITE_OK;
}

static int load_family(Loader *loader, Recording **family, uint32_t count, bool is_last) {
  Survey *survey = &loader->survey;
  const Samples *samples = &loader->builder->model->samples;
  uint32_t first_row = samples->count;
  TRY(read_family(loader, family, count));
  loader->anomalies.samples += samples->count - first_row;
  if (is_last) intake_trim(&loader->intake); /* before memory use peaks */
  if (is_last) TRY(stack_store_trim(&loader->stacks));
  for (uint32_t first = 0, size; first < count; first += size) {
    size = run_size(&survey->files.items[first], count - first);
    TRY(timeline_replay(survey, &survey->files.items[first], size, &loader->order));
  }
  TRY(gaps_report(survey));
  array_free(&survey->changes);
  TRY(branches_settle(&loader->intake.branches, loader->builder, first_row));
  TRY(needs_unwinding(survey) ? unwind_family(loader, family, count)
                              : stack_store_settle(&loader->stacks, survey, first_row, samples->count));
  TRY(unwinding_hand_over_notes(&loader->unwinding));
  for (uint32_t i = 0; i < count; i++) TRY(damage_report(family[i], loader->builder));
  return counters_settle(&loader->counters, first_row);
}

static int load_families(Loader *loader, const Families *families) {
  for (uint32_t i = 0, first = 0; i < families->ends.count; first = families->ends.items[i++]) {
    loader->survey = (Survey){loader->import, &loader->sources, &loader->anomalies};
    loader->counters = (CounterReader){&loader->survey};
    int rc = load_family(loader, families->recordings.items + first, families->ends.items[i] - first,
                         i + 1 == families->ends.count);
    survey_free(&loader->survey);
    counter_reader_free(&loader->counters);
    TRY(rc);
  }
  return anomalies_report(&loader->anomalies, loader->builder);
}

int recordings_load(SourceFile *const *files, uint32_t count, const Import *import) {
  Loader loader = {.import = import, import->builder, .stacks.builder = import->builder};
  loader.sources =
      symbol_sources(import->options, import->builder->model->strings, &loader.anomalies.notes, import->job);
  loader.intake = (Intake){&loader.survey, &loader.reader, &loader.stacks, &loader.counters};
  unwinding_init(&loader.unwinding, &loader.reader, &loader.stacks, &loader.sources);
  link_mender_init(&loader.stacks.links, loader.builder, &loader.unwinding.binaries);
  Families families = {0};
  int rc = families_find(files, count, &families);
  if (!rc) rc = load_families(&loader, &families);
  families_free(&families);
  intake_free(&loader.intake);
  stack_store_free(&loader.stacks);
  unwinding_free(&loader.unwinding); /* after the stack store, which reads its binaries */
  record_reader_free(&loader.reader);
  anomalies_free(&loader.anomalies);
  if (!rc) rc = builder_reorder_samples(loader.builder, &loader.order);
  chunked_free(&loader.order);
  return rc;
}
