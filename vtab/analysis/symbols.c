#include "vtab/analysis/symbols.h"

#include "vtab/binary/demangle.h"
#include "vtab/binary/resolver.h"

/* Of forked processes that each have a perf map. The limit keeps a long chain of them from taking quadratic time. */
enum { MOST_GENERATIONS = 16 };

typedef ARRAY(Keyed) AskedFrames;

typedef struct {
  Symbols *symbols;
  const Model *model;
  Resolver resolver;
  Map by_identity;
  Map by_address, twins; /* within the binary at hand */
  Buffer text;
  AskedFrames asked;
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

static int function_of_symbol(Symbolizer *symbolizer, const char *module, Symbol *symbol) {
  const Binary *binary = symbolizer->resolver.binary;
  Strings *strings = symbolizer->model->strings;
  Function function = {.module = module, .binary = NO_ID};
  TRY(strings_intern(strings, symbol->name, SIZE_MAX, &function.symbol));
  if (symbol->file) TRY(strings_intern(strings, symbol->file, SIZE_MAX, &function.file));
  if (!binary_is_jit(binary) || binary->list) {
    function.start = symbol->start;
    function.end = symbol->end;
  }
  TRY((binary_is_jit(binary) ? demangle_jit : demangle)(symbol->name, &symbolizer->text));
  const char *name = (const char *)symbolizer->text.items;
  TRY(strings_intern(strings, name, symbolizer->resolver.found_listed ? size_without_parameters(name) : SIZE_MAX,
                     &function.name));
  return resolved_intern(symbolizer, function, &symbol->function);
}

static int open_binary(Symbolizer *symbolizer, uint32_t id) {
  map_free(&symbolizer->by_address);
  map_free(&symbolizer->twins);
  return resolver_open(&symbolizer->resolver, &symbolizer->model->binaries.items[id],
                       &symbolizer->symbols->statuses[id]);
}

/* Code in a file counts to that file. Other code counts to the map that names it, so a parent shares it with its
 * children. */
static int name_by_perf_map(Symbolizer *symbolizer, uint32_t frame, Symbol *symbol) {
  const Binary *holder = frame_binary(symbolizer->model, frame);
  const char *module = (holder->kind == BINARY_FILE ? holder : symbolizer->resolver.binary)->module;
  if (symbol->function == NO_ID || symbolizer->symbols->functions.items[symbol->function].module != module)
    TRY(function_of_symbol(symbolizer, module, symbol));
  symbolizer->symbols->function_of_frame[frame] = symbol->function;
  return SQLITE_OK;
}

/* `asked` has frames by the perf map to ask. It is left with those that are still unnamed and lie in inherited memory,
 * by the map of the process that had it before. */
static int ask_perf_maps(Symbolizer *symbolizer, AskedFrames *asked, Job *job) {
  const Model *model = symbolizer->model;
  uint32_t left = 0, open = NO_ID;
  TRY(keyed_sort(asked->items, asked->count));
  for (uint32_t i = 0; i < asked->count; i++) {
    TRY(job_poll_at(job, i));
    uint32_t map = (uint32_t)asked->items[i].key, frame = asked->items[i].id;
    if (map != open) TRY(open_binary(symbolizer, open = map));
    uint64_t address = frame_address(model, frame);
    Symbol *symbol = jit_map_find(&symbolizer->resolver.jit, address);
    if (symbol) {
      TRY(name_by_perf_map(symbolizer, frame, symbol));
      continue;
    }
    uint32_t inherited = space_find(&model->spaces, model->binaries.items[map].inherited_space, address).mapping;
    if (inherited != NO_ID && model->mappings.items[inherited].has_runtime)
      asked->items[left++] = (Keyed){model->mappings.items[inherited].perf_map, frame};
  }
  asked->count = left;
  return SQLITE_OK;
}

static int resolve_by_perf_maps(Symbolizer *symbolizer, Job *job) {
  const Model *model = symbolizer->model;
  AskedFrames *asked = &symbolizer->asked;
  for (uint32_t frame = 0; frame < model->frames.count; frame++) {
    const Mapping *mapping = frame_mapping(model, frame);
    if (mapping->has_runtime) TRY(array_push(asked, (Keyed){mapping->perf_map, frame}));
  }
  for (int generation = 0; asked->count && generation < MOST_GENERATIONS; generation++)
    TRY(ask_perf_maps(symbolizer, asked, job));
  return SQLITE_OK;
}

static int resolve_frames(void *context, uint32_t binary_id, Keyed *frames, uint32_t count) {
  Symbolizer *symbolizer = context;
  const Model *model = symbolizer->model;
  const Binary *binary = &model->binaries.items[binary_id];
  Job *job = symbolizer->resolver.sources->job;
  bool is_asked = binary->kind == BINARY_JIT; /* with the other perf maps */
  if (!is_asked) TRY(open_binary(symbolizer, binary_id));
  uint32_t unresolved = NO_ID;
  for (uint32_t i = 0; i < count; i++) {
    TRY(job_poll_at(job, i));
    uint32_t frame = frames[i].id;
    if (symbolizer->symbols->function_of_frame[frame] != NO_ID) continue;
    Symbol *symbol = NULL;
    if (!is_asked)
      TRY(resolver_find(&symbolizer->resolver, frame_mapping(model, frame), model->frames.items[frame].rel_pc,
                        &symbol));
    if (symbol && symbol->function == NO_ID) TRY(function_of_symbol(symbolizer, binary->module, symbol));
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
  TRY(resolve_by_perf_maps(symbolizer, job));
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
  *symbols = (Symbols){.function_of_frame = items_new_filled(model->frames.count, sizeof(uint32_t), FILL_NO_ID),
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
  array_free(&symbolizer.asked);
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
