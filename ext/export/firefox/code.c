#include "ext/export/firefox/code.h"

#include "ext/export/export.h"

static bool find_row(const KeyedTable *keyed, Key key, uint32_t *row) {
  return (*row = map_get(&keyed->rows, key)) != NO_ID;
}

/* Gives the key to the row that was added last. */
static int keep_row(KeyedTable *keyed, Key key, uint32_t *row) {
  return map_put(&keyed->rows, key, *row = keyed->table.length - 1);
}

int code_string(Code *code, const char *text, uint32_t *row) {
  if (find_row(&code->strings, key_of_pointer(text), row)) return SQLITE_OK;
  TRY(columns_add(&code->strings.table, code->budget, json_text(text)));
  return keep_row(&code->strings, key_of_pointer(text), row);
}

static int find_source(Code *code, const char *file, uint32_t *row) {
  if (find_row(&code->sources, key_of_pointer(file), row) || !file) return SQLITE_OK;
  uint32_t name;
  TRY(code_string(code, file, &name));
  TRY(columns_add(&code->sources.table, code->budget, json_id(name)));
  return keep_row(&code->sources, key_of_pointer(file), row);
}

static int find_resource(Code *code, const Function *function, uint32_t *row) {
  const char *module = function->module ? function->module : UNKNOWN_NAME;
  const char *path = function->file ? function->file : module;
  Key key = key_join(key_of_pointer(module), key_of_pointer(path));
  if (find_row(&code->resources, key, row)) return SQLITE_OK;
  code->scratch.count = 0;
  TRY(json_put_object(&code->scratch, JSON_MEMBERS({"name", json_text(module)}, {"path", json_text(path)},
                                                   {"debugName", json_text(module)}, {"debugPath", json_text(path)},
                                                   {"arch", json_text("")}, {"breakpadId", json_text("")},
                                                   {"codeId", json_literal("null")})));
  TRY(columns_add(&code->libraries, code->budget, json_written(&code->scratch)));
  uint32_t name;
  TRY(code_string(code, module, &name));
  TRY(columns_add(&code->resources.table, code->budget, json_id(name), json_id(code->libraries.length - 1)));
  return keep_row(&code->resources, key, row);
}

/* The format allows a function only one source file, so a function keeps the first file that it is seen with. */
static int find_function(Code *code, uint32_t id, const char *file, uint32_t *row) {
  if (find_row(&code->functions, (Key){id}, row)) return SQLITE_OK;
  const Function *function = &code->profile->stacks.functions.items[id];
  uint32_t name, resource, source;
  TRY(code_string(code, function_name(function), &name));
  TRY(find_resource(code, function, &resource));
  TRY(find_source(code, file, &source));
  TRY(array_push(&code->file_of_function, file));
  TRY(columns_add(&code->functions.table, code->budget, json_id(name), json_id(resource), json_id(source)));
  return keep_row(&code->functions, (Key){id}, row);
}

/* One function of a stack. */
typedef struct {
  uint32_t function;
  const SourceLine *source; /* or NULL */
  uint32_t inline_depth;
  Category category;
} Step;

static int find_frame(Code *code, Step step, uint32_t *row) {
  const char *file = step.source && step.function != NO_FUNCTION ? step.source->file : NULL;
  uint32_t function;
  TRY(find_function(code, step.function, file, &function));
  uint32_t line = file && file == code->file_of_function.items[function] ? step.source->line : NO_ID;
  Key key = {(uint64_t)function << 32 | line, step.inline_depth * CATEGORY_COUNT + step.category};
  if (find_row(&code->frames, key, row)) return SQLITE_OK;
  TRY(columns_add(&code->frames.table, code->budget, json_id(function), json_id(line), json_id(step.inline_depth),
                  json_id(step.category)));
  return keep_row(&code->frames, key, row);
}

/* Replaces *stack, which may be NO_ID, by the stack that has this step added as its innermost frame. */
static int descend(Code *code, Step step, uint32_t *stack) {
  uint32_t frame, prefix = *stack;
  TRY(find_frame(code, step, &frame));
  if (find_row(&code->stacks, (Key){prefix, frame}, stack)) return SQLITE_OK;
  TRY(columns_add(&code->stacks.table, code->budget, json_id(frame), json_id(prefix)));
  return keep_row(&code->stacks, (Key){prefix, frame}, stack);
}

static Category category_of(const Model *model, const StackWalk *outermost) {
  if (stack_walk_in_kernel(outermost)) return CATEGORY_KERNEL;
  /* A runtime may name code that lies in a file's mapping. */
  uint32_t named_by = stack_walk_function(outermost)->binary;
  const Binary *binary = named_by == NO_ID ? frame_binary(model, outermost->frame) : &model->binaries.items[named_by];
  return binary_is_jit(binary) ? CATEGORY_JIT : binary->kind == BINARY_NONE ? CATEGORY_OTHER : CATEGORY_USER;
}

static int descend_through_frame(Code *code, uint32_t frame, uint32_t *stack) {
  const Profile *profile = code->profile;
  StackWalk innermost = stack_walk_at(&profile->stacks, frame), walk = stack_walk_outermost(innermost);
  Category category = category_of(&profile->model, &walk);
  for (uint32_t depth = 0;; depth++) {
    TRY(descend(code, (Step){walk.function, export_source_line(&walk), depth, category}, stack));
    if (walk.line == innermost.line) return SQLITE_OK;
    stack_walk_inwards(&walk);
  }
}

int code_stack(Code *code, uint32_t callsite, uint32_t *row) {
  const Model *model = &code->profile->model;
  *row = NO_ID;
  /* The viewer would leave a sample without a stack out of its totals. */
  if (callsite == NO_ID) return descend(code, (Step){NO_FUNCTION}, row);
  if (!code->stack_of_callsite.count) TRY(chunked_extend(&code->stack_of_callsite, model->callsites.count, FILL_NO_ID));
  for (; callsite != NO_ID; callsite = model->callsites.items[callsite].parent) {
    if ((*row = *chunked_at(&code->stack_of_callsite, callsite)) != NO_ID) break;
    TRY(array_push(&code->unplaced, callsite));
  }
  while (code->unplaced.count) {
    callsite = code->unplaced.items[--code->unplaced.count];
    TRY(descend_through_frame(code, model->callsites.items[callsite].frame, row));
    *chunked_at(&code->stack_of_callsite, callsite) = *row;
  }
  return SQLITE_OK;
}

static int put_table(const Code *code, const char *name, const KeyedTable *keyed, const JsonMember *layout,
                     Buffer *out) {
  TRY(buffer_format(out, ",\n\"%s\":{", name));
  TRY(columns_put(&keyed->table, layout, out, code->budget->job));
  return json_put(out, "}");
}

int code_put(const Code *code, Buffer *out) {
  JsonValue null = json_literal("null"), no = json_literal("false"), zero = json_literal("0");
  JsonValue library_type = json_literal("1"), no_address = json_literal("-1");
  TRY(json_put(out, "\"libs\":"));
  TRY(columns_put_array(&code->libraries, out));
  TRY(json_put(out, ",\n\"shared\":{\"stringArray\":"));
  TRY(columns_put_array(&code->strings.table, out));
  TRY(put_table(code, "sources", &code->sources, JSON_MEMBERS({"filename"}, {"uuid", null}), out));
  TRY(put_table(code, "resourceTable", &code->resources,
                JSON_MEMBERS({"name"}, {"lib"}, {"host", null}, {"type", library_type}), out));
  TRY(put_table(code, "nativeSymbols", &(KeyedTable){0},
                JSON_MEMBERS({"libIndex"}, {"address"}, {"name"}, {"functionSize"}), out));
  TRY(put_table(code, "funcTable", &code->functions,
                JSON_MEMBERS({"name"}, {"resource"}, {"source"}, {"isJS", no}, {"relevantForJS", no},
                             {"lineNumber", null}, {"columnNumber", null}),
                out));
  TRY(put_table(
      code, "frameTable", &code->frames,
      JSON_MEMBERS({"func"}, {"line"}, {"inlineDepth"}, {"category"}, {"subcategory", zero}, {"address", no_address},
                   {"nativeSymbol", null}, {"innerWindowID", zero}, {"column", null}),
      out));
  TRY(put_table(code, "stackTable", &code->stacks, JSON_MEMBERS({"frame"}, {"prefix"}), out));
  return json_put(out, "}");
}

void code_free(Code *code) {
  KeyedTable *tables[] = {&code->strings,   &code->sources, &code->resources,
                          &code->functions, &code->frames,  &code->stacks};
  for (size_t i = 0; i < COUNT_OF(tables); i++) {
    columns_free(&tables[i]->table);
    map_free(&tables[i]->rows);
  }
  columns_free(&code->libraries);
  array_free(&code->file_of_function);
  chunked_free(&code->stack_of_callsite);
  array_free(&code->unplaced);
  array_free(&code->scratch);
}
