/* The file may be anyone's, so every id is checked. */
#include "ext/save/saved.h"

#include <stdlib.h>

#include "vtab/base/file.h"
#include "vtab/profile/branches.h"
#include "vtab/profile/functions.h"

bool file_is_saved(const char *path) {
  enum { APPLICATION_ID_AT = 68 };
  char header[APPLICATION_ID_AT + 4];
  int fd = file_open_regular(path);
  bool is_whole = fd >= 0 && file_read_at(fd, header, sizeof header, 0) == sizeof header;
  file_close(&fd);
  return is_whole && text_starts_with(header, "SQLite format 3") && !memcmp(header + APPLICATION_ID_AT, "perf", 4);
}

/* Runs no statement, so it takes no lock on a database of the user's. */
bool schema_is_saved(sqlite3 *db, const char *schema) {
  return sqlite3_table_column_metadata(db, schema, "_step", "in_stream", NULL, NULL, NULL, NULL, NULL) == SQLITE_OK;
}

typedef struct {
  Profile *profile;
  sqlite3_stmt *row;
  int fault; /* the first in this row: SQLITE_CORRUPT or SQLITE_NOMEM */
  IdArray first_source;
  uint32_t next_sample, branch_sample;
  Buffer branches;
} Restorer;

static int64_t number(const Restorer *restorer, int column) { return sqlite3_column_int64(restorer->row, column); }
static bool is_null(const Restorer *restorer, int column) {
  return sqlite3_column_type(restorer->row, column) == SQLITE_NULL;
}

static int require(Restorer *restorer, bool condition) {
  if (!condition && !restorer->fault) restorer->fault = SQLITE_CORRUPT;
  return restorer->fault;
}

static uint32_t id_below(Restorer *restorer, int column, uint32_t limit) {
  require(restorer, !is_null(restorer, column) && (uint64_t)number(restorer, column) < limit);
  return (uint32_t)number(restorer, column);
}

static uint32_t optional_id(Restorer *restorer, int column, uint32_t limit) {
  return is_null(restorer, column) ? NO_ID : id_below(restorer, column, limit);
}

static const char *text(Restorer *restorer, int column) {
  if (is_null(restorer, column)) return NULL;
  const char *stored = (const char *)sqlite3_column_text(restorer->row, column), *pooled = NULL;
  if (!stored || strings_intern(&restorer->profile->strings, stored, SIZE_MAX, &pooled)) restorer->fault = SQLITE_NOMEM;
  return pooled;
}

static int restore_options(Restorer *restorer) {
  restorer->profile->options.inlines = number(restorer, 0);
  return SQLITE_OK;
}

static int restore_event(Restorer *restorer) {
  Profile *profile = restorer->profile;
  Event event = {.label = text(restorer, 1),
                 .name = text(restorer, 2),
                 .cgroup = text(restorer, 3),
                 .identity = text(restorer, 4),
                 .group = optional_id(restorer, 5, NO_ID)};
  Attr attr = {.sample_period = (uint64_t)number(restorer, 6),
               .sample_type = number(restorer, 7) ? SAMPLE_BRANCH_STACK : 0};
  TRY(require(restorer, number(restorer, 0) == profile->events.count && profile->events.count < MAX_EVENTS));
  TRY(array_push(&profile->recording.events, (RecordedEvent){attr}));
  TRY(array_push(&profile->counters.tracks, (Track){.event = profile->events.count}));
  return array_push(&profile->events, event);
}

static int restore_function(Restorer *restorer) {
  Function function = {text(restorer, 1), text(restorer, 2), text(restorer, 3), text(restorer, 4)};
  TRY(require(restorer, function.module && number(restorer, 0) == restorer->profile->functions.count));
  return function_add(restorer->profile, function, &(uint32_t){0});
}

/* Every frame is in the one mapping, at the offset that streams show. */
static int restore_step(Restorer *restorer) {
  Profile *profile = restorer->profile;
  SourceLine source = {.function = id_below(restorer, 2, profile->functions.count),
                       .file = text(restorer, 3),
                       .line = optional_id(restorer, 4, NO_ID)};
  bool is_outer = number(restorer, 1) && profile->frames.count;
  TRY(require(restorer, number(restorer, 0) == profile->frames.count - is_outer));
  if (is_outer) {
    array_last(&profile->source_lines)->inlined = true;
  } else {
    TRY(array_push(&restorer->first_source, profile->source_lines.count));
    TRY(array_push(&profile->frames, (Frame){(uint64_t)number(restorer, 5), .function = source.function}));
  }
  return array_push(&profile->source_lines, source);
}

static int restore_callsite(Restorer *restorer) {
  Profile *profile = restorer->profile;
  Callsite callsite = {optional_id(restorer, 1, profile->callsites.count),
                       id_below(restorer, 2, profile->frames.count)};
  TRY(require(restorer, number(restorer, 0) == profile->callsites.count));
  if (callsite.parent != NO_ID) callsite.depth = profile->callsites.items[callsite.parent].depth + 1;
  return array_push(&profile->callsites, callsite);
}

static int allocate_samples(Restorer *restorer) {
  Profile *profile = restorer->profile;
  Samples *samples = &profile->samples;
  TRY(require(restorer, !samples->event && number(restorer, 0) <= MAX_SAMPLES));
  samples->count = (uint32_t)number(restorer, 0);
  samples->event = items_new_filled(samples->count, sizeof *samples->event, 0);
  samples->callsite = items_new_filled(samples->count, sizeof *samples->callsite, FILL_NO_ID);
  profile->counters.first_reading = items_new_filled(samples->count + 1, sizeof(uint32_t), 0);
  return samples->event && samples->callsite && profile->counters.first_reading ? SQLITE_OK : SQLITE_NOMEM;
}

static int restore_sample(Restorer *restorer) {
  Profile *profile = restorer->profile;
  uint32_t id = id_below(restorer, 0, profile->samples.count), event = id_below(restorer, 1, profile->events.count);
  uint32_t callsite = optional_id(restorer, 2, profile->callsites.count);
  TRY(restorer->fault);
  profile->samples.event[id] = (uint16_t)event;
  profile->samples.callsite[id] = callsite;
  return SQLITE_OK;
}

static void start_readings_up_to(Restorer *restorer, uint32_t sample) {
  Counters *counters = &restorer->profile->counters;
  while (restorer->next_sample <= sample) counters->first_reading[restorer->next_sample++] = counters->readings.count;
}

/* Each row of perf_script becomes a reading, on a track that has its event's id. */
static int restore_shown(Restorer *restorer) {
  Profile *profile = restorer->profile;
  uint32_t sample = id_below(restorer, 0, profile->samples.count);
  Reading reading = {.track = id_below(restorer, 1, profile->events.count), .increase = number(restorer, 2)};
  TRY(restorer->fault);
  start_readings_up_to(restorer, sample);
  return array_push(&profile->counters.readings, reading);
}

static int store_branches(Restorer *restorer) {
  Samples *samples = &restorer->profile->samples;
  Bytes branches = {restorer->branches.items, restorer->branches.count};
  restorer->branches.count = 0;
  return branches.left ? payloads_put(&samples->branches, samples->count, restorer->branch_sample, branches)
                       : SQLITE_OK;
}

static int restore_branch(Restorer *restorer) {
  Profile *profile = restorer->profile;
  uint32_t sample = id_below(restorer, 0, profile->samples.count);
  Branch branch = {id_below(restorer, 1, profile->frames.count), id_below(restorer, 2, profile->frames.count),
                   (uint16_t)number(restorer, 3)};
  TRY(require(restorer, restorer->branches.count + sizeof branch <= MAX_RECORD_SIZE));
  if (sample != restorer->branch_sample) TRY(store_branches(restorer));
  restorer->branch_sample = sample;
  return buffer_append(&restorer->branches, &branch, sizeof branch);
}

/* Each query takes the schema's name at most twice. */
static const struct {
  int (*restore)(Restorer *);
  const char *query;
} parts[] = {
    {restore_options, "SELECT int_value FROM \"%w\".metadata WHERE name = 'inlines'"},
    {restore_event,
     "SELECT id, event, name, cgroup, identity, group_id, coalesce(sample_period, sample_freq), has_history "
     "FROM \"%w\".perf_event JOIN \"%w\"._event USING (id) ORDER BY id"},
    {restore_function, "SELECT id, name, module, file, symbol FROM \"%w\"._function ORDER BY id"},
    {restore_step, "SELECT frame_id, position, function_id, source_file, line, offset FROM \"%w\"._step ORDER BY 1, 2"},
    {restore_callsite, "SELECT id, parent_id, frame_id FROM \"%w\".stack_profile_callsite ORDER BY id"},
    {allocate_samples, "SELECT count(*) FROM \"%w\".perf_sample"},
    {restore_sample, "SELECT id, event_id, callsite_id FROM \"%w\".perf_sample"},
    {restore_shown, "SELECT sample_id, event_id, period FROM \"%w\"._shown ORDER BY sample_id, id"},
    {restore_branch,
     "SELECT sample_id, from_frame_id, to_frame_id, cycles FROM \"%w\"._branch ORDER BY sample_id, position"},
};

static int restore_part(Restorer *restorer, size_t part, const char *schema, Job *job) {
  TRY(job_prepare(job, &restorer->row, parts[part].query, schema, schema));
  int rc = SQLITE_OK, status = SQLITE_ROW;
  while (!rc && (status = sqlite3_step(restorer->row)) == SQLITE_ROW) rc = parts[part].restore(restorer);
  if (!rc && status != SQLITE_DONE) rc = job_adopt_error(job, status);
  sqlite3_finalize(restorer->row);
  return rc;
}

static int restore(Restorer *restorer, const char *schema, Job *job) {
  Profile *profile = restorer->profile;
  TRY(array_push(&profile->binaries, (Binary){BINARY_FILE}));
  TRY(array_push(&profile->mappings, (Mapping){0}));
  for (size_t i = 0; i < COUNT_OF(parts); i++) TRY(restore_part(restorer, i, schema, job));
  TRY(require(restorer, profile->functions.count && profile->events.count));
  start_readings_up_to(restorer, profile->samples.count);
  for (uint32_t i = 0; i < profile->events.count; i++)
    profile->events.items[i].attr = &profile->recording.events.items[i].attr;
  profile->has_readings = true;
  profile->ready = 1U << STAGE_LINES | 1U << STAGE_SYMBOLS;
  return store_branches(restorer);
}

static int check_format(const char *schema, Job *job) {
  char *version;
  TRY(job_query(job, &version, "PRAGMA \"%w\".user_version", schema));
  int rc = version && atoi(version) == SAVED_FORMAT  // NOLINT(cert-err34-c): SQLite wrote the number
               ? SQLITE_OK
               : job_fail(job, "'%s' was saved in format %s, and this perfsql reads format %d; upgrade perfsql", schema,
                          version, SAVED_FORMAT);
  sqlite3_free(version);
  return rc;
}

int saved_restore(const char *schema, Profile **profile, Job *job) {
  TRY(check_format(schema, job));
  Restorer restorer = { *profile = profile_new(schema)};
  if (!*profile) return SQLITE_NOMEM;
  int rc = restore(&restorer, schema, job);
  (*profile)->first_source = restorer.first_source.items;
  array_free(&restorer.branches);
  if (rc != SQLITE_CORRUPT) return rc;
  return job_fail(
      job, "the saved profile '%s' is damaged or was edited; save it again, and use selections to leave samples out",
      schema);
}
