#include "vtab/import/pprof/samples.h"

#include "vtab/import/pprof/code.h"
#include "vtab/import/pprof/labels.h"

enum { ROW_COST = 48 };

/* How to tell, for one sample type, how many samples were summed into a value. A diff needs that to judge noise. */
typedef struct {
  uint16_t sampler;
  bool is_counted;   /* the value of the type `samples` is that number */
  uint64_t interval; /* otherwise, unless this is 0, each sample added this much to the value */
} TypeRule;

typedef struct {
  PprofFile *file;
  PprofCode code;
  PprofLabels labels;
  TypeRule *rules;     /* for each type */
  uint64_t *values;    /* for each type, of the sample at hand */
  uint32_t count_type; /* the type `samples`, or NO_ID */
} Loader;

static int read_values(Loader *loader, uint32_t sample, bool *has_value) {
  PprofFile *file = loader->file;
  WireList list = {pprof_row(file, file->samples.items[sample]), SAMPLE_VALUE};
  uint32_t count = 0;
  *has_value = false;
  TRY(pprof_spend(file, file->types.count));
  for (uint64_t value; count <= file->types.count && wire_list_next(&list, &value); count++) {
    if (count < file->types.count) loader->values[count] = value;
    *has_value |= value != 0;
  }
  if (list.message.failed) return pprof_fail_as_damaged(file, "a sample is malformed");
  if (count != file->types.count) return pprof_fail_as_damaged(file, "a sample has not one value for each sample type");
  for (uint32_t type = 0; type < count; type++) {
    if (loader->values[type] <= INT64_MAX) continue;
    return job_fail(file->import->job,
                    "'%s' has a negative value, %lld, as a difference of two profiles does; attach the two "
                    "themselves, and compare them with perf_diff or perfsql diff",
                    file->input->path, (long long)loader->values[type]);
  }
  return SQLITE_OK;
}

static bool is_time(const PprofType *type) { return type->unit && text_ends_with(type->unit, "seconds"); }

static bool is_sample_count(const PprofType *type) {
  return type->name && !strcmp(type->name, "samples") && (!type->unit || !strcmp(type->unit, "count"));
}

/* Only a profile that was sampled by time tells its number of samples. The counts in a heap or mutex profile are
 * estimates. A lone type `samples` without a period may be any weight, as in folded stacks. */
static void propose_rules(Loader *loader) {
  const PprofFile *file = loader->file;
  const PprofType *types = file->types.items, *period_type = &file->period_type;
  uint64_t period = file->numbers[PROFILE_PERIOD];
  bool is_timed = period && is_time(period_type);
  for (uint32_t type = 0; type < file->types.count; type++) {
    if (loader->count_type == NO_ID && is_sample_count(&types[type])) loader->count_type = type;
    if (is_time(&types[type]) && types[type].name == period_type->name && types[type].unit == period_type->unit)
      loader->rules[type].interval = period;
    is_timed |= is_time(&types[type]);
  }
  for (uint32_t type = 0; is_timed && loader->count_type != NO_ID && type < file->types.count; type++)
    loader->rules[type].is_counted = type == loader->count_type || is_time(&types[type]);
}

/* Drops each proposed rule that some sample contradicts. */
static int settle_rules(Loader *loader) {
  const PprofFile *file = loader->file;
  propose_rules(loader);
  for (uint32_t sample = 0; sample < file->samples.count; sample++) {
    TRY(read_values(loader, sample, &(bool){false}));
    for (uint32_t type = 0; type < file->types.count; type++) {
      TypeRule *rule = &loader->rules[type];
      if (rule->interval && loader->values[type] % rule->interval) rule->interval = 0;
      if (rule->is_counted && loader->values[type] && !loader->values[loader->count_type])
        rule->is_counted = loader->rules[loader->count_type].is_counted = false;
    }
  }
  return SQLITE_OK;
}

static uint64_t sample_count(const Loader *loader, uint32_t type) {
  const TypeRule *rule = &loader->rules[type];
  if (rule->is_counted) return loader->values[loader->count_type];
  return rule->interval ? loader->values[type] / rule->interval : UNKNOWN_SAMPLE_COUNT;
}

static CpuMode mode_of(const Model *model, uint32_t callsite) {
  if (callsite == NO_ID) return MODE_UNKNOWN;
  const Binary *binary = frame_binary(model, model->callsites.items[callsite].frame);
  return binary->is_kernel ? MODE_KERNEL : binary->kind == BINARY_NONE ? MODE_UNKNOWN : MODE_USER;
}

static int add_rows(Loader *loader, Bytes sample) {
  PprofFile *file = loader->file;
  Builder *builder = file->import->builder;
  const Buffer *json = &loader->labels.json;
  uint32_t callsite, context, row;
  TRY(pprof_code_find_callsite(&loader->code, sample, &callsite));
  TRY(pprof_labels_read(&loader->labels, sample, &context));
  for (uint32_t type = 0; type < file->types.count; type++) {
    if (!loader->values[type]) continue;
    TRY(pprof_spend(file, ROW_COST + (uint64_t)json->count));
    TRY(builder_add_samples(builder, 1, file->input->path, &row));
    builder_set_moment(builder, row, NO_VALUE, context);
    builder_set_source(builder, row, loader->rules[type].sampler, NO_CPU, mode_of(builder->model, callsite));
    builder_set_callsite(builder, row, callsite);
    builder_set_field(builder, row, FIELD_PERIOD, loader->values[type]);
    builder_set_field(builder, row, FIELD_SAMPLE_COUNT, sample_count(loader, type));
    TRY(builder_set_payload(builder, row, json->items, json->count));
  }
  return SQLITE_OK;
}

static int load(Loader *loader, const uint32_t *events) {
  PprofFile *file = loader->file;
  const Import *import = file->import;
  loader->rules = items_new_filled(file->types.count, sizeof *loader->rules, 0);
  loader->values = items_new_filled(file->types.count, sizeof *loader->values, 0);
  if (!loader->rules || !loader->values) return SQLITE_NOMEM;
  TRY(settle_rules(loader));
  TRY(pprof_code_open(&loader->code));
  TRY(import_begin_named_run(import, loader->labels.file_id, &loader->labels.run));
  for (uint32_t type = 0; type < file->types.count; type++) {
    Sampler sampler = {events[type], 1 << FIELD_PERIOD | 1 << FIELD_SAMPLE_COUNT};
    TRY(builder_find_sampler(import->builder, sampler, &loader->rules[type].sampler));
  }
  for (uint32_t sample = 0; sample < file->samples.count; sample++) {
    bool has_value;
    TRY(read_values(loader, sample, &has_value));
    if (has_value) TRY(add_rows(loader, pprof_row(file, file->samples.items[sample])));
  }
  return SQLITE_OK;
}

int pprof_add_samples(PprofFile *file, uint32_t file_id, const uint32_t *events) {
  Loader loader = {file, {file}, {file, file_id}, .count_type = NO_ID};
  int rc = load(&loader, events);
  pprof_code_free(&loader.code);
  pprof_labels_free(&loader.labels);
  sqlite3_free(loader.rules);
  sqlite3_free(loader.values);
  return rc;
}
