/* Address spaces, and the binaries that their mappings are of. */
#include "vtab/import/saved/parts.h"

typedef struct {
  ARRAY(const Host *) hosts;
  IdSpan binaries;
} Origins;

uint32_t scan_space(const Scan *row, int column) {
  const IdArray *spaces = &row->restorer->spaces;
  uint32_t id = scan_id(row, column, (IdSpan){0, spaces->count});
  return id == NO_ID ? EMPTY_SPACE : spaces->items[id];
}

static int restore_region(Scan *row, void *context) {
  (void)context;
  Restorer *restorer = row->restorer;
  Spaces *spaces = &restorer->builder->model->spaces;
  uint32_t mapping = scan_optional_id(row, 4, restorer->mappings);
  if (scan_number(row, 0) == restorer->spaces.count) {
    uint32_t base = scan_space(row, 1);
    spaces_freeze(spaces);
    TRY(array_push(&restorer->spaces, base));
  }
  TRY(require(row, restorer->spaces.count > 1 && scan_number(row, 0) == restorer->spaces.count - 1));
  return space_map(spaces, array_last(&restorer->spaces), (uint64_t)scan_number(row, 2), (uint64_t)scan_number(row, 3),
                   mapping);
}

static const char *scan_path(const Scan *row, int column) {
  const char *stored = scan_chars(row, column), *pooled = NULL;
  if (stored && strings_intern_path(row->restorer->builder->model->strings, stored, SIZE_MAX, &pooled))
    row->restorer->fault = SQLITE_NOMEM;
  return pooled;
}

static bool is_build_id(const char *text) {
  size_t size = text ? strspn(text, "0123456789abcdef") : 0;
  return !text || (size >= 2 && !text[size]);
}

static int restore_host(Scan *row, void *context) {
  Origins *origins = context;
  Host host = {scan_text(row, 1),
               scan_text(row, 2),
               scan_text(row, 3),
               scan_path(row, 4),
               (uint64_t)scan_number(row, 5),
               (uint64_t)scan_number(row, 6),
               scan_path(row, 7)};
  const Host *kept;
  TRY(require(row, scan_number(row, 0) == origins->hosts.count && is_build_id(host.kernel_build_id) &&
                       (host.reference_name || !host.reference_address)));
  TRY(builder_keep_host(row->restorer->builder, host, &kept));
  return array_push(&origins->hosts, kept);
}

static int restore_binary(Scan *row, void *context) {
  Origins *origins = context;
  uint32_t host = scan_optional_id(row, 7, (IdSpan){0, origins->hosts.count});
  Binary binary = {(BinaryKind)scan_id(row, 1, (IdSpan){0, BINARY_FUNCTION + 1}),
                   scan_number(row, 2),
                   .is_named = true,
                   .path = scan_path(row, 3),
                   .printable_path = scan_text(row, 3),
                   .module = scan_text(row, 4),
                   .symbol = scan_path(row, 5),
                   .build_id = scan_text(row, 6),
                   .host = host == NO_ID ? NULL : origins->hosts.items[host],
                   .recorded_at = scan_number(row, 8),
                   .doubt = (FileDoubt)scan_id(row, 9, (IdSpan){0, DOUBT_SHARED_PATH + 1}),
                   .found_path = scan_path(row, 10),
                   .inherited_space = scan_space(row, 11)};
  TRY(scan_count(row, &origins->binaries));
  TRY(require(row, binary.path && binary.module && (!binary.host || is_build_id(binary.build_id))));
  return builder_append(row->restorer->builder, binaries, binary);
}

static int restore_mapped_binary(Scan *row, void *context) {
  const Origins *origins = context;
  uint32_t mapping = scan_id(row, 0, row->restorer->mappings), binary = scan_id(row, 1, origins->binaries),
           perf_map = scan_optional_id(row, 2, origins->binaries);
  TRY(row->restorer->fault);
  builder_set_binary(row->restorer->builder, mapping, binary, perf_map);
  return SQLITE_OK;
}

static int restore_kernel_image(Scan *row, void *context) {
  (void)context;
  Restorer *restorer = row->restorer;
  uint32_t run = scan_id(row, 0, restorer->runs), mapping = scan_optional_id(row, 1, restorer->mappings);
  TRY(restorer->fault);
  builder_set_kernel_image(restorer->builder, run, mapping);
  return SQLITE_OK;
}

static int restore_origins(Restorer *restorer, Origins *origins) {
  TRY(scan_all(restorer,
               "SELECT id, name, release, kernel_build_id, reference_name, reference_address, text_end, kallsyms "
               "FROM @_host ORDER BY id",
               restore_host, origins));
  TRY(scan_all(restorer,
               "SELECT id, kind, is_kernel, path, module, symbol, build_id, host, recorded_at, doubt, found_path, "
               "inherited_space FROM @_binary ORDER BY id",
               restore_binary, origins));
  TRY(scan_all(restorer, "SELECT id, binary, perf_map FROM @_mapped_binary", restore_mapped_binary, origins));
  return scan_all(restorer, "SELECT run, mapping FROM @_kernel_image", restore_kernel_image, NULL);
}

int spaces_restore(Restorer *restorer) {
  if (!saved_file_has(restorer->file, "_space", "id")) return SQLITE_OK;
  TRY(array_push(&restorer->spaces, EMPTY_SPACE));
  TRY(scan_all(restorer, "SELECT id, base, start, end, mapping FROM @_space ORDER BY id, start", restore_region, NULL));
  spaces_freeze(&restorer->builder->model->spaces);
  Origins origins = {.binaries = {restorer->builder->model->binaries.count}};
  int rc = restore_origins(restorer, &origins);
  array_free(&origins.hosts);
  return rc;
}
