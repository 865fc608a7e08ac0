#include "vtab/base/file.h"
#include "vtab/model/builder/builder.h"

static BinaryKind kind_of(const NamedModule *named, const char *module) {
  if (named->kind == CODE_JIT) return BINARY_JIT;
  if (!named->path) return BINARY_NONE;
  if (named->kind == CODE_USER) return BINARY_FILE;
  return strcmp(module, KERNEL_NAME) != 0 ? BINARY_MODULE : BINARY_KERNEL;
}

static const char *module_of(const NamedModule *named) {
  if (named->module) return named->module;
  if (named->path) return path_base_name(named->path);
  return named->kind == CODE_KERNEL ? KERNEL_NAME : named->kind == CODE_JIT ? JIT_NAME : UNKNOWN_NAME;
}

int builder_find_named_mapping(Builder *builder, NamedModule named, uint32_t *mapping) {
  Model *model = builder->model;
  if (named.path && !*named.path) named.path = NULL;
  uint64_t identity[] = {
      (uintptr_t)named.path, (uintptr_t)named.module, (uintptr_t)named.build_id, named.kind, named.start, named.end,
      named.offset};
  Key key = key_of_bytes(identity, sizeof identity);
  if ((*mapping = map_get(&builder->mappings, key)) != NO_ID) return SQLITE_OK;
  Binary binary = {.is_kernel = named.kind == CODE_KERNEL, .is_named = true, .build_id = named.build_id};
  TRY(strings_intern(model->strings, named.path ? named.path : "", SIZE_MAX, &binary.path));
  TRY(strings_intern(model->strings, module_of(&named), SIZE_MAX, &binary.module));
  binary.printable_path = binary.path;
  binary.kind = kind_of(&named, binary.module);
  TRY(array_push(&model->binaries, binary));
  return map_intern(&builder->mappings, key, &model->mappings, mapping,
                    (Mapping){named.start, named.end, named.offset, model->binaries.count - 1});
}

static const char *symbol_of(const NamedFunction *named) { return named->symbol ? named->symbol : named->name; }

static int find_function(Builder *builder, const char *module, const NamedFunction *named, uint32_t *id) {
  Function function = {named->name, module, NULL, symbol_of(named), NO_ID};
  return map_intern(&builder->functions, key_of_function_names(&function), &builder->model->functions, id, function);
}

static int add_lines(Builder *builder, const char *module, const NamedFunction *functions, uint32_t count) {
  Model *model = builder->model;
  uint32_t set = model->lines.count;
  for (uint32_t i = 0, function; i < count; i++) {
    const NamedFunction *named = &functions[i];
    TRY(find_function(builder, module, named, &function));
    TRY(array_push(&model->function_of_line, function));
    TRY(array_push(&model->lines, (SourceLine){named->name, symbol_of(named), .file = named->file,
                                               named->line ? named->line : NO_ID, set, i + 1 < count}));
  }
  return SQLITE_OK;
}

int builder_find_named_frame(Builder *builder, uint32_t mapping_id, uint64_t address, const NamedFunction *functions,
                             uint32_t count, uint32_t *frame) {
  Model *model = builder->model;
  Key key = {address, mapping_id};
  for (uint32_t i = 0; i < count; i++) {
    const NamedFunction *named = &functions[i];
    uintptr_t names[] = {(uintptr_t)named->name, (uintptr_t)named->symbol, (uintptr_t)named->file, named->line};
    key = key_join(key, key_of_bytes(names, sizeof names));
  }
  if ((*frame = map_get(&builder->frames, key)) != NO_ID) return SQLITE_OK;
  const Mapping *mapping = &model->mappings.items[mapping_id];
  const char *module = model->binaries.items[mapping->binary].module;
  Frame row = {address - mapping->start + mapping->offset, mapping_id, NO_ID, NO_ID};
  TRY(find_function(builder, module, count ? &functions[count - 1] : &(NamedFunction){0}, &row.function));
  if (count > 1 || (count && functions->file)) {
    row.first_line = model->lines.count;
    TRY(add_lines(builder, module, functions, count));
  }
  return map_intern(&builder->frames, key, &model->frames, frame, row);
}
