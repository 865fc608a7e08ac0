/* Functions, mappings, source lines, frames and callsites. */
#include "vtab/import/saved/parts.h"

/* `twins` counts the functions so far that have the same names. */
static int restore_function(Scan *row, void *twins) {
  Function function = {scan_text(row, 1),
                       scan_text(row, 2),
                       scan_text(row, 3),
                       scan_text(row, 4),
                       NO_ID,
                       .start = (uint64_t)scan_number(row, 5),
                       (uint64_t)scan_number(row, 6)};
  TRY(scan_count(row, &row->restorer->functions));
  TRY(require(row, function.module));
  Key names = key_of_function_names(&function);
  function.twin = map_get(twins, names) + 1; /* NO_ID + 1 is 0 */
  TRY(map_put(twins, names, function.twin));
  return builder_append(row->restorer->builder, functions, function);
}

static int restore_functions(Restorer *restorer) {
  Map twins = {0};
  int rc =
      scan_all(restorer,
               restorer->file->format == 1 ? "SELECT id, name, module, file, symbol, 0, 0 FROM @_function ORDER BY id"
                                           : "SELECT id, name, module, file, symbol, start, end "
                                             "FROM @_function JOIN @_function_range USING (id) ORDER BY id",
               restore_function, &twins);
  map_free(&twins);
  return rc || restorer->functions.count ? rc : SQLITE_CORRUPT;
}

/* Works out a binary's kind where the file does not store it. The kind matters only for the offsets that streams show,
 * and those are stored: JIT code has none, and for other code the path tells the kind. */
static BinaryKind kind_of(const Binary *binary, bool has_offsets) {
  if (!*binary->path) return BINARY_NONE;
  if (!has_offsets) return BINARY_JIT;
  return !binary->is_kernel ? BINARY_FILE : strcmp(binary->path, KERNEL_NAME) != 0 ? BINARY_MODULE : BINARY_KERNEL;
}

static int restore_mapping(Scan *row, void *context) {
  (void)context;
  Builder *builder = row->restorer->builder;
  Binary binary = {.is_named = true,
                   .path = scan_text(row, 1),
                   .build_id = scan_text(row, 2),
                   .module = scan_text(row, 6),
                   .is_kernel = scan_number(row, 7)};
  Mapping mapping = {(uint64_t)scan_number(row, 3),  (uint64_t)scan_number(row, 4), (uint64_t)scan_number(row, 5),
                     builder->model->binaries.count, (uint32_t)scan_number(row, 9), (uint64_t)scan_number(row, 10),
                     (uint64_t)scan_number(row, 11)};
  TRY(scan_count(row, &row->restorer->mappings));
  TRY(require(row, binary.path && binary.module));
  binary.printable_path = binary.path;
  binary.kind = kind_of(&binary, scan_number(row, 8));
  TRY(builder_append(builder, binaries, binary));
  return builder_append(builder, mappings, mapping);
}

#define MAPPINGS_WITH(columns, join)                                                                       \
  "SELECT m.id, name, nullif(build_id, ''), start, end, exact_offset, coalesce(module, name), is_kernel, " \
  "has_offsets, " columns " FROM @stack_profile_mapping m " join                                           \
  " LEFT JOIN ("                                                                                           \
  "  SELECT mapping, module, is_kernel, max(offset != 0) AS has_offsets"                                   \
  "  FROM @stack_profile_frame f JOIN @_step ON frame_id = f.id AND position = 0 GROUP BY mapping"         \
  ") ON mapping = m.id ORDER BY 1"

/* A set is the lines of one frame. They follow one another, and all but the last are inlined. */
static int restore_line(Scan *row, void *context) {
  bool *is_within_set = context;
  Restorer *restorer = row->restorer;
  const SourceLines *lines = &restorer->builder->model->lines;
  TRY(scan_count(row, &restorer->lines));
  SourceLine line = {.set = scan_id(row, 1, restorer->lines),
                     .name = scan_text(row, 2),
                     .file = scan_text(row, 3),
                     .line = scan_optional_id(row, 4, (IdSpan){0, NO_ID}),
                     .inlined = scan_number(row, 5)};
  TRY(require(row, line.set == (*is_within_set ? array_last(lines)->set : lines->count)));
  *is_within_set = line.inlined;
  TRY(builder_append(restorer->builder, function_of_line, restorer->functions.first));
  return builder_append(restorer->builder, lines, line);
}

/* A step is a function that a frame shows in stacks. Without inlines, a frame has one step. With them, it has a step
 * for each of its lines, and the last is the frame's own function. */
static int restore_frame(Scan *row, void *context) {
  Scan *steps = context;
  Restorer *restorer = row->restorer;
  const Model *model = restorer->builder->model;
  Frame frame = {(uint64_t)scan_number(row, 1), scan_id(row, 2, restorer->mappings), NO_ID,
                 scan_optional_id(row, 3, restorer->lines)};
  TRY(scan_count(row, &restorer->frames));
  uint32_t line = restorer->file->has_inlines ? frame.first_line : NO_ID;
  for (bool has_more = true; has_more; line++) {
    TRY(require(row, scan_is_at(steps, row->number)));
    frame.function = scan_id(steps, 1, restorer->functions);
    TRY(scan_next(steps));
    if (line != NO_ID) builder_name_line(restorer->builder, line, frame.function);
    has_more = line != NO_ID && model->lines.items[line].inlined;
  }
  return builder_append(restorer->builder, frames, frame);
}

static int restore_frames(Restorer *restorer) {
  Scan steps;
  int rc = scan_open(&steps, restorer, "SELECT frame_id, function_id FROM @_step ORDER BY frame_id, position");
  if (!rc) {
    rc = scan_all(restorer, "SELECT id, rel_pc, mapping, symbol_set_id FROM @stack_profile_frame ORDER BY id",
                  restore_frame, &steps);
  }
  if (!rc) rc = require(&steps, !steps.has_row);
  scan_close(&steps);
  return rc;
}

static int restore_callsite(Scan *row, void *context) {
  (void)context;
  Restorer *restorer = row->restorer;
  Callsite callsite = {scan_optional_id(row, 1, restorer->callsites), scan_id(row, 2, restorer->frames)};
  TRY(scan_count(row, &restorer->callsites));
  if (callsite.parent != NO_ID) callsite.depth = restorer->builder->model->callsites.items[callsite.parent].depth + 1;
  return builder_append(restorer->builder, callsites, callsite);
}

int code_restore(Restorer *restorer) {
  const Model *model = restorer->builder->model;
  restorer->functions.first = model->functions.count;
  restorer->mappings.first = model->mappings.count;
  restorer->lines.first = model->lines.count;
  restorer->frames.first = model->frames.count;
  restorer->callsites.first = model->callsites.count;
  TRY(restore_functions(restorer));
  TRY(scan_all(restorer,
               restorer->file->format == 1 ? MAPPINGS_WITH("0, 0, 0", "")
                                           : MAPPINGS_WITH("protection, device, inode", "JOIN @_mapping USING (id)"),
               restore_mapping, NULL));
  bool is_within_set = false;
  TRY(scan_all(
      restorer,
      "SELECT id, symbol_set_id, name, source_file, line_number, inlined FROM @stack_profile_symbol ORDER BY id",
      restore_line, &is_within_set));
  TRY(is_within_set ? SQLITE_CORRUPT : restore_frames(restorer));
  return scan_all(restorer, "SELECT id, parent_id, frame_id FROM @stack_profile_callsite ORDER BY id", restore_callsite,
                  NULL);
}
