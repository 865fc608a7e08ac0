/* Small functions over a profile's samples, threads and clock. */
#include <float.h>

#include "ext/core/profiles.h"
#include "vtab/analysis/files.h"
#include "vtab/analysis/selection.h"

/* As in sum(), a NULL adds nothing. */
static int selection_step(Call *call) {
  int64_t sample;
  if (call_is_null(call, 0)) return SQLITE_OK;
  if (!value_as_integer(call->arguments[0], &sample) || sample < 0 || sample >= MAX_SAMPLES) {
    return job_fail(&call->job,
                    "perf_selection got '%s', which is not a sample id; pass perf_sample.id or a sample_id column",
                    sqlite3_value_text(call->arguments[0]));
  }
  if (call->count == 1) return selection_add(call->state, (uint32_t)sample, NULL);
  Weight weight;
  TRY(call_number(call, 1, "weight", &weight));
  if (weight < 0 || weight > DBL_MAX) {
    return job_fail(&call->job,
                    "perf_selection got the weight %s for sample %lld; weights must be finite and not negative, "
                    "so leave out rows such as those with a dur of -1",
                    sqlite3_value_text(call->arguments[1]), (long long)sample);
  }
  return selection_add(call->state, (uint32_t)sample, &weight);
}

static int selection_finish(Call *call) {
  Buffer blob = {0};
  return call_return_blob(call, selection_encode(call->state, &blob, &call->job), &blob);
}

static void selection_clear(void *state) { selection_builder_free(state); }

static int perf_utid(Call *call) {
  Profile *profile;
  Weight tid, ts;
  TRY(call_profile(call, 2, STAGE_SCHEDULING, &profile));
  TRY(require_one_run(&profile->model, call->function->name, &call->job));
  TRY(call_number(call, 0, "tid", &tid));
  TRY(call_number(call, 1, "time", &ts));
  if (call_is_null(call, 0) || call_is_null(call, 1) || tid < INT32_MIN || tid > INT32_MAX || tid != (int32_t)tid)
    return SQLITE_OK;
  uint32_t utid = thread_at(&profile->scheduling.threads, (int32_t)tid, sqlite3_value_int64(call->arguments[1]));
  if (utid != NO_ID) sqlite3_result_int64(call->context, utid);
  return SQLITE_OK;
}

/* With several files, the samples must be loaded, since only they show whether the files are of one run. */
static int perf_wall_time(Call *call) {
  Profile *profile;
  Weight ts;
  TRY(call_profile(call, 1, STAGE_EVENTS, &profile));
  TRY(call_number(call, 0, "time", &ts));
  const Model *model = &profile->model;
  if (model->files.count > 1) TRY(profile_need(profile, STAGE_SAMPLES, &call->job));
  TRY(require_one_run(model, call->function->name, &call->job));
  const File *file = model->files.items;
  while (!file->wall_clock_ns && file < array_last(&model->files)) file++;
  if (!file->wall_clock_ns) {
    return job_fail(&call->job, "'%s' does not relate its clock to the time of day; record with -k mono%s", file->path,
                    file->is_checked ? ", and save it again if an older perfsql saved it" : "");
  }
  if (!call_is_null(call, 0))
    sqlite3_result_double(call->context, (double)((ts - file->sample_clock_ns + file->wall_clock_ns) / 1e9));
  return SQLITE_OK;
}

static int perfsql_version(Call *call) {
  sqlite3_result_text(call->context, PERFSQL_VERSION, -1, SQLITE_STATIC);
  return SQLITE_OK;
}

/* Runs the SQL, and returns its error message or NULL. This is for hosts that cannot catch an error themselves, such as
 * a script of the sqlite3 shell. */
static int perfsql_try(Call *call) {
  const char *sql;
  TRY(call_text(call, 0, "SQL", NULL, &sql));
  Job attempt = {call->job.db};
  int rc = job_exec(&attempt, "%s", sql);
  if (rc == SQLITE_NOMEM || rc == SQLITE_INTERRUPT) {
    sqlite3_free(attempt.message);
    return rc;
  }
  sqlite3_result_text(call->context, attempt.message, -1, sqlite3_free);
  return SQLITE_OK;
}

const SqlFunction profile_functions[] = {
    {"perf_selection", 1, 2, PURE, selection_step, sizeof(SelectionBuilder), selection_finish, selection_clear},
    {"perf_utid", 2, 3, SQLITE_INNOCUOUS, perf_utid},
    {"perf_wall_time", 1, 2, SQLITE_INNOCUOUS, perf_wall_time},
    {"perfsql_version", 0, 0, PURE, perfsql_version},
    {"perfsql_try", 1, 1, DIRECT, perfsql_try},
    {0},
};
