/* Converts a profile's times to other clocks, and to text. */
#include <stdlib.h>
#include <time.h>

#include "ext/core/profiles.h"
#include "ext/core/schema_file.h"
#include "ext/functions/calls.h"
#include "vtab/analysis/files.h"

enum { NS_PER_SECOND = 1000 * 1000 * 1000 };

typedef struct {
  const char *name; /* as in the table metadata */
  StatementSlot slot;
} Clock;

static const Clock monotonic = {"monotonic", SLOT_MONOTONIC}, realtime = {"realtime", SLOT_REALTIME};

/* A clock's offset is the amount to add to a profile's times. It is NO_VALUE if the recording does not say. */
static int wall_offset_of_loaded(Call *call, Profile *profile, int64_t *offset) {
  TRY(profile_need(profile, STAGE_EVENTS, &call->job));
  const Model *model = &profile->model;
  if (model->files.count > 1) TRY(profile_need(profile, STAGE_SAMPLES, &call->job));
  for (uint32_t i = 0; i < model->files.count; i++) {
    const File *file = &model->files.items[i];
    if (!file->wall_clock_ns) continue;
    *offset = (int64_t)(file->wall_clock_ns - file->sample_clock_ns);
    return require_one_run(model, call->function->name, &call->job);
  }
  return SQLITE_OK;
}

/* Leaves *integer as it is if the query, in which %w stands for the schema, gives no value. */
static int query_integer(Call *call, const char *query, const char *schema, int64_t *integer) {
  char *text;
  TRY(job_query(&call->job, &text, query, schema));
  if (text) *integer = strtoll(text, NULL, 10);
  sqlite3_free(text);
  return SQLITE_OK;
}

static int wall_offset_of_saved(Call *call, const char *schema, int64_t *offset) {
  int64_t has_files = false, runs = 0;
  TRY(query_integer(call, "SELECT 1 FROM \"%w\".sqlite_master WHERE name = '_file'", schema, &has_files));
  if (!has_files) return SQLITE_OK;
  TRY(query_integer(call, "SELECT wall_clock_ns - sample_clock_ns FROM \"%w\"._file WHERE wall_clock_ns ORDER BY id",
                    schema, offset));
  TRY(query_integer(call, "SELECT count(DISTINCT run) FROM \"%w\"._file", schema, &runs));
  if (runs <= 1 || *offset == NO_VALUE) return SQLITE_OK;
  return job_fail(&call->job, "%s needs the clock of one run, but '%s' holds unrelated runs; attach one alone",
                  call->function->name, schema);
}

static int read_offset(Call *call, const Clock *clock, const char *schema, int64_t *offset) {
  char *own_clock;
  TRY(find_profile_schema(&schema, &call->job));
  TRY(job_query(&call->job, &own_clock, "SELECT str_value FROM \"%w\".metadata WHERE name = 'clock'", schema));
  *offset = own_clock && !strcmp(own_clock, clock->name) ? 0 : NO_VALUE;
  sqlite3_free(own_clock);
  if (!*offset || clock != &realtime) return SQLITE_OK;
  Profile *profile = schema_profile(call->job.db, schema);
  return profile ? wall_offset_of_loaded(call, profile, offset) : wall_offset_of_saved(call, schema, offset);
}

typedef struct {
  char *schema; /* as the call gave it; empty if it gave none */
  int64_t offset;
} KnownOffset;

typedef ARRAY(KnownOffset) KnownOffsets;

static void known_offsets_free(void *state) {
  KnownOffsets *known = state;
  for (uint32_t i = 0; i < known->count; i++) sqlite3_free(known->items[i].schema);
  array_free(known);
  sqlite3_free(known);
}

/* A statement reads each offset once. */
static int find_offset(Call *call, const Clock *clock, int64_t *offset) {
  const char *schema;
  TRY(call_text(call, 1, "schema", "", &schema));
  KnownOffsets *known = call_statement_state(call, clock->slot, sizeof *known, known_offsets_free);
  if (!known) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < known->count; i++) {
    *offset = known->items[i].offset;
    if (!sqlite3_stricmp(known->items[i].schema, schema)) return SQLITE_OK;
  }
  TRY(read_offset(call, clock, *schema ? schema : NULL, offset));
  TRY(array_reserve(known, known->count + 1));
  char *copy = sqlite3_mprintf("%s", schema);
  if (!copy) return SQLITE_NOMEM;
  known->items[known->count++] = (KnownOffset){copy, *offset};
  return SQLITE_OK;
}

/* Sets *time to the first argument on the function's clock, or to NO_VALUE. */
static int convert(Call *call, int64_t *time) {
  int64_t ts, offset;
  *time = NO_VALUE;
  if (call_is_null(call, 0)) return SQLITE_OK;
  TRY(call_integer(call, 0, "time", &ts));
  TRY(find_offset(call, call->function->parameter, &offset));
  if (offset == NO_VALUE || !__builtin_add_overflow(ts, offset, time)) return SQLITE_OK;
  return job_fail(&call->job, "%s of %" PRId64 " does not fit in 64 bits; pass a ts of the profile",
                  call->function->name, ts);
}

static int to_clock(Call *call) {
  int64_t time;
  TRY(convert(call, &time));
  if (time != NO_VALUE) sqlite3_result_int64(call->context, time);
  return SQLITE_OK;
}

static int abs_time_str(Call *call) {
  int64_t time;
  TRY(convert(call, &time));
  int nanoseconds = (int)(time % NS_PER_SECOND);
  time_t seconds = time / NS_PER_SECOND - (nanoseconds < 0);
  struct tm utc;
  if (time == NO_VALUE || !gmtime_r(&seconds, &utc)) return SQLITE_OK;
  char text[64];
  sqlite3_snprintf(sizeof text, text, "%04d-%02d-%02dT%02d:%02d:%02d.%09d", utc.tm_year + 1900, utc.tm_mon + 1,
                   utc.tm_mday, utc.tm_hour, utc.tm_min, utc.tm_sec, (nanoseconds + NS_PER_SECOND) % NS_PER_SECOND);
  call_return_text(call, text, strlen(text));
  return SQLITE_OK;
}

static int to_timecode(Call *call) {
  int64_t time;
  if (call_is_null(call, 0)) return SQLITE_OK;
  TRY(call_integer(call, 0, "time", &time));
  long long seconds = llabs(time / NS_PER_SECOND), rest = llabs(time % NS_PER_SECOND);
  char text[64];
  sqlite3_snprintf(sizeof text, text, "%s%02lld:%02lld:%02lld %03lld %03lld %03lld", time < 0 ? "-" : "",
                   seconds / 3600, seconds / 60 % 60, seconds % 60, rest / 1000000, rest / 1000 % 1000, rest % 1000);
  call_return_text(call, text, strlen(text));
  return SQLITE_OK;
}

const SqlFunction clock_functions[] = {
    {"to_monotonic", 1, 2, DIRECT, to_clock, .parameter = &monotonic, .yields = true},
    {"to_realtime", 1, 2, DIRECT, to_clock, .parameter = &realtime, .yields = true},
    {"abs_time_str", 1, 2, DIRECT, abs_time_str, .parameter = &realtime, .yields = true},
    {"to_timecode", 1, 1, PURE, to_timecode, .yields = true},
    {0},
};
