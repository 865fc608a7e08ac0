#include "vtab/analysis/lines.h"

#include "vtab/binary/go_symbols.h"
#include "vtab/binary/jit_dump.h"
#include "vtab/binary/resolver.h"
#include "vtab/binary/source_lines.h"

typedef struct {
  Lines *lines;
  const Model *model;
  const Symbols *symbols;
  Resolver resolver;
  DwarfFile file;
} LineSearch;

/* The outermost function at an address goes by its symbol's name, as it does without lines. */
static void name_outermost(const LineSearch *search, uint32_t frame) {
  uint32_t id = search->lines->first_of_frame[frame];
  const char *name = search->symbols->functions.items[search->symbols->function_of_frame[frame]].name;
  if (id == NO_ID || !name) return;
  while (search->lines->list.items[id].inlined) id++;
  search->lines->list.items[id].name = name;
}

static int describe_jit_frames(const LineSearch *search, const JitDetails *details, const Keyed *frames,
                               uint32_t count) {
  SourceLines *list = &search->lines->list;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t frame = frames[i].id;
    const JitLine *line = jit_line_at(details, search->model->frames.items[frame].rel_pc);
    if (!line) continue;
    const Function *function = &search->symbols->functions.items[search->symbols->function_of_frame[frame]];
    uint32_t id = list->count;
    TRY(array_push(list, (SourceLine){function->name, function->symbol, .file = line->file, line->line, id}));
    search->lines->first_of_frame[frame] = id;
  }
  return SQLITE_OK;
}

static int describe_frames(void *context, uint32_t binary_id, Keyed *frames, uint32_t count) {
  LineSearch *search = context;
  const Model *model = search->model;
  const Binary *binary = &model->binaries.items[binary_id];
  if (binary->details) return describe_jit_frames(search, binary->details, frames, count);
  Resolver *resolver = &search->resolver;
  bool is_placed_kernel = binary->kind == BINARY_KERNEL && binary->build_id && binary->host->reference_address;
  if (binary->kind != BINARY_FILE && binary->kind != BINARY_VDSO && !is_placed_kernel) return SQLITE_OK;
  dwarf_file_close(&search->file);
  BinaryStatus status = search->symbols->statuses[binary_id]; /* a copy, since the search updates it */
  TRY(resolver_open_files(resolver, binary, &status));
  TRY(dwarf_file_open(resolver->sources, binary, &resolver->files, ".debug_info", &search->file));
  TRY(dwarf_file_add_supplement(resolver->sources, binary, &search->file));
  uint32_t kept = 0;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t frame = frames[i].id;
    uint64_t address;
    if (resolver_address(resolver, frame_mapping(model, frame), model->frames.items[frame].rel_pc, &address))
      frames[kept++] = (Keyed){address, frame};
  }
  TRY(keyed_sort(frames, kept));
  TRY(source_lines_find(resolver->sources, &search->file, frames, kept, &search->lines->list,
                        search->lines->first_of_frame));
  TRY(go_lines_find(resolver->sources, &resolver->files, frames, kept, &search->lines->list,
                    search->lines->first_of_frame));
  for (uint32_t i = 0; i < kept; i++) name_outermost(search, frames[i].id);
  return SQLITE_OK;
}

int lines_build(Lines *lines, const Model *model, const Symbols *symbols, SymbolSources sources) {
  *lines = (Lines){.first_of_frame = items_new(model->frames.count, sizeof(uint32_t))};
  if (!lines->first_of_frame) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < model->frames.count; i++) lines->first_of_frame[i] = model->frames.items[i].first_line;
  for (uint32_t i = 0; i < model->lines.count; i++) TRY(array_push(&lines->list, model->lines.items[i]));
  sources.notes = &lines->notes;
  LineSearch search = {lines, model, symbols, {&sources}};
  int rc = frames_visit_by_binary(model, describe_frames, &search, sources.job);
  dwarf_file_close(&search.file);
  resolver_free(&search.resolver);
  return rc;
}

void lines_free(Lines *lines) {
  array_free(&lines->list);
  sqlite3_free(lines->first_of_frame);
  file_notes_free(&lines->notes);
  *lines = (Lines){0};
}
