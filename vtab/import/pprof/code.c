#include "vtab/import/pprof/code.h"

#include "vtab/binary/demangle.h"

/* What each of these costs in pprof_spend. */
enum { LINE_COST = 64, STEP_COST = 2, CALLSITE_COST = 32 };

#define LOWEST_KERNEL_ADDRESS UINT64_C(0xff00000000000000)

static Builder *builder_of(const PprofCode *code) { return code->file->import->builder; }

static int intern(const PprofCode *code, const char *text, size_t size, const char **out) {
  return strings_intern(builder_of(code)->model->strings, text, size, out);
}

int pprof_code_open(PprofCode *code) {
  const PprofFile *file = code->file;
  code->mappings = items_new_filled(file->mappings.places.count, sizeof *code->mappings, FILL_NO_ID);
  code->functions = items_new_filled(file->functions.places.count, sizeof *code->functions, 0);
  code->locations = items_new_filled(file->locations.places.count, sizeof *code->locations, 0);
  return code->mappings && code->functions && code->locations ? pruning_open(&code->pruning, code->file) : SQLITE_NOMEM;
}

void pprof_code_free(PprofCode *code) {
  pruning_free(&code->pruning);
  sqlite3_free(code->mappings);
  sqlite3_free(code->functions);
  sqlite3_free(code->locations);
  array_free(&code->frames);
  array_free(&code->lines);
  array_free(&code->stack);
  array_free(&code->name);
}

/* Decides from a mapping's path and address whether its code is the kernel's or a JIT's. */
static int place_module(const PprofCode *code, NamedModule *named) {
  const char *path = named->path ? named->path : "";
  if (text_starts_with(path, KERNEL_NAME)) { /* perf_to_profile keeps perf's suffix, such as _text */
    named->kind = CODE_KERNEL;
    return intern(code, KERNEL_NAME, SIZE_MAX, &named->module);
  }
  if (named->start >= LOWEST_KERNEL_ADDRESS && *path && strcmp(path, "[vsyscall]") != 0) named->kind = CODE_KERNEL;
  if (!strcmp(path, JIT_NAME)) named->kind = CODE_JIT;
  return SQLITE_OK;
}

/* As in pprof, an id that is not in the table of mappings means no mapping. */
static int find_mapping(PprofCode *code, uint64_t id, uint32_t *mapping) {
  PprofFile *file = code->file;
  uint32_t row = pprof_find(&file->mappings, id);
  if (row == NO_ID) return builder_find_named_mapping(builder_of(code), (NamedModule){0}, mapping);
  if (code->mappings[row] == NO_ID) {
    uint64_t values[MAPPING_FIELDS];
    if (!wire_read_numbers(pprof_row(file, file->mappings.places.items[row]), values, MAPPING_FIELDS))
      return pprof_fail_as_damaged(file, "a mapping is malformed");
    NamedModule named = {.start = values[MAPPING_START], values[MAPPING_END], values[MAPPING_OFFSET]};
    TRY(pprof_text(file, values[MAPPING_FILE], &named.path));
    TRY(pprof_text(file, values[MAPPING_BUILD_ID], &named.build_id));
    TRY(pprof_spend(file, named.path ? strlen(named.path) : 0));
    TRY(place_module(code, &named));
    TRY(builder_find_named_mapping(builder_of(code), named, &code->mappings[row]));
  }
  *mapping = code->mappings[row];
  return SQLITE_OK;
}

/* Demangles the function's name. Only a mangled name goes to `demangle`, which would cut other names at an @. */
static int settle_name(PprofCode *code, NamedFunction *named) {
  if (!named->name) named->name = named->symbol;
  if (!named->name) return SQLITE_OK;
  TRY(pprof_spend(code->file, strlen(named->name)));
  if (!strcmp(named->name, UNKNOWN_NAME)) {
    named->name = named->symbol = NULL;
    return SQLITE_OK;
  }
  const char *mangled = named->name + text_starts_with(named->name, "__Z"); /* macOS adds an underscore */
  TRY(demangle_in_full(mangled, &code->name));
  bool has_version = text_starts_with(mangled, "_Z") && strchr(mangled, '@') && !strchr(mangled, ' ');
  if (!code->name.count && !has_version) return SQLITE_OK;
  TRY(pprof_spend(code->file, code->name.count));
  TRY(demangle(mangled, &code->name));
  if (!named->symbol) named->symbol = named->name;
  return intern(code, (const char *)code->name.items, SIZE_MAX, &named->name);
}

static int read_function(PprofCode *code, uint32_t row) {
  PprofFile *file = code->file;
  PprofFunction *function = &code->functions[row];
  uint64_t values[FUNCTION_FIELDS];
  if (!wire_read_numbers(pprof_row(file, file->functions.places.items[row]), values, FUNCTION_FIELDS))
    return pprof_fail_as_damaged(file, "a function is malformed");
  TRY(pprof_text(file, values[FUNCTION_NAME], &function->named.name));
  TRY(pprof_text(file, values[FUNCTION_SYMBOL], &function->named.symbol));
  TRY(pprof_text(file, values[FUNCTION_FILE], &function->named.file));
  TRY(settle_name(code, &function->named));
  function->is_read = true;
  if (!function->named.name || !code->pruning.drop) return SQLITE_OK;
  TRY(job_poll(file->import->job));
  return pruning_drops(&code->pruning, function->named.name, &function->is_dropped, file->import->job);
}

static int add_line(PprofCode *code, const WireField *line, bool *is_dropped) {
  PprofFile *file = code->file;
  uint64_t values[LINE_FIELDS];
  if (line->type != WIRE_BYTES || !wire_read_numbers(line->bytes, values, LINE_FIELDS))
    return pprof_fail_as_damaged(file, "a line is malformed");
  TRY(pprof_spend(file, LINE_COST));
  PprofFunction function = {0};
  if (values[LINE_FUNCTION]) {
    uint32_t row = pprof_find(&file->functions, values[LINE_FUNCTION]);
    if (row == NO_ID) return pprof_fail_as_damaged(file, "a function is missing");
    if (!code->functions[row].is_read) TRY(read_function(code, row));
    function = code->functions[row];
  }
  *is_dropped = function.is_dropped;
  function.named.line = values[LINE_NUMBER] <= INT32_MAX ? (uint32_t)values[LINE_NUMBER] : 0;
  return array_push(&code->lines, function.named);
}

/* Restores the module of a function that perf_pprof wrote. Its input is folded stacks, so the name is all that it has:
 * _[k] marks the kernel, and [module] stands for unresolved code. */
static int read_step_text(PprofCode *code, NamedFunction *function, uint32_t *mapping) {
  static const char *const bracketed_modules[] = {UNKNOWN_NAME, KERNEL_NAME, JIT_NAME, "[vdso]", NULL};
  NamedModule named = {0};
  size_t size = strlen(function->name);
  TRY(pprof_spend(code->file, size));
  if (size > strlen(KERNEL_MARK) && text_ends_with(function->name, KERNEL_MARK)) {
    named.kind = CODE_KERNEL;
    TRY(intern(code, function->name, size -= strlen(KERNEL_MARK), &function->name));
  }
  const char *name = function->name;
  if (size > 2 && name[0] == '[' && strchr(name, ']') == name + size - 1) {
    size_t bracket = named.kind != CODE_KERNEL && !text_is_one_of(name, bracketed_modules);
    TRY(intern(code, name + bracket, size - 2 * bracket, &named.module));
    if (!strcmp(name, KERNEL_NAME)) named.kind = CODE_KERNEL;
    function->name = NULL;
  }
  return builder_find_named_mapping(builder_of(code), named, mapping);
}

/* Whether the location is as perf_pprof writes them: one bare name, with no address, in a mapping without a path. */
static bool is_step_text(const PprofCode *code, const uint64_t *location, uint32_t mapping) {
  const Model *model = builder_of(code)->model;
  const NamedFunction *function = code->lines.items;
  return code->lines.count == 1 && function->name && !function->symbol && !function->file &&
         location[LOCATION_MAPPING] && !location[LOCATION_ADDRESS] &&
         !*model->binaries.items[model->mappings.items[mapping].binary].path;
}

/* pprof always shows inlined functions. Without inlines=1 a frame shows only its outermost function, so each function
 * then gets a frame of its own. */
static int add_frames(PprofCode *code, uint32_t mapping, uint64_t address, const NamedFunction *lines, uint32_t count) {
  uint32_t frame;
  if (count <= 1 || code->file->import->options->inlines) {
    TRY(builder_find_named_frame(builder_of(code), mapping, address, lines, count, &frame));
    return array_push(&code->frames, frame);
  }
  while (count--) {
    TRY(builder_find_named_frame(builder_of(code), mapping, address, &lines[count], 1, &frame));
    TRY(array_push(&code->frames, frame));
  }
  return SQLITE_OK;
}

static int read_location(PprofCode *code, uint32_t row) {
  PprofFile *file = code->file;
  Bytes message = pprof_row(file, file->locations.places.items[row]);
  uint64_t values[LOCATION_LINE];
  if (!wire_read_numbers(message, values, LOCATION_LINE)) return pprof_fail_as_damaged(file, "a location is malformed");
  uint32_t dropped = 0, mapping; /* `dropped` counts the lines up to the outermost that is dropped */
  code->lines.count = 0;
  for (WireField field; wire_next(&message, &field);) {
    bool is_dropped = false;
    if (field.number == LOCATION_LINE) TRY(add_line(code, &field, &is_dropped));
    if (is_dropped) dropped = code->lines.count;
  }
  TRY(find_mapping(code, values[LOCATION_MAPPING], &mapping));
  if (is_step_text(code, values, mapping)) TRY(read_step_text(code, code->lines.items, &mapping));
  PprofLocation *location = &code->locations[row];
  location->cut = !dropped ? CUT_NOTHING : dropped < code->lines.count ? CUT_INLINED : CUT_WHOLE;
  const NamedFunction *lines = location->cut == CUT_INLINED ? code->lines.items + dropped : code->lines.items;
  uint32_t count = code->lines.count - (location->cut == CUT_INLINED ? dropped : 0);
  location->steps = MAX(count, 1);
  location->first = code->frames.count;
  TRY(add_frames(code, mapping, values[LOCATION_ADDRESS], lines, count));
  location->count = code->frames.count - location->first;
  return SQLITE_OK;
}

static int read_stack(PprofCode *code, Bytes sample) {
  PprofFile *file = code->file;
  WireList ids = {sample, SAMPLE_LOCATION};
  code->stack.count = 0;
  for (uint64_t id; wire_list_next(&ids, &id);) {
    uint32_t row = pprof_find(&file->locations, id);
    if (row == NO_ID) return pprof_fail_as_damaged(file, "a location is missing");
    if (!code->locations[row].steps) TRY(read_location(code, row));
    TRY(pprof_spend(file, (uint64_t)STEP_COST * code->locations[row].steps));
    TRY(array_push(&code->stack, row));
  }
  return ids.message.failed ? pprof_fail_as_damaged(file, "a sample is malformed") : SQLITE_OK;
}

/* As in pprof, drop_frames applies only below the first location that it leaves whole, so that no stack becomes
 * empty. */
int pprof_code_find_callsite(PprofCode *code, Bytes sample, uint32_t *callsite) {
  Builder *builder = builder_of(code);
  TRY(read_stack(code, sample));
  *callsite = NO_ID;
  bool may_cut = false;
  for (uint32_t i = code->stack.count; i-- > 0;) {
    const PprofLocation *location = &code->locations[code->stack.items[i]];
    if (may_cut && location->cut == CUT_WHOLE) break;
    uint32_t known = builder->model->callsites.count;
    for (uint32_t at = location->first; at < location->first + location->count; at++)
      TRY(builder_find_callsite(builder, code->frames.items[at], callsite));
    TRY(pprof_spend(code->file, (uint64_t)CALLSITE_COST * (builder->model->callsites.count - known)));
    if (may_cut && location->cut == CUT_INLINED) break;
    may_cut |= location->cut == CUT_NOTHING;
  }
  return SQLITE_OK;
}
