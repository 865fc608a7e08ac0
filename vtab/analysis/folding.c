#include "vtab/analysis/folding.h"

#include "vtab/analysis/clones.h"
#include "vtab/binary/elf_search.h"

typedef struct {
  Folding *folding;
  const Stacks *source;
  uint32_t *folded_id; /* for each function of the source */
  Map by_symbol, go_modules;
} Folder;

static bool is_jit(const Model *model, const Function *function) {
  if (function->binary == NO_ID) return false;
  const Binary *binary = &model->binaries.items[function->binary];
  return !binary->is_kernel && (binary_is_jit(binary) || path_is_injected(binary->module));
}

/* In Go, main.cold is a function of the package main. So in a Go program only a symbol with a source file, which marks
 * C code, can be a clone. */
static bool is_clone(const Folder *folder, const Function *function) {
  const char *symbol = function->symbol;
  return symbol && symbol[size_without_clones(folder->source->model, function, symbol)] &&
         (function->file || map_get(&folder->go_modules, key_of_pointer(function->module)) == NO_ID);
}

static int survey_modules(Folder *folder, Job *job) {
  const Stacks *source = folder->source;
  const char **jit_module = &folder->folding->jit_module, *several;
  TRY(strings_format(source->model->strings, &several, JIT_NAME));
  for (uint32_t i = 0; i < source->functions.count; i++) {
    TRY(job_poll_at(job, i));
    const Function *function = &source->functions.items[i];
    if (is_jit(source->model, function)) {
      *jit_module = !*jit_module || *jit_module == function->module ? function->module : several;
    } else if (function->name && text_starts_with(function->name, "runtime.") && !is_clone(folder, function)) {
      TRY(map_put(&folder->go_modules, key_of_pointer(function->module), i));
    }
  }
  return SQLITE_OK;
}

static Key key_of_symbol(const Function *function, const char *file) {
  return key_of_function_names(&(Function){.module = function->module, .file = file, .symbol = function->symbol});
}

static int add_by_name(Folder *folder, Function function, const char *module, uint32_t *id) {
  function = (Function){function.name, module, NULL, function.name, function.binary};
  return map_intern(&folder->by_symbol, key_of_symbol(&function, NULL), &folder->folding->stacks.functions, id,
                    function);
}

static int add_original(Folder *folder, Function function, uint32_t *id) {
  Functions *functions = &folder->folding->stacks.functions;
  if (is_jit(folder->source->model, &function)) return add_by_name(folder, function, folder->folding->jit_module, id);
  if (folder->folding->is_by_name) return add_by_name(folder, function, function.module, id);
  Key key = key_of_symbol(&function, function.file);
  *id = functions->count;
  TRY(array_push(functions, function));
  return map_get(&folder->by_symbol, key) == NO_ID ? map_put(&folder->by_symbol, key, *id) : SQLITE_OK;
}

static int drop_marks(const Model *model, const Function *function, const char **name) {
  return *name ? strings_intern(model->strings, *name, size_without_clones(model, function, *name), name) : SQLITE_OK;
}

/* A clone is static and so has a source file, even if its original is global and has none. Both keys are therefore
 * tried. */
static int add_clone(Folder *folder, Function function, uint32_t *id) {
  TRY(drop_marks(folder->source->model, &function, &function.name));
  TRY(drop_marks(folder->source->model, &function, &function.symbol));
  if (folder->folding->is_by_name) return add_by_name(folder, function, function.module, id);
  Key key = key_of_symbol(&function, function.file);
  if ((*id = map_get(&folder->by_symbol, key)) != NO_ID) return SQLITE_OK;
  if ((*id = map_get(&folder->by_symbol, key_of_symbol(&function, NULL))) != NO_ID) return SQLITE_OK;
  Functions *functions = &folder->folding->stacks.functions;
  folder->folding->is_only_clones[functions->count] = true;
  return map_intern(&folder->by_symbol, key, functions, id, function);
}

/* Clones are added last, so that their originals are already there. */
static int fold_functions(Folder *folder, Job *job) {
  const Functions *functions = &folder->source->functions;
  for (uint32_t i = 0; i < functions->count; i++) {
    TRY(job_poll_at(job, i));
    const Function *function = &functions->items[i];
    if (is_jit(folder->source->model, function) || !is_clone(folder, function))
      TRY(add_original(folder, *function, &folder->folded_id[i]));
  }
  for (uint32_t i = 0; i < functions->count; i++) {
    TRY(job_poll_at(job, i));
    if (folder->folded_id[i] == NO_ID) TRY(add_clone(folder, functions->items[i], &folder->folded_id[i]));
  }
  return SQLITE_OK;
}

static int fold_frames(Folder *folder, Job *job) {
  const Stacks *source = folder->source;
  Folding *folding = folder->folding;
  for (uint32_t frame = 0; frame < source->model->frames.count; frame++) {
    TRY(job_poll_at(job, frame));
    uint32_t id = source->symbols->function_of_frame[frame];
    const Function *function = &source->functions.items[id];
    folding->symbols.function_of_frame[frame] = folder->folded_id[id];
    folding->is_in_part[frame] = function->symbol && strstr(function->symbol, ".part.") && is_clone(folder, function);
    for (StackWalk step = stack_walk_at(source, frame); step.line != NO_ID;) {
      folding->stacks.function_of_line[step.line] = folder->folded_id[step.function];
      if (!stack_walk_next(&step)) break;
    }
  }
  return SQLITE_OK;
}

static int fold(Folder *folder, Job *job) {
  const Stacks *source = folder->source;
  Folding *folding = folder->folding;
  uint32_t frames = source->model->frames.count;
  folding->stacks = (Stacks){source->model, &folding->symbols, source->lines};
  if (!(folder->folded_id = items_new_filled(source->functions.count, sizeof(uint32_t), FILL_NO_ID)) ||
      !(folding->is_only_clones = items_new_filled(source->functions.count, sizeof(bool), 0)) ||
      !(folding->symbols.function_of_frame = items_new(frames, sizeof(uint32_t))) ||
      !(folding->is_in_part = items_new(frames, sizeof(bool))))
    return SQLITE_NOMEM;
  if (source->function_of_line &&
      !(folding->stacks.function_of_line = items_new(source->lines->list.count, sizeof(uint32_t))))
    return SQLITE_NOMEM;
  TRY(survey_modules(folder, job));
  TRY(fold_functions(folder, job));
  TRY(fold_frames(folder, job));
  return stacks_label(&folding->stacks, job);
}

int folding_build(Folding *folding, const Stacks *source, Job *job) {
  Folder folder = {folding, source};
  int rc = fold(&folder, job);
  sqlite3_free(folder.folded_id);
  map_free(&folder.by_symbol);
  map_free(&folder.go_modules);
  return rc;
}

void folding_free(Folding *folding) {
  stacks_free(&folding->stacks);
  symbols_free(&folding->symbols);
  sqlite3_free(folding->is_only_clones);
  sqlite3_free(folding->is_in_part);
}
