/* Samples. The tables that add to them are in the same order, and are read alongside. */
#include "vtab/base/utf8.h"
#include "vtab/binary/unwind/unwind_error.h"
#include "vtab/import/saved/format.h"
#include "vtab/import/saved/parts.h"
#include "vtab/import/saved/readings.h"
#include "vtab/model/branches.h"

enum { TS = 1, UTID, CPU, MODE, CALLSITE, UNWIND_ERROR, EVENT, HAS_IP, FILE_ID, FIRST_FIELD };

/* The sampler that an event's last sample had, which its next sample nearly always has too. */
typedef struct {
  FieldSet fields;
  bool has_ip, is_known;
  uint16_t id;
} RecentSampler;

typedef struct {
  Restorer *restorer;
  FieldSet stored; /* the fields that have a column */
  Scan shown, branches, namespaces, spaces;
  bool has_readings;
  ReadingScan readings;
  Rises rises;
  Buffer scratch;
  RecentSampler *samplers; /* by the model's event */
  uint32_t *contexts;      /* each thread's last context, and then that of the samples without a thread */
  int64_t last_ts;
  uint32_t last_file;
} SampleScan;

static CpuMode mode_named(const char *name) {
  CpuMode mode = MODE_KERNEL;
  while (name && mode < MODE_COUNT && (*name != *cpu_mode_names[mode] || strcmp(name, cpu_mode_names[mode]) != 0))
    mode++;
  return name && mode < MODE_COUNT ? mode : MODE_UNKNOWN;
}

static int restore_unwind_error(const Scan *row, uint32_t sample) {
  const char *name = scan_chars(row, UNWIND_ERROR);
  for (int error = UNWOUND + 1; name && error < UNWIND_ERROR_COUNT; error++) {
    if (!strcmp(name, unwind_errors[error].name))
      return builder_set_unwind_error(row->restorer->builder, sample, error);
  }
  return SQLITE_OK;
}

static uint8_t branch_type_named(const char *name) {
  uint8_t type = 1;
  while (name && branch_type_name(type) && strcmp(name, branch_type_name(type)) != 0) type++;
  return name && branch_type_name(type) ? type : 0;
}

static int restore_branches(SampleScan *scan, uint32_t number) {
  Restorer *restorer = scan->restorer;
  Scan *row = &scan->branches;
  for (scan->scratch.count = 0; scan_is_at(row, number);) {
    Branch branch = {scan_id(row, 1, restorer->frames), scan_id(row, 2, restorer->frames),
                     (uint16_t)scan_number(row, 3), (int8_t)scan_number_or(row, 4, -1),
                     branch_type_named(scan_chars(row, 5))};
    TRY(buffer_append(&scan->scratch, &branch, sizeof branch));
    TRY(scan_next(row));
  }
  return builder_set_branches(restorer->builder, restorer->samples.first + number, &scan->scratch);
}

static int find_spaces(Scan *row, uint32_t number, const Context *before, Context *now) {
  bool is_new = scan_is_at(row, number);
  if (!is_new && !before) return SQLITE_OK;
  now->user_space = is_new ? scan_space(row, 1) : before->user_space;
  now->jit_space = is_new ? scan_space(row, 2) : before->jit_space;
  now->kernel_space = is_new ? scan_space(row, 3) : before->kernel_space;
  return is_new ? scan_next(row) : SQLITE_OK;
}

/* The thread's name is stored only with the rows of perf_script, so a sample without such a row keeps the previous
 * name. */
static int find_context(SampleScan *scan, uint32_t number, Context now, uint32_t *id) {
  Restorer *restorer = scan->restorer;
  const Model *model = restorer->builder->model;
  uint32_t *last = &scan->contexts[now.utid == NO_ID ? restorer->threads.count : now.utid - restorer->threads.first];
  const Context *before = *last == NO_ID ? NULL : chunked_at(&model->contexts, *last);
  now.comm = before ? before->comm : NULL;
  if (scan_is_at(&scan->shown, number)) {
    const char *comm = scan_chars(&scan->shown, 2);
    if (!comm || !now.comm || strcmp(comm, now.comm) != 0) now.comm = scan_text(&scan->shown, 2);
  }
  now.cgroup_namespace = before ? before->cgroup_namespace : NULL;
  if (scan_is_at(&scan->namespaces, number)) {
    now.cgroup_namespace = scan_text(&scan->namespaces, 1);
    TRY(scan_next(&scan->namespaces));
  }
  TRY(find_spaces(&scan->spaces, number, before, &now));
  if (!before || !contexts_share_spaces(before, &now) || before->comm != now.comm ||
      before->cgroup_namespace != now.cgroup_namespace || before->file != now.file) {
    *last = model->contexts.count;
    TRY(builder_append_chunked(restorer->builder, contexts, now));
  }
  *id = *last;
  return SQLITE_OK;
}

static int restore_shown(SampleScan *scan, uint32_t number) {
  Restorer *restorer = scan->restorer;
  Scan *row = &scan->shown;
  for (scan->rises.count = 0; scan_is_at(row, number);) {
    uint32_t event = scan_event(row, 1);
    if (scan->has_readings) TRY(array_push(&scan->rises, (Rise){event, (uint64_t)scan_number(row, 4)}));
    const char *fields = scan_chars(row, 3);
    if (fields) {
      scan->scratch.count = 0;
      TRY(utf8_append(&scan->scratch, fields, strlen(fields)));
      TRY(builder_set_payload(restorer->builder, restorer->samples.first + number, scan->scratch.items,
                              scan->scratch.count));
    }
    TRY(scan_next(row));
  }
  return SQLITE_OK;
}

static int restore_fields(SampleScan *scan, const Scan *row, uint32_t sample, Sampler sampler, uint16_t *id) {
  Builder *builder = scan->restorer->builder;
  uint64_t values[FIELD_COUNT];
  int column = FIRST_FIELD;
  for (FieldSet left = scan->stored; left; column++) {
    SampleField field = field_set_take(&left);
    sqlite3_value *value = scan_value(row, column);
    if (sqlite3_value_type(value) == SQLITE_NULL) continue;
    sampler.fields |= 1U << field;
    values[field] = value_bits(value);
  }
  RecentSampler *recent = &scan->samplers[sampler.event];
  if (!recent->is_known || recent->fields != sampler.fields || recent->has_ip != sampler.has_ip) {
    *recent = (RecentSampler){sampler.fields, sampler.has_ip, true};
    TRY(builder_find_sampler(builder, sampler, &recent->id));
  }
  *id = recent->id;
  while (sampler.fields) {
    SampleField field = field_set_take(&sampler.fields);
    builder_set_field(builder, sample, field, values[field]);
  }
  return SQLITE_OK;
}

static int restore_sample(Scan *row, void *context) {
  SampleScan *scan = context;
  Restorer *restorer = scan->restorer;
  Builder *builder = restorer->builder;
  uint32_t number = row->number, sample = restorer->samples.first + number, context_id;
  int64_t ts = scan_number_or(row, TS, NO_VALUE);
  uint32_t callsite = scan_optional_id(row, CALLSITE, restorer->callsites);
  Context now = {scan_optional_id(row, UTID, restorer->threads),
                 scan_id(row, FILE_ID, (IdSpan){restorer->file->first_file, restorer->file->file_count})};
  Sampler sampler = {scan_event(row, EVENT), .has_ip = scan_number(row, HAS_IP)};
  uint16_t sampler_id;
  TRY(require(row, scan_number(row, 0) == number && number < restorer->samples.count));
  TRY(require(row, builder->model->files.items[now.file].run != NO_ID && (callsite != NO_ID || !sampler.has_ip)));
  TRY(require(row, (ts >= 0 || ts == NO_VALUE) &&
                       (ts > scan->last_ts || (ts == scan->last_ts && now.file >= scan->last_file))));
  scan->last_ts = ts;
  scan->last_file = now.file;
  TRY(find_context(scan, number, now, &context_id));
  TRY(restore_fields(scan, row, sample, sampler, &sampler_id));
  builder_set_moment(builder, sample, ts, context_id);
  builder_set_source(builder, sample, sampler_id, (uint32_t)scan_number_or(row, CPU, NO_CPU),
                     mode_named(scan_chars(row, MODE)));
  builder_set_callsite(builder, sample, callsite);
  TRY(restore_unwind_error(row, sample));
  TRY(restore_shown(scan, number));
  if (scan->branches.has_row) TRY(restore_branches(scan, number));
  return scan->has_readings ? readings_restore(&scan->readings, number, sampler.event, &scan->rises) : SQLITE_OK;
}

/* In format 2, recorded fields that perf_sample lacks are columns of the table _sample, which exists only if there are
 * any. */
static char *sample_query(SampleScan *scan) {
  const SavedFile *file = scan->restorer->file;
  sqlite3_str *query = sqlite3_str_new(NULL);
  sqlite3_str_appendf(query, "SELECT id, ts, utid, cpu, cpu_mode, callsite_id, unwind_error, event_id, ip NOT NULL, %s",
                      file->file_count > 1 ? "file_id" : "0");
  bool has_more = saved_file_has(file, "_sample", "id");
  for (int field = 0; field < FIELD_COUNT; field++) {
    const char *name = sample_fields[field].name;
    if (!schema_has_column(file->db, file->schema, "perf_sample", name) &&
        !(has_more && schema_has_column(file->db, file->schema, "_sample", name)))
      continue;
    scan->stored |= 1U << field;
    sqlite3_str_appendf(query, ", %s", name);
  }
  sqlite3_str_appendf(query, " FROM @perf_sample %s ORDER BY id", has_more ? "CROSS JOIN @_sample USING (id)" : "");
  return sqlite3_str_finish(query);
}

static int read_samples(SampleScan *scan, const char *query) {
  Restorer *restorer = scan->restorer;
  Scan samples = {0};
  TRY(scan_open(&scan->shown, restorer,
                scan->has_readings
                    ? "SELECT sample_id, event_id, comm, fields, period FROM @_shown ORDER BY sample_id, id"
                    : "SELECT sample_id, event_id, comm, fields FROM @_shown ORDER BY sample_id, id"));
  TRY(scan_open(&scan->branches, restorer,
                "SELECT sample_id, from_frame_id, to_frame_id, cycles, mispredicted, type FROM @_branch "
                "ORDER BY sample_id, position"));
  if (saved_file_has(restorer->file, "_namespace", "sample_id"))
    TRY(scan_open(&scan->namespaces, restorer, "SELECT sample_id, cgroup_namespace FROM @_namespace ORDER BY 1"));
  if (restorer->spaces.count)
    TRY(scan_open(&scan->spaces, restorer, "SELECT sample_id, user, jit, kernel FROM @_sample_space ORDER BY 1"));
  if (scan->has_readings) TRY(readings_open(&scan->readings, restorer));
  int rc = scan_open(&samples, restorer, query);
  while (!rc && samples.has_row && !(rc = restore_sample(&samples, scan))) rc = scan_next(&samples);
  scan_close(&samples);
  bool has_rows_left = scan->shown.has_row || scan->branches.has_row || scan->namespaces.has_row ||
                       scan->spaces.has_row || scan->readings.values.has_row || scan->readings.slices.has_row;
  return rc ? rc : require(&samples, samples.number == restorer->samples.count && !has_rows_left);
}

int samples_restore(Restorer *restorer, const char *path) {
  const Model *model = restorer->builder->model;
  int64_t count;
  TRY(scan_one(restorer, "SELECT count(*) FROM @perf_sample", &count));
  TRY(builder_add_samples(restorer->builder, (uint64_t)count, path, &restorer->samples.first));
  restorer->samples.count = (uint32_t)count;
  SampleScan scan = {restorer, .samplers = items_new_filled(model->events.count, sizeof(RecentSampler), 0),
                     .contexts = items_new_filled(restorer->threads.count + 1, sizeof(uint32_t), FILL_NO_ID),
                     .last_ts = NO_VALUE};
  for (uint32_t i = 0; i < restorer->file->events.count; i++)
    scan.has_readings |= model->events.items[restorer->file->events.items[i]].is_read;
  char *query = sample_query(&scan);
  int rc = query && scan.samplers && scan.contexts ? read_samples(&scan, query) : SQLITE_NOMEM;
  sqlite3_free(query);
  scan_close(&scan.shown);
  scan_close(&scan.branches);
  scan_close(&scan.namespaces);
  scan_close(&scan.spaces);
  readings_close(&scan.readings);
  array_free(&scan.rises);
  array_free(&scan.scratch);
  sqlite3_free(scan.samplers);
  sqlite3_free(scan.contexts);
  return rc;
}
