#include "vtab/analysis/stacks.h"

#include "vtab/base/file.h"

void step_clean(char *text, size_t size) {
  for (size_t i = 0; i < size; i++) {
    if (text[i] == ';') text[i] = ':';
    if (text[i] == '\r' || text[i] == '\n') text[i] = ' ';
  }
}

static int step_intern(Strings *strings, const char *text, const char **step) {
  *step = text;
  if (!strpbrk(text, ";\r\n")) return SQLITE_OK;
  char *copy = sqlite3_mprintf("%s", text);
  if (copy) step_clean(copy, strlen(copy));
  int rc = copy ? strings_intern(strings, copy, SIZE_MAX, step) : SQLITE_NOMEM;
  sqlite3_free(copy);
  return rc;
}

static int label_functions(Stacks *stacks, Map *by_name, Job *job) {
  Strings *strings = stacks->model->strings;
  if (!(stacks->labels = items_new(stacks->functions.count, sizeof *stacks->labels))) return SQLITE_NOMEM;
  for (uint32_t id = 0; id < stacks->functions.count; id++) {
    TRY(job_poll_at(job, id));
    const Function *function = &stacks->functions.items[id];
    const char *text = function->name ? function->name : function->module;
    if (!function->name && *text != '[') TRY(strings_format(strings, &text, "[%s]", function->module));
    TRY(step_intern(strings, text, &text));
    Key key = key_of_function_names(&(Function){function->name, function->module});
    stacks->labels[id] = (FunctionLabel){text, (uint32_t)strlen(text), MIN(map_get(by_name, key), id)};
    TRY(map_put(by_name, key, stacks->labels[id].namesake));
  }
  return SQLITE_OK;
}

int stacks_label(Stacks *stacks, Job *job) {
  Map by_name = {0};
  int rc = label_functions(stacks, &by_name, job);
  map_free(&by_name);
  return rc;
}

static Key key_of_symbol(const char *module, const char *symbol, const char *file) {
  const char *unit = file ? path_base_name(file) : "";
  uint64_t identity[] = {(uintptr_t)module, (uintptr_t)symbol, hash_of_bytes(unit, strlen(unit))};
  return key_of_bytes(identity, sizeof identity);
}

/* An inlined copy counts as the same function as the out-of-line code, if that was sampled too. */
static int function_of_inlined(Stacks *stacks, Map *by_symbol, const char *module, uint32_t line) {
  const SourceLine *source = &stacks->lines->list.items[line];
  uint32_t *function = &stacks->function_of_line[line];
  if ((*function = map_get(by_symbol, key_of_symbol(module, source->symbol, source->unit))) != NO_ID) return SQLITE_OK;
  /* A header's function is static in every unit that includes it, and is still one function. */
  bool is_in_unit = source->unit && source->file && !strcmp(source->unit, path_base_name(source->file));
  const char *file = is_in_unit ? source->unit : NULL;
  return map_intern(by_symbol, key_of_symbol(module, source->symbol, file), &stacks->functions, function,
                    (Function){source->name, module, file, source->symbol, NO_ID});
}

static int link_lines(Stacks *stacks, Map *by_symbol, Job *job) {
  const Model *model = stacks->model;
  const Lines *lines = stacks->lines;
  if (!(stacks->function_of_line = items_new(lines->list.count, sizeof(uint32_t)))) return SQLITE_NOMEM;
  for (uint32_t line = 0; line < model->lines.count; line++)
    stacks->function_of_line[line] = stacks->symbols->function_of_given[model->function_of_line.items[line]];
  for (uint32_t id = 0; id < stacks->functions.count; id++) {
    const Function *function = &stacks->functions.items[id];
    TRY(map_put(by_symbol, key_of_symbol(function->module, function->symbol, function->file), id));
    /* An inlined copy without a linker's name is looked up by its plain name. */
    if (function->file) TRY(map_put(by_symbol, key_of_symbol(function->module, function->name, function->file), id));
  }
  for (uint32_t frame = 0; frame < model->frames.count; frame++) {
    TRY(job_poll_at(job, frame));
    uint32_t line = lines->first_of_frame[frame];
    if (line == NO_ID || line < model->lines.count) continue;
    for (; lines->list.items[line].inlined; line++)
      TRY(function_of_inlined(stacks, by_symbol, frame_binary(model, frame)->module, line));
    stacks->function_of_line[line] = stacks->symbols->function_of_frame[frame];
  }
  return SQLITE_OK;
}

int stacks_build(Stacks *stacks, const Model *model, const Symbols *symbols, const Lines *lines, Job *job) {
  *stacks = (Stacks){model, symbols, lines};
  TRY(array_reserve(&stacks->functions, symbols->functions.count));
  for (uint32_t i = 0; i < symbols->functions.count; i++)
    TRY(array_push(&stacks->functions, symbols->functions.items[i]));
  Map by_symbol = {0};
  int rc = model->has_inlines ? link_lines(stacks, &by_symbol, job) : SQLITE_OK;
  map_free(&by_symbol);
  return rc ? rc : stacks_label(stacks, job);
}

void stacks_free(Stacks *stacks) {
  array_free(&stacks->functions);
  sqlite3_free(stacks->labels);
  sqlite3_free(stacks->function_of_line);
  *stacks = (Stacks){0};
}
