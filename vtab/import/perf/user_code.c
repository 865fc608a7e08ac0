#include "vtab/import/perf/user_code.h"

void user_code_enter(UserCode *code, const Context *context) {
  if (context->user_space != code->context.user_space || context->jit_space != code->context.jit_space)
    code->found_count = 0;
  code->context = *context;
}

static Region find_region(UserCode *code, uint64_t address) {
  for (uint32_t i = 0; i < MIN(code->found_count, COUNT_OF(code->recent)); i++) {
    if (address >= code->recent[i].first && address <= code->recent[i].last) return code->recent[i];
  }
  Region region = model_find(code->model, &code->context, MODE_USER, address);
  return code->recent[code->found_count++ % COUNT_OF(code->recent)] = region;
}

void user_code_locate(void *user_code, uint64_t address, CodePlace *place) {
  static const Mapping unmapped = {.binary = NO_ID};
  static const Binary nothing = {BINARY_NONE};
  UserCode *code = user_code;
  Region region = find_region(code, address);
  if (region.mapping == NO_ID) {
    *place = code_place((Region){address, address, NO_ID}, &unmapped, &nothing);
  } else {
    const Mapping *mapping = &code->model->mappings.items[region.mapping];
    *place = code_place(region, mapping, &code->model->binaries.items[mapping->binary]);
  }
}

int code_view_update(Model *view, const Model *model) {
  Model before = *view;
  *view = *model;
  view->mappings = before.mappings;
  view->binaries = before.binaries;
  for (uint32_t i = view->mappings.count; i < model->mappings.count; i++)
    TRY(array_push(&view->mappings, model->mappings.items[i]));
  for (uint32_t i = view->binaries.count; i < model->binaries.count; i++)
    TRY(array_push(&view->binaries, model->binaries.items[i]));
  return SQLITE_OK;
}

void code_view_free(Model *view) {
  array_free(&view->mappings);
  array_free(&view->binaries);
}
