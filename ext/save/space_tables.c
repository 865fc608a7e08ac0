#include "ext/save/space_tables.h"

#include "vtab/tables/getters.h"

enum { USER_LAYER, JIT_LAYER, KERNEL_LAYER, LAYER_COUNT };

typedef struct SpaceRow {
  uint32_t id, base;
  uint64_t start, end;
  uint32_t mapping;
} SpaceRow;

typedef struct SampleSpaceRow {
  uint32_t sample;
  uint32_t spaces[LAYER_COUNT];
} SampleSpaceRow;

typedef struct BinaryRow {
  Binary binary;
  uint32_t kind, doubt, host, inherited_space;
} BinaryRow;

typedef struct {
  SavedSpaces *saved;
  SpaceRow row;
} Difference;

static uint32_t saved_id(const SavedSpaces *saved, uint32_t space) {
  return space == EMPTY_SPACE ? EMPTY_SPACE : map_get(&saved->saved_by_space, (Key){space});
}

static int add_region(void *context, Region region) {
  Difference *difference = context;
  SpaceRow row = {difference->row.id, difference->row.base, region.first, region.last + (region.last < UINT64_MAX),
                  region.mapping};
  return array_push(&difference->saved->spaces, row);
}

/* Saves an address space as its differences from `base`, which is already saved and is likely to be similar. */
static int save_space(SavedSpaces *saved, uint32_t space, uint32_t base, uint32_t *id) {
  if ((*id = saved_id(saved, space)) != NO_ID) return SQLITE_OK;
  Difference difference = {saved, {saved->space_count + 1, saved_id(saved, base)}};
  uint32_t rows_before = saved->spaces.count;
  TRY(space_compare(&saved->model->spaces, base, space, add_region, &difference));
  *id = saved->spaces.count > rows_before ? ++saved->space_count : difference.row.base;
  return map_put(&saved->saved_by_space, (Key){space}, *id);
}

/* The address spaces that a thread or a process last had. */
typedef struct {
  uint32_t spaces[LAYER_COUNT];
} Layers;

static int save_change(SavedSpaces *saved, uint32_t sample, Layers now, Layers *of_processes, Layers *latest) {
  const Model *model = saved->model;
  uint32_t utid = sample_context(model, sample)->utid, upid = utid == NO_ID ? NO_ID : model->threads.items[utid].upid;
  uint32_t parent = upid == NO_ID ? NO_ID : model->processes.items[upid].parent_upid;
  Layers base = upid == NO_ID ? (Layers){0} : of_processes[upid];
  if (parent != NO_ID && base.spaces[USER_LAYER] == EMPTY_SPACE) base = of_processes[parent];
  base.spaces[KERNEL_LAYER] = latest->spaces[KERNEL_LAYER];
  SampleSpaceRow row = {sample};
  for (int i = 0; i < LAYER_COUNT; i++) TRY(save_space(saved, now.spaces[i], base.spaces[i], &row.spaces[i]));
  *latest = now;
  if (upid != NO_ID) of_processes[upid] = now;
  return array_push(&saved->samples, row);
}

static int save_samples(SavedSpaces *saved, Layers *of_threads, Layers *of_processes, Job *job) {
  const Model *model = saved->model;
  Layers latest = {0};
  for (uint32_t sample = 0; sample < model->samples.count; sample++) {
    TRY(job_poll_at(job, sample));
    const Context *context = sample_context(model, sample);
    Layers now = {{context->user_space, context->jit_space, context->kernel_space}};
    Layers *before = &of_threads[MIN(context->utid, model->threads.count)];
    if (!memcmp(before, &now, sizeof now)) continue;
    *before = now;
    TRY(save_change(saved, sample, now, of_processes, &latest));
  }
  return SQLITE_OK;
}

static int save_binaries(SavedSpaces *saved, Job *job) {
  uint32_t base = EMPTY_SPACE;
  for (uint32_t i = 0; i < saved->model->binaries.count; i++) {
    TRY(job_poll_at(job, i));
    const Binary *binary = &saved->model->binaries.items[i];
    BinaryRow row = {*binary, binary->kind, binary->doubt, NO_ID};
    if (binary->host)
      TRY(map_intern(&saved->saved_by_host, key_of_pointer(binary->host), &saved->hosts, &row.host, *binary->host));
    TRY(save_space(saved, binary->inherited_space, base, &row.inherited_space));
    if (binary->inherited_space != EMPTY_SPACE) base = binary->inherited_space;
    TRY(array_push(&saved->binaries, row));
  }
  return SQLITE_OK;
}

int saved_spaces_build(SavedSpaces *saved, const Model *model, Job *job) {
  saved->model = model;
  Layers *of_threads = items_new_filled(model->threads.count + 1, sizeof(Layers), 0);
  Layers *of_processes = items_new_filled(model->processes.count, sizeof(Layers), 0);
  int rc = of_threads && of_processes ? save_samples(saved, of_threads, of_processes, job) : SQLITE_NOMEM;
  sqlite3_free(of_threads);
  sqlite3_free(of_processes);
  return rc ? rc : save_binaries(saved, job);
}

void saved_spaces_free(SavedSpaces *saved) {
  array_free(&saved->spaces);
  array_free(&saved->samples);
  array_free(&saved->binaries);
  array_free(&saved->hosts);
  map_free(&saved->saved_by_space);
  map_free(&saved->saved_by_host);
}

static const SavedSpaces *saved_of(const Rows *rows) { return rows->host; }
static int open_spaces(Rows *rows) { return rows_use_array(rows, &saved_of(rows)->spaces); }
static int open_samples(Rows *rows) { return rows_use_array(rows, &saved_of(rows)->samples); }
static int open_binaries(Rows *rows) { return rows_use_array(rows, &saved_of(rows)->binaries); }
static int open_hosts(Rows *rows) { return rows_use_array(rows, &saved_of(rows)->hosts); }
static int open_mappings(Rows *rows) { return rows_use_array(rows, &rows_model(rows)->mappings); }
static int open_runs(Rows *rows) { return rows_use_array(rows, &rows_model(rows)->runs); }

/* A path need not be UTF-8. */
static Cell get_path(const At *at) {
  Cell path = get_field_text(at);
  return path.kind == CELL_NULL ? path : (Cell){CELL_BLOB, (uint32_t)strlen(path.text), .text = path.text};
}

static Cell get_perf_map(const At *at) {
  const Mapping *mapping = at_item(at);
  return cell_id(mapping->has_runtime ? mapping->perf_map : NO_ID);
}

static const Column space_columns[] = {
    {"id", "INTEGER", FIELD(SpaceRow, id)},           {"base", "INTEGER", FIELD(SpaceRow, base)},
    {"start", "INTEGER", FIELD(SpaceRow, start)},     {"end", "INTEGER", FIELD(SpaceRow, end)},
    {"mapping", "INTEGER", FIELD(SpaceRow, mapping)}, {0},
};

static const Column sample_columns[] = {
    {"sample_id", "INTEGER", FIELD(SampleSpaceRow, sample)},
    {"user", "INTEGER", FIELD(SampleSpaceRow, spaces[USER_LAYER])},
    {"jit", "INTEGER", FIELD(SampleSpaceRow, spaces[JIT_LAYER])},
    {"kernel", "INTEGER", FIELD(SampleSpaceRow, spaces[KERNEL_LAYER])},
    {0},
};

static const Column binary_columns[] = {
    {"id", "INTEGER", get_row_id},
    {"kind", "INTEGER", FIELD(BinaryRow, kind)},
    {"is_kernel", "INTEGER", FIELD(BinaryRow, binary.is_kernel)},
    {"path", "BLOB", get_path, offsetof(BinaryRow, binary.path)},
    {"module", "TEXT", FIELD(BinaryRow, binary.module)},
    {"symbol", "BLOB", get_path, offsetof(BinaryRow, binary.symbol)},
    {"build_id", "TEXT", FIELD(BinaryRow, binary.build_id)},
    {"host", "INTEGER", FIELD(BinaryRow, host)},
    {"recorded_at", "INTEGER", FIELD(BinaryRow, binary.recorded_at)},
    {"doubt", "INTEGER", FIELD(BinaryRow, doubt)},
    {"found_path", "BLOB", get_path, offsetof(BinaryRow, binary.found_path)},
    {"inherited_space", "INTEGER", FIELD(BinaryRow, inherited_space)},
    {0},
};

static const Column host_columns[] = {
    {"id", "INTEGER", get_row_id},
    {"name", "TEXT", FIELD(Host, name)},
    {"release", "TEXT", FIELD(Host, release)},
    {"kernel_build_id", "TEXT", FIELD(Host, kernel_build_id)},
    {"reference_name", "BLOB", get_path, offsetof(Host, reference_name)},
    {"reference_address", "INTEGER", FIELD(Host, reference_address)},
    {"text_end", "INTEGER", FIELD(Host, text_end)},
    {"kallsyms", "BLOB", get_path, offsetof(Host, kallsyms)},
    {0},
};

static const Column mapping_columns[] = {
    {"id", "INTEGER", get_row_id},
    {"binary", "INTEGER", FIELD(Mapping, binary)},
    {"perf_map", "INTEGER", get_perf_map},
    {0},
};

static const Column run_columns[] = {
    {"run", "INTEGER", get_row_id},
    {"mapping", "INTEGER", FIELD(Run, kernel_image)},
    {0},
};

const Table *const space_tables[] = {
    &(const Table){"space", space_columns, .open = open_spaces},
    &(const Table){"sample_space", sample_columns, .open = open_samples},
    &(const Table){"binary", binary_columns, .open = open_binaries},
    &(const Table){"host", host_columns, .open = open_hosts},
    &(const Table){"mapped_binary", mapping_columns, .open = open_mappings},
    &(const Table){"kernel_image", run_columns, .open = open_runs},
    NULL,
};
