/* Functions of one sample. */
#include "ext/lookup/samples.h"

#include "vtab/tables/getters.h"

int call_sample_at(Call *call, int index, const Profile *profile, uint32_t *sample) {
  int64_t id;
  *sample = NO_ID;
  if (call_is_null(call, index)) return SQLITE_OK;
  if (!value_as_integer(call->arguments[index], &id) || id < 0 || id >= profile->model.samples.count) {
    return job_fail(&call->job, "there is no sample with the id '%s'; pass perf_sample.id of the same profile",
                    sqlite3_value_text(call->arguments[index]));
  }
  *sample = (uint32_t)id;
  return SQLITE_OK;
}

static int perf_file_id(Call *call) {
  Profile *profile;
  uint32_t sample;
  TRY(call_profile(call, 1, STAGE_SAMPLES, &profile));
  TRY(call_sample(call, profile, &sample));
  if (sample != NO_ID) sqlite3_result_int64(call->context, sample_context(&profile->model, sample)->file);
  return SQLITE_OK;
}

static int find_field(Call *call, SampleField *field) {
#define SAMPLE_FIELD_IN_LIST(id, name, ...) " " name
  const char *name;
  TRY(call_text(call, 1, "field's name", NULL, &name));
  for (*field = 0; *field < FIELD_COUNT; ++*field) {
    if (!sqlite3_stricmp(name, sample_fields[*field].name)) return SQLITE_OK;
  }
  return job_fail(&call->job, "samples have no field '%s'; give one of:" SAMPLE_FIELDS(SAMPLE_FIELD_IN_LIST), name);
}

static int perf_sample_field(Call *call) {
  Profile *profile;
  SampleField field;
  uint32_t sample;
  TRY(call_profile(call, 2, STAGE_SAMPLES, &profile));
  TRY(find_field(call, &field));
  TRY(call_sample(call, profile, &sample));
  return sample == NO_ID ? SQLITE_OK : cell_return(cell_sample_field(&profile->model, sample, field), call->context);
}

const SqlFunction sample_functions[] = {
    {"perf_file_id", 1, 2, SQLITE_INNOCUOUS, perf_file_id, .yields = true},
    {"perf_sample_field", 2, 3, SQLITE_INNOCUOUS, perf_sample_field, .yields = true},
    {0},
};
