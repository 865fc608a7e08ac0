#include "vtab/analysis/lines.h"

#include "vtab/binary/go_symbols.h"
#include "vtab/binary/jit_dump.h"
#include "vtab/binary/resolver.h"
#include "vtab/binary/source_lines.h"

/* A binary with fewer bytes of DWARF than this is not worth splitting among threads. */
enum { LARGE_DWARF = 256 << 10 };

typedef struct {
  uint32_t first, end;
} Stretch;

typedef struct {
  Lines *lines;
  const Model *model;
  const Symbols *symbols;
  SymbolSources sources;
  Visits visits;
  ARRAY(Keyed) queue;             /* the visits to make, by the size of their DWARF */
  SourceLines found[MAX_THREADS]; /* until collect_lines, `first_of_frame` holds indexes into these */
  Stretch *stretches;             /* for each visit, its range in `found` */
} LineSearch;

/* One visit to a binary. */
typedef struct {
  const LineSearch *search;
  const Binary *binary;
  Keyed *frames;
  uint32_t count;
  SourceLines *found;
  Resolver resolver;
} LineReading;

static const Function *function_of(const LineSearch *search, uint32_t frame) {
  return &search->symbols->functions.items[search->symbols->function_of_frame[frame]];
}

static int describe_jit_frames(const LineReading *reading) {
  const LineSearch *search = reading->search;
  for (uint32_t i = 0; i < reading->count; i++) {
    uint32_t frame = reading->frames[i].id, id = reading->found->count;
    const JitLine *line = jit_line_at(reading->binary->details, search->model->frames.items[frame].rel_pc);
    if (!line) continue;
    const Function *function = function_of(search, frame);
    TRY(array_push(reading->found, (SourceLine){function->name, function->symbol, .file = line->file, line->line, id}));
    search->lines->first_of_frame[frame] = id;
  }
  return SQLITE_OK;
}

/* The outermost function at an address takes its symbol's name, so that it is named alike with and without lines. */
static void name_outermost(const LineReading *reading, uint32_t frame) {
  uint32_t id = reading->search->lines->first_of_frame[frame];
  const char *name = function_of(reading->search, frame)->name;
  if (id == NO_ID || !name) return;
  while (reading->found->items[id].inlined) id++;
  reading->found->items[id].name = name;
}

int lines_find_in_files(const SymbolSources *sources, const Binary *binary, const ElfPair *files, Keyed *addresses,
                        uint32_t count, SourceLines *found, uint32_t *first_source) {
  TRY(keyed_sort(addresses, count));
  DwarfFile file = {0};
  int rc = dwarf_file_open(sources, binary, files, ".debug_info", &file);
  if (!rc) rc = dwarf_file_add_supplement(sources, binary, &file);
  if (!rc) rc = source_lines_find(sources, &file, addresses, count, found, first_source);
  dwarf_file_close(&file);
  return rc ? rc : go_lines_find(sources, files, addresses, count, found, first_source);
}

/* `status` is a copy, since the search updates it. */
static int describe_frames(LineReading *reading, BinaryStatus status) {
  const Model *model = reading->search->model;
  Resolver *resolver = &reading->resolver;
  TRY(resolver_open_files(resolver, reading->binary, &status));
  Keyed *frames = reading->frames;
  uint32_t count = reading->count, *first_of_frame = reading->search->lines->first_of_frame;
  reading->count = 0;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t frame = frames[i].id;
    uint64_t address;
    if (resolver_address(resolver, frame_mapping(model, frame), model->frames.items[frame].rel_pc, &address))
      frames[reading->count++] = (Keyed){address, frame};
  }
  count = reading->count;
  TRY(lines_find_in_files(resolver->sources, reading->binary, &resolver->files, frames, count, reading->found,
                          first_of_frame));
  for (uint32_t i = 0; i < count; i++) name_outermost(reading, frames[i].id);
  return SQLITE_OK;
}

/* Takes the queue from its end, so that the largest binary starts first. Afterwards the visit holds only the frames
 * that may have lines. */
static int visit_next(void *context, const Chore *chore) {
  LineSearch *search = context;
  uint32_t id = search->queue.items[search->queue.count - 1 - chore->number].id;
  Visit *visit = &search->visits.list.items[id];
  progress_show(chore->job->progress, "reading symbols", chore->number, search->queue.count);
  SymbolSources sources = visit_sources(&search->sources, visit, chore);
  SourceLines *found = &search->found[chore->thread];
  LineReading reading = {search,
                         &search->model->binaries.items[visit->binary],
                         search->visits.frames.items + visit->first,
                         visit->count,
                         found,
                         {&sources}};
  search->stretches[id].first = found->count;
  int rc = reading.binary->details ? describe_jit_frames(&reading)
                                   : describe_frames(&reading, search->symbols->statuses[visit->binary]);
  search->stretches[id].end = found->count;
  visit->count = reading.count;
  resolver_free(&reading.resolver);
  return rc;
}

static bool may_have_lines(const Binary *binary) {
  bool is_placed_kernel = binary->kind == BINARY_KERNEL && binary->build_id && binary->host->reference_address;
  return binary->details || binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO || is_placed_kernel;
}

/* A binary that has most of the DWARF would keep one thread busy long after the others. So it is read first, by all
 * threads together. */
static int make_visits(LineSearch *search) {
  uint64_t total = 0;
  for (uint32_t i = search->visits.list.count; i-- > 0;) {
    uint32_t binary = search->visits.list.items[i].binary;
    if (!may_have_lines(&search->model->binaries.items[binary])) continue;
    uint64_t size = MIN(search->symbols->statuses[binary].dwarf_size, UINT32_MAX);
    TRY(array_push(&search->queue, (Keyed){size, i}));
    total += size;
  }
  TRY(keyed_sort(search->queue.items, search->queue.count));
  for (; search->queue.count; search->queue.count--) {
    uint64_t size = array_last(&search->queue)->key;
    if (size < LARGE_DWARF || size < total / 3 * 2) break;
    TRY(visit_next(search, &(Chore){.job = search->sources.job}));
    total -= size;
  }
  return sources_run_chores(&search->sources, (Chores){search, search->queue.count, .work = visit_next});
}

/* Ids follow the order of the visits, whichever thread made them. */
static int collect_lines(LineSearch *search) {
  Lines *lines = search->lines;
  for (uint32_t id = 0; id < search->visits.list.count; id++) {
    TRY(job_poll_at(search->sources.job, id));
    const Visit *visit = &search->visits.list.items[id];
    Stretch stretch = search->stretches[id];
    if (stretch.first == stretch.end) continue;
    uint32_t shift = lines->list.count - stretch.first;
    TRY(source_lines_append(&lines->list, &search->found[visit->thread], stretch.first, stretch.end));
    for (uint32_t i = visit->first; i < visit->first + visit->count; i++) {
      uint32_t *first = &lines->first_of_frame[search->visits.frames.items[i].id];
      if (*first != NO_ID) *first += shift;
    }
  }
  return visits_collect_notes(&search->visits, &lines->notes);
}

static int search_lines(LineSearch *search) {
  TRY(visits_add_binaries(&search->visits, search->model));
  if (!(search->stretches = items_new_filled(search->visits.list.count, sizeof(Stretch), 0))) return SQLITE_NOMEM;
  TRY(make_visits(search));
  return collect_lines(search);
}

int lines_build(Lines *lines, const Model *model, const Symbols *symbols, SymbolSources sources) {
  *lines = (Lines){.first_of_frame = items_new(model->frames.count, sizeof(uint32_t))};
  if (!lines->first_of_frame) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < model->frames.count; i++) lines->first_of_frame[i] = model->frames.items[i].first_line;
  for (uint32_t i = 0; i < model->lines.count; i++) TRY(array_push(&lines->list, model->lines.items[i]));
  LineSearch search = {lines, model, symbols, sources};
  int rc = search_lines(&search);
  visits_free(&search.visits);
  array_free(&search.queue);
  sqlite3_free(search.stretches);
  for (int i = 0; i < MAX_THREADS; i++) array_free(&search.found[i]);
  return rc;
}

void lines_free(Lines *lines) {
  array_free(&lines->list);
  sqlite3_free(lines->first_of_frame);
  file_notes_free(&lines->notes);
  *lines = (Lines){0};
}
