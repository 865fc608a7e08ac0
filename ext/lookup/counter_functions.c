/* Counter values at a sample, and differences between rows. */
#include "ext/lookup/samples.h"

/* Sets *reading to NULL if the sample is NULL or has no counter of that name. */
static int find_reading(Call *call, Profile **profile, const Reading **reading) {
  const char *name;
  uint32_t sample;
  *reading = NULL;
  TRY(call_profile(call, 2, STAGE_COUNTERS, profile));
  TRY(call_text(call, 1, "counter's name", NULL, &name));
  TRY(call_sample(call, *profile, &sample));
  if (sample != NO_ID) *reading = sample_reading_named(&(*profile)->counters, sample, name);
  return SQLITE_OK;
}

static int counter_for_sample(Call *call) {
  Profile *profile;
  const Reading *reading;
  TRY(find_reading(call, &profile, &reading));
  if (reading) sqlite3_result_double(call->context, (double)reading->value);
  return SQLITE_OK;
}

static int counter_run(Call *call) {
  Profile *profile;
  const Reading *reading;
  TRY(find_reading(call, &profile, &reading));
  if (reading) sqlite3_result_int64(call->context, reading->run);
  return SQLITE_OK;
}

static int counter_rise(Call *call) {
  Profile *profile;
  const Reading *reading;
  TRY(find_reading(call, &profile, &reading));
  if (reading)
    sqlite3_result_int64(call->context,
                         (int64_t)(reading->value - reading_at(&profile->counters, reading->run)->value));
  return SQLITE_OK;
}

typedef struct {
  int type; /* 0 before the first row */
  Weight value;
} Number;

typedef struct {
  Number previous, current;
  int64_t steps; /* since the last result */
} Delta;

static int delta_step(Call *call) {
  Delta *delta = call->state;
  delta->previous = delta->current;
  delta->steps++;
  TRY(call_number(call, 0, "value", &delta->current.value));
  delta->current.type = sqlite3_value_numeric_type(call->arguments[0]);
  return SQLITE_OK;
}

static int fail_without_one_row(Call *call) {
  return job_fail(&call->job,
                  "perf_delta needs one row at a time, but rows tie in the window's order or there is none; "
                  "write OVER (ORDER BY ...) with a unique key such as sample_id, or add ROWS UNBOUNDED PRECEDING");
}

/* SQLite does not say which row a result is for. It is for the last row only if exactly one row has come since the
 * previous result. */
static int delta_value(Call *call) {
  Delta *delta = call->state;
  if (delta->steps != 1) return fail_without_one_row(call);
  delta->steps = 0;
  Number before = delta->previous, now = delta->current;
  if (!before.type || before.type == SQLITE_NULL || now.type == SQLITE_NULL) return SQLITE_OK;
  Cell difference = cell_weight(now.value - before.value);
  if (before.type == SQLITE_INTEGER && now.type == SQLITE_INTEGER && difference.kind == CELL_INTEGER) {
    sqlite3_result_int64(call->context, difference.integer);
  } else {
    sqlite3_result_double(call->context, (double)(now.value - before.value));
  }
  return SQLITE_OK;
}

/* In a window, every row has had its result by now. Rows that are left over mean that the call had no OVER clause. */
static int delta_finish(Call *call) {
  return ((const Delta *)call->state)->steps ? fail_without_one_row(call) : SQLITE_OK;
}

const SqlFunction counter_functions[] = {
    {"linux_perf_counter_for_sample", 2, 3, SQLITE_INNOCUOUS, counter_for_sample},
    {"_linux_perf_counter_run", 2, 3, SQLITE_INNOCUOUS, counter_run},
    {"_linux_perf_counter_rise", 2, 3, SQLITE_INNOCUOUS, counter_rise},
    {"perf_delta", 1, 1, PURE, delta_step, sizeof(Delta), delta_finish, .value = delta_value},
    {0},
};
