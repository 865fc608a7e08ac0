#include "vtab/analysis/symbol_search.h"

#include "vtab/binary/demangle.h"
#include "vtab/binary/resolver.h"

/* What one thread works with. */
typedef struct {
  const Model *model;
  SymbolSources sources;
  Resolver resolver;
  Functions *found;
  Buffer text;
} Reader;

typedef struct {
  SymbolSearch *search;
  const Model *model;
  SymbolSources sources;
  KernelLookahead *lookahead;
  bool skips_names;     /* give frames only their modules */
  bool *is_in_perf_map; /* for each frame; NULL if no perf map was asked */
  uint32_t first_visit; /* the visit of the current round's first chore */
  Reader readers[MAX_THREADS];
} Searcher;

static int add_function(Reader *reader, const char *module, Symbol *symbol) {
  const Binary *binary = reader->resolver.binary;
  Strings *strings = reader->sources.strings;
  Function function = {.module = module, .binary = NO_ID};
  TRY(strings_intern(strings, symbol->name, SIZE_MAX, &function.symbol));
  if (symbol->file) TRY(strings_intern(strings, symbol->file, SIZE_MAX, &function.file));
  /* JIT code gets no address, so that all its compilations are one function. */
  if (!binary_is_jit(binary) || binary->list) {
    function.start = symbol->start;
    function.end = symbol->end;
  }
  TRY((binary_is_jit(binary) ? demangle_jit : demangle)(symbol->name, &reader->text));
  const char *name = (const char *)reader->text.items;
  TRY(strings_intern(strings, name, reader->resolver.found_listed ? size_without_parameters(name) : SIZE_MAX,
                     &function.name));
  symbol->function = reader->found->count;
  return array_push(reader->found, function);
}

static Reader *begin_visit(Searcher *searcher, Visit *visit, const Chore *chore) {
  Reader *reader = &searcher->readers[chore->thread];
  reader->model = searcher->model;
  reader->sources = visit_sources(&searcher->sources, visit, chore);
  reader->resolver.sources = &reader->sources;
  reader->resolver.lookahead = searcher->lookahead;
  reader->found = &searcher->search->found[chore->thread];
  return reader;
}

static int open_binary(const Searcher *searcher, Reader *reader, uint32_t id) {
  return resolver_open(&reader->resolver, &searcher->model->binaries.items[id], &searcher->search->statuses[id]);
}

/* The module is the mapped file, if there is one. Otherwise it is the perf map that names the code, so that a parent
 * and its children share the function. */
static int name_by_perf_map(Reader *reader, Keyed *frame) {
  Symbol *symbol = jit_map_find(&reader->resolver.jit, frame_address(reader->model, frame->id));
  const Binary *holder = frame_binary(reader->model, frame->id);
  const char *module = (holder->kind == BINARY_FILE ? holder : reader->resolver.binary)->module;
  if (symbol && (symbol->function == NO_ID || reader->found->items[symbol->function].module != module))
    TRY(add_function(reader, module, symbol));
  frame->key = symbol ? symbol->function : NO_ID;
  return SQLITE_OK;
}

static int visit_perf_map(void *context, const Chore *chore) {
  Searcher *searcher = context;
  Visits *visits = &searcher->search->visits;
  Visit *visit = &visits->list.items[searcher->first_visit + chore->number];
  Reader *reader = begin_visit(searcher, visit, chore);
  TRY(open_binary(searcher, reader, visit->binary));
  for (uint32_t i = 0; i < visit->count; i++) {
    TRY(job_poll_at(chore->job, i));
    TRY(name_by_perf_map(reader, &visits->frames.items[visit->first + i]));
  }
  return SQLITE_OK;
}

/* Queues each unnamed frame in inherited memory for the perf map of the process from which that memory came. */
static int pass_to_parent(Searcher *searcher, const Visit *visit) {
  const Model *model = searcher->model;
  Visits *visits = &searcher->search->visits;
  uint32_t space = model->binaries.items[visit->binary].inherited_space;
  for (uint32_t i = 0; i < visit->count; i++) {
    TRY(job_poll_at(searcher->sources.job, i));
    Keyed frame = visits->frames.items[visit->first + i];
    if ((searcher->is_in_perf_map[frame.id] = frame.key != NO_ID)) continue;
    uint32_t inherited = space_find(&model->spaces, space, frame_address(model, frame.id)).mapping;
    if (inherited != NO_ID && model->mappings.items[inherited].has_runtime)
      TRY(array_push(&visits->frames, (Keyed){model->mappings.items[inherited].perf_map, frame.id}));
  }
  return SQLITE_OK;
}

static int ask_perf_maps(Searcher *searcher) {
  const Model *model = searcher->model;
  Visits *visits = &searcher->search->visits;
  for (uint32_t frame = 0; frame < model->frames.count; frame++) {
    const Mapping *mapping = frame_mapping(model, frame);
    if (mapping->has_runtime && !frame_binary(model, frame)->is_named)
      TRY(array_push(&visits->frames, (Keyed){mapping->perf_map, frame}));
  }
  if (!visits->frames.count) return SQLITE_OK;
  if (!(searcher->is_in_perf_map = items_new_filled(model->frames.count, sizeof(bool), 0))) return SQLITE_NOMEM;
  for (int generation = 0; generation < MOST_PERF_MAP_GENERATIONS; generation++) {
    uint32_t first = searcher->first_visit = visits->list.count, asked = visits->frames.count;
    TRY(visits_group(visits));
    TRY(sources_run_chores(&searcher->sources, (Chores){searcher, visits->list.count - first, .work = visit_perf_map}));
    for (uint32_t i = first; i < visits->list.count; i++) TRY(pass_to_parent(searcher, &visits->list.items[i]));
    if (generation == MOST_PERF_MAP_GENERATIONS - 1) visits->frames.count = asked;
    if (visits->frames.count == asked) break;
  }
  return SQLITE_OK;
}

static int visit_binary(Searcher *searcher, Visit *visit, const Chore *chore) {
  const Model *model = searcher->model;
  const Binary *binary = &model->binaries.items[visit->binary];
  Reader *reader = begin_visit(searcher, visit, chore);
  bool is_read = binary->kind != BINARY_JIT && !searcher->skips_names; /* perf maps were asked before */
  if (is_read) TRY(open_binary(searcher, reader, visit->binary));
  uint32_t unresolved = NO_ID;
  for (uint32_t i = 0; i < visit->count; i++) {
    TRY(job_poll_at(chore->job, i));
    Keyed *frame = &searcher->search->visits.frames.items[visit->first + i];
    if (searcher->is_in_perf_map && searcher->is_in_perf_map[frame->id]) {
      frame->key = NO_ID;
      continue;
    }
    Symbol *symbol = NULL;
    if (is_read) {
      TRY(resolver_find(&reader->resolver, frame_mapping(model, frame->id), model->frames.items[frame->id].rel_pc,
                        &symbol));
    }
    if (symbol && symbol->function == NO_ID) TRY(add_function(reader, binary->module, symbol));
    if (!symbol && unresolved == NO_ID) {
      unresolved = reader->found->count;
      TRY(array_push(reader->found, (Function){.module = binary->module, .binary = NO_ID}));
    }
    frame->key = symbol ? symbol->function : unresolved;
  }
  return job_poll(chore->job);
}

/* The kernel and its modules are one chore, since one list has the symbols of all. */
static int visit_kernel(void *context, const Chore *chore) {
  Searcher *searcher = context;
  SymbolSearch *search = searcher->search;
  for (uint32_t i = 0; i < search->kernel_visits.count; i++)
    TRY(visit_binary(searcher, &search->visits.list.items[search->kernel_visits.items[i]], chore));
  return SQLITE_OK;
}

/* The kernel goes first, since it takes longest. */
static int visit_next(void *context, const Chore *chore) {
  Searcher *searcher = context;
  Visits *visits = &searcher->search->visits;
  if (!chore->number) return searcher->search->is_kernel_put_off ? SQLITE_OK : visit_kernel(searcher, chore);
  Visit *visit = &visits->list.items[searcher->first_visit + chore->number - 1];
  progress_show(chore->job->progress, "reading symbols", visit->first, visits->frames.count);
  bool is_kernel = resolver_uses_kallsyms(&searcher->sources, &searcher->model->binaries.items[visit->binary]);
  return is_kernel ? SQLITE_OK : visit_binary(searcher, visit, chore);
}

static int list_kernel_visits(Searcher *searcher, bool may_put_off) {
  SymbolSearch *search = searcher->search;
  const Host *checked = NULL;
  for (uint32_t i = searcher->first_visit; i < search->visits.list.count; i++) {
    const Binary *binary = &searcher->model->binaries.items[search->visits.list.items[i].binary];
    if (!resolver_uses_kallsyms(&searcher->sources, binary)) continue;
    TRY(array_push(&search->kernel_visits, i));
    if (may_put_off && !search->is_kernel_put_off && binary->host != checked)
      TRY(kallsyms_are_live(&searcher->sources, checked = binary->host, &search->is_kernel_put_off));
  }
  return SQLITE_OK;
}

static int search_all(Searcher *searcher, bool may_put_off_kernel) {
  Visits *visits = &searcher->search->visits;
  TRY(ask_perf_maps(searcher));
  searcher->first_visit = visits->list.count;
  TRY(visits_add_binaries(visits, searcher->model));
  TRY(list_kernel_visits(searcher, may_put_off_kernel));
  uint32_t count = visits->list.count - searcher->first_visit;
  TRY(sources_run_chores(&searcher->sources,
                         (Chores){searcher, count + 1, .work = visit_next, .most_threads = MAX(count, 1)}));
  searcher->skips_names = true;
  return searcher->search->is_kernel_put_off ? visit_kernel(searcher, &(Chore){.job = searcher->sources.job})
                                             : SQLITE_OK;
}

static int searcher_end(Searcher *searcher, int rc) {
  for (int i = 0; i < MAX_THREADS; i++) {
    resolver_free(&searcher->readers[i].resolver);
    array_free(&searcher->readers[i].text);
  }
  sqlite3_free(searcher->is_in_perf_map);
  return rc;
}

int symbol_search_run(SymbolSearch *search, const Model *model, SymbolSources sources, KernelLookahead *lookahead,
                      bool may_put_off_kernel) {
  *search = (SymbolSearch){.statuses = items_new_filled(model->binaries.count, sizeof(BinaryStatus), 0)};
  if (!search->statuses) return SQLITE_NOMEM;
  Searcher searcher = {search, model, sources, lookahead};
  return searcher_end(&searcher, search_all(&searcher, may_put_off_kernel));
}

int symbol_search_finish(SymbolSearch *search, const Model *model, SymbolSources sources) {
  if (!search->is_kernel_put_off) return SQLITE_OK;
  for (uint32_t i = 0; i < search->kernel_visits.count; i++) { /* clear what an earlier, failed attempt left */
    Visit *visit = &search->visits.list.items[search->kernel_visits.items[i]];
    file_notes_free(&visit->notes);
    search->statuses[visit->binary] = (BinaryStatus){0};
  }
  Searcher searcher = {search, model, sources};
  return searcher_end(&searcher, visit_kernel(&searcher, &(Chore){.job = sources.job}));
}

void symbol_search_free(SymbolSearch *search) {
  visits_free(&search->visits);
  for (int i = 0; i < MAX_THREADS; i++) array_free(&search->found[i]);
  array_free(&search->kernel_visits);
  sqlite3_free(search->statuses);
  *search = (SymbolSearch){0};
}
