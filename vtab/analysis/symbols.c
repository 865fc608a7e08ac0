#include "vtab/analysis/symbols.h"

typedef struct {
  Symbols *symbols;
  const Model *model;
  const SymbolSearch *search;
  uint32_t *id_of_found[MAX_THREADS];
  Map by_identity;
  Map by_address, twins; /* within the current binary */
} Symbolizer;

/* `mark` tells apart functions that have the same names. */
static int function_intern(Symbolizer *symbolizer, Function function, uint64_t mark, uint32_t *id) {
  return map_intern(&symbolizer->by_identity, key_join(key_of_function_names(&function), (Key){mark}),
                    &symbolizer->symbols->functions, id, function);
}

/* Two static functions may have the same name and file. Within one run, their addresses tell them apart. Several runs
 * may have different builds or lack addresses, so there they are matched by order: the first such function of one
 * binary is the first of any other. */
static int resolved_intern(Symbolizer *symbolizer, Function function, uint32_t *id) {
  if (symbolizer->model->runs.count == 1) return function_intern(symbolizer, function, function.start, id);
  Key names = key_of_function_names(&function), place = key_join(names, (Key){function.start});
  if ((*id = map_get(&symbolizer->by_address, place)) != NO_ID) return SQLITE_OK;
  function.twin = map_get(&symbolizer->twins, names) + 1; /* NO_ID + 1 is 0 */
  TRY(map_put(&symbolizer->twins, names, function.twin));
  TRY(function_intern(symbolizer, function, function.twin, id));
  return map_put(&symbolizer->by_address, place, *id);
}

static int name_frames(Symbolizer *symbolizer, const Visit *visit, Job *job) {
  map_free(&symbolizer->by_address);
  map_free(&symbolizer->twins);
  for (uint32_t i = visit->first; i < visit->first + visit->count; i++) {
    TRY(job_poll_at(job, i));
    Keyed frame = symbolizer->search->visits.frames.items[i];
    if (frame.key == NO_ID) continue;
    const Function *found = &symbolizer->search->found[visit->thread].items[frame.key];
    uint32_t *id = &symbolizer->id_of_found[visit->thread][frame.key];
    if (*id == NO_ID)
      TRY(found->symbol ? resolved_intern(symbolizer, *found, id) : function_intern(symbolizer, *found, 0, id));
    symbolizer->symbols->function_of_frame[frame.id] = *id;
  }
  return SQLITE_OK;
}

/* Ids follow the order of the visits, whichever thread made them. */
static int name_all_frames(Symbolizer *symbolizer, Job *job) {
  const SymbolSearch *search = symbolizer->search;
  for (uint32_t i = 0; i < search->visits.list.count; i++) {
    const Visit *visit = &search->visits.list.items[i];
    uint32_t **ids = &symbolizer->id_of_found[visit->thread];
    if (!*ids) *ids = items_new_filled(search->found[visit->thread].count, sizeof **ids, FILL_NO_ID);
    TRY(*ids ? name_frames(symbolizer, visit, job) : SQLITE_NOMEM);
  }
  return visits_collect_notes(&search->visits, &symbolizer->symbols->notes);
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
  TRY(name_all_frames(symbolizer, job));
  for (uint32_t frame = 0; frame < model->frames.count; frame++) {
    uint32_t given = model->frames.items[frame].function;
    if (given != NO_ID) symbols->function_of_frame[frame] = symbols->function_of_given[given];
    Function *function = &symbols->functions.items[symbols->function_of_frame[frame]];
    if (function->binary == NO_ID) function->binary = frame_mapping(model, frame)->binary;
  }
  return SQLITE_OK;
}

int symbols_build(Symbols *symbols, const Model *model, const SymbolSearch *search, Job *job) {
  *symbols = (Symbols){.function_of_frame = items_new_filled(model->frames.count, sizeof(uint32_t), FILL_NO_ID),
                       .function_of_given = items_new(model->functions.count, sizeof(uint32_t)),
                       .statuses = search->statuses};
  if (!symbols->function_of_frame || !symbols->function_of_given) return SQLITE_NOMEM;
  Symbolizer symbolizer = {symbols, model, search};
  int rc = symbolize(&symbolizer, job);
  for (int i = 0; i < MAX_THREADS; i++) sqlite3_free(symbolizer.id_of_found[i]);
  map_free(&symbolizer.by_identity);
  map_free(&symbolizer.by_address);
  map_free(&symbolizer.twins);
  return rc;
}

void symbols_free(Symbols *symbols) {
  array_free(&symbols->functions);
  sqlite3_free(symbols->function_of_frame);
  sqlite3_free(symbols->function_of_given);
  file_notes_free(&symbols->notes);
  *symbols = (Symbols){0};
}
