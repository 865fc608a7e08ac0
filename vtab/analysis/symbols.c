#include "vtab/analysis/symbols.h"

#include "vtab/binary/demangle.h"
#include "vtab/binary/resolver.h"

typedef struct {
  Symbols *symbols;
  const Model *model;
  Resolver resolver;
  Map by_identity;
  Map by_address, twins; /* within the binary at hand */
  Buffer text;
} Symbolizer;

/* `mark` tells apart functions that have the same names. */
static int function_intern(Symbolizer *symbolizer, Function function, uint64_t mark, uint32_t *id) {
  return map_intern(&symbolizer->by_identity, key_join(key_of_function_names(&function), (Key){mark}),
                    &symbolizer->symbols->functions, id, function);
}

/* Within a run, only its address tells a static function from another of the same name and file. Other runs may have
 * other builds or lack addresses, so there the first such function of one binary is the first of any other. */
static int resolved_intern(Symbolizer *symbolizer, Function function, uint32_t *id) {
  if (symbolizer->model->runs.count == 1) return function_intern(symbolizer, function, function.start, id);
  Key names = key_of_function_names(&function), place = key_join(names, (Key){function.start});
  if ((*id = map_get(&symbolizer->by_address, place)) != NO_ID) return SQLITE_OK;
  function.twin = map_get(&symbolizer->twins, names) + 1; /* NO_ID + 1 is 0 */
  TRY(map_put(&symbolizer->twins, names, function.twin));
  TRY(function_intern(symbolizer, function, function.twin, id));
  return map_put(&symbolizer->by_address, place, *id);
}

static int function_of_symbol(Symbolizer *symbolizer, const Binary *binary, Symbol *symbol) {
  Strings *strings = symbolizer->model->strings;
  Function function = {.module = binary->module, .binary = NO_ID};
  TRY(strings_intern(strings, symbol->name, SIZE_MAX, &function.symbol));
  if (symbol->file) TRY(strings_intern(strings, symbol->file, SIZE_MAX, &function.file));
  if (!binary_is_jit(binary) || binary->list) {
    function.start = symbol->start;
    function.end = symbol->end;
  }
  TRY((binary_is_jit(binary) ? demangle_jit : demangle)(symbol->name, &symbolizer->text));
  const char *name = (const char *)symbolizer->text.items;
  TRY(strings_intern(strings, name, symbolizer->resolver.list ? size_without_parameters(name) : SIZE_MAX,
                     &function.name));
  return resolved_intern(symbolizer, function, &symbol->function);
}

static int resolve_frames(void *context, uint32_t binary_id, Keyed *frames, uint32_t count) {
  Symbolizer *symbolizer = context;
  const Model *model = symbolizer->model;
  const Binary *binary = &model->binaries.items[binary_id];
  Job *job = symbolizer->resolver.sources->job;
  map_free(&symbolizer->by_address);
  map_free(&symbolizer->twins);
  TRY(resolver_open(&symbolizer->resolver, binary, &symbolizer->symbols->statuses[binary_id]));
  uint32_t unresolved = NO_ID;
  for (uint32_t i = 0; i < count; i++) {
    TRY(job_poll_at(job, i));
    uint32_t frame = frames[i].id;
    Symbol *symbol;
    TRY(resolver_find(&symbolizer->resolver, frame_mapping(model, frame), model->frames.items[frame].rel_pc, &symbol));
    if (symbol && symbol->function == NO_ID) TRY(function_of_symbol(symbolizer, binary, symbol));
    if (!symbol && unresolved == NO_ID)
      TRY(function_intern(symbolizer, (Function){.module = binary->module, .binary = NO_ID}, 0, &unresolved));
    symbolizer->symbols->function_of_frame[frame] = symbol ? symbol->function : unresolved;
  }
  return job_poll(job);
}

int frames_visit_by_binary(const Model *model, FrameVisitor *visit, void *context, Job *job) {
  Keyed *frames = items_new(model->frames.count, sizeof *frames);
  if (!frames) return SQLITE_NOMEM;
  uint32_t count = 0;
  for (uint32_t i = 0; i < model->frames.count; i++) {
    if (!frame_binary(model, i)->is_named) frames[count++] = (Keyed){frame_mapping(model, i)->binary, i};
  }
  int rc = keyed_sort(frames, count);
  for (uint32_t start = 0, size; !rc && start < count; start += size) {
    size = keyed_count_below(frames + start, count - start, frames[start].key + 1);
    progress_show(job->progress, "reading symbols", start, count);
    rc = visit(context, (uint32_t)frames[start].key, frames + start, size);
  }
  sqlite3_free(frames);
  return rc;
}

static int symbolize(Symbolizer *symbolizer, Job *job) {
  Symbols *symbols = symbolizer->symbols;
  const Model *model = symbolizer->model;
  Function nothing = {.binary = NO_ID};
  TRY(strings_format(model->strings, &nothing.module, UNKNOWN_NAME));
  TRY(function_intern(symbolizer, nothing, 0, &(uint32_t){NO_FUNCTION}));
  for (uint32_t i = 0; i < model->functions.count; i++) {
    const Function *given = &model->functions.items[i];
    TRY(function_intern(symbolizer, *given, given->twin, &symbols->function_of_given[i]));
  }
  TRY(frames_visit_by_binary(model, resolve_frames, symbolizer, job));
  for (uint32_t frame = 0; frame < model->frames.count; frame++) {
    uint32_t given = model->frames.items[frame].function;
    if (given != NO_ID) symbols->function_of_frame[frame] = symbols->function_of_given[given];
    Function *function = &symbols->functions.items[symbols->function_of_frame[frame]];
    if (function->binary == NO_ID) function->binary = frame_mapping(model, frame)->binary;
  }
  return SQLITE_OK;
}

int symbols_build(Symbols *symbols, const Model *model, SymbolSources sources, KernelLookahead *lookahead) {
  *symbols = (Symbols){.function_of_frame = items_new(model->frames.count, sizeof(uint32_t)),
                       .function_of_given = items_new(model->functions.count, sizeof(uint32_t)),
                       .statuses = items_new_filled(model->binaries.count, sizeof(BinaryStatus), 0)};
  if (!symbols->function_of_frame || !symbols->function_of_given || !symbols->statuses) return SQLITE_NOMEM;
  sources.notes = &symbols->notes;
  Symbolizer symbolizer = {symbols, model, {&sources, lookahead}};
  int rc = symbolize(&symbolizer, sources.job);
  resolver_free(&symbolizer.resolver);
  map_free(&symbolizer.by_identity);
  map_free(&symbolizer.by_address);
  map_free(&symbolizer.twins);
  array_free(&symbolizer.text);
  return rc;
}

void symbols_free(Symbols *symbols) {
  array_free(&symbols->functions);
  sqlite3_free(symbols->function_of_frame);
  sqlite3_free(symbols->function_of_given);
  sqlite3_free(symbols->statuses);
  file_notes_free(&symbols->notes);
  *symbols = (Symbols){0};
}
