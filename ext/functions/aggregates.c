/* Aggregates that pick a value out of their rows. */
#include <math.h>

#include "ext/functions/calls.h"
#include "vtab/base/sort.h"

#define SIGN_BIT (UINT64_C(1) << 63)

typedef struct {
  KeyedColumn values;
  bool has_percent;
  double percent;
} Percentile;

/* Turns a real into a key that sorts as the real does. */
static uint64_t key_of_real(double real) {
  uint64_t bits;
  memcpy(&bits, &real, sizeof bits);
  return bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

static double real_of_key(uint64_t key) {
  uint64_t bits = key & SIGN_BIT ? key ^ SIGN_BIT : ~key;
  double real;
  memcpy(&real, &bits, sizeof real);
  return real;
}

static int percentile_step(Call *call) {
  Percentile *state = call->state;
  Weight percent;
  if (!value_as_number(call->arguments[1], &percent) || percent < 0 || percent > 100) {
    return job_fail(&call->job, "argument 2 of percentile is %s; give a number from 0 to 100",
                    value_for_message(call->arguments[1]));
  }
  if (state->has_percent && state->percent != (double)percent)
    return job_fail(&call->job, "argument 2 of percentile differs between rows; give the same in all");
  state->has_percent = true;
  state->percent = (double)percent;

  int type = sqlite3_value_type(call->arguments[0]);
  if (type == SQLITE_NULL) return SQLITE_OK;
  double value = sqlite3_value_double(call->arguments[0]);
  if (type == SQLITE_TEXT || type == SQLITE_BLOB || !isfinite(value))
    return job_fail(&call->job, "argument 1 of percentile is not a finite number; CAST it, or leave out such rows");
  return chunked_push(&state->values, (Keyed){key_of_real(value)});
}

static int percentile_finish(Call *call) {
  Percentile *state = call->state;
  if (!state->values.count) return SQLITE_OK;
  TRY(keyed_column_sort(&state->values));
  uint32_t last = state->values.count - 1;
  double position = state->percent * last / 100;
  uint32_t below = (uint32_t)position, above = MIN(below + 1, last);
  Weight low = real_of_key(chunked_at(&state->values, below)->key);
  Weight high = real_of_key(chunked_at(&state->values, above)->key);
  sqlite3_result_double(call->context, (double)(low + (high - low) * (position - below)));
  return SQLITE_OK;
}

static void percentile_clear(void *state) { chunked_free(&((Percentile *)state)->values); }

typedef struct {
  sqlite3_value *value;
  int64_t in_frame; /* the number of values that are not NULL */
} LastValue;

static int last_step(Call *call) {
  LastValue *last = call->state;
  if (call_is_null(call, 0)) return SQLITE_OK;
  sqlite3_value_free(last->value);
  last->value = sqlite3_value_dup(call->arguments[0]);
  last->in_frame++;
  return last->value ? SQLITE_OK : SQLITE_NOMEM;
}

/* Rows leave the frame in the order in which they came, so the last value stays valid until the count reaches 0. */
static int last_inverse(Call *call) {
  ((LastValue *)call->state)->in_frame -= !call_is_null(call, 0);
  return SQLITE_OK;
}

static int last_value(Call *call) {
  const LastValue *last = call->state;
  if (last->in_frame > 0 && last->value) sqlite3_result_value(call->context, last->value);
  return SQLITE_OK;
}

static void last_clear(void *state) { sqlite3_value_free(((LastValue *)state)->value); }

typedef struct {
  int type; /* 0 before the first row */
  Weight ts, value;
} Latest;

static int latest_step(Call *call) {
  Latest *latest = call->state, row = {sqlite3_value_type(call->arguments[1])};
  TRY(call_number(call, 0, "time", &row.ts));
  if (row.type == SQLITE_TEXT || row.type == SQLITE_BLOB)
    return job_fail(&call->job, "argument 2 of value_at_max_ts, the value, is not a number; CAST it");
  value_as_number(call->arguments[1], &row.value);
  if (!call_is_null(call, 0) && (!latest->type || row.ts >= latest->ts)) *latest = row;
  return SQLITE_OK;
}

static int latest_finish(Call *call) {
  const Latest *latest = call->state;
  if (latest->type == SQLITE_INTEGER) sqlite3_result_int64(call->context, (int64_t)latest->value);
  if (latest->type == SQLITE_FLOAT) sqlite3_result_double(call->context, (double)latest->value);
  return SQLITE_OK;
}

const SqlFunction aggregate_functions[] = {
    {"percentile", 2, 2, PURE, percentile_step, sizeof(Percentile), percentile_finish, percentile_clear,
     .yields = true},
    {"last_non_null", 1, 1, PURE, last_step, sizeof(LastValue), last_value, last_clear, last_value, .yields = true,
     .inverse = last_inverse},
    {"value_at_max_ts", 2, 2, PURE, latest_step, sizeof(Latest), latest_finish, .yields = true},
    {0},
};
