/* Finds the lines and inlined calls at addresses of a Go program, from its pclntab. */
#include "vtab/binary/go_inlines.h"
#include "vtab/binary/go_symbols.h"

enum { MAX_INLINE_DEPTH = 500 };

typedef struct {
  const SymbolSources *sources;
  SourceLines *list;
  GoTable table;
  GoInlines inlines;

  /* Of the current function. */
  uint32_t index;
  GoFunction function;
  GoRuns files, lines;
} GoLines;

static int enter_function(GoLines *go, uint32_t index) {
  if (index == go->index) return SQLITE_OK;
  go->index = index;
  go->lines.count = 0;
  if (index == NO_ID || !go_function_at(&go->table, index, &go->function)) return SQLITE_OK;
  TRY(go_runs_read(&go->table, &go->function, go->function.files, &go->files));
  TRY(go_runs_read(&go->table, &go->function, go->function.lines, &go->lines));
  return go_inlines_enter(&go->inlines, &go->function);
}

static int add_sources(GoLines *go, uint64_t address) {
  Strings *strings = go->sources->strings;
  SourceLine source = {.set = go->list->count, .inlined = true};
  for (int depth = 0; source.inlined; depth++) {
    GoCall call = {0};
    source.inlined = depth < MAX_INLINE_DEPTH && go_inlines_find(&go->inlines, address, &call);
    TRY(strings_intern(strings, source.inlined ? call.name : go->function.name, SIZE_MAX, &source.name));
    source.symbol = source.name;
    source.file = go_file_name(&go->table, &go->function, go_runs_value(&go->files, address));
    if (source.file) TRY(strings_intern(strings, source.file, SIZE_MAX, &source.file));
    source.line = go_runs_value(&go->lines, address);
    if (!source.line) source.line = NO_ID;
    TRY(array_push(go->list, source));
    address = call.address;
  }
  return SQLITE_OK;
}

static int find_lines(GoLines *go, const Keyed *addresses, uint32_t count, uint32_t *first_source) {
  TRY(go_table_open(&go->table, go->sources->job));
  if (!go->table.layout) return SQLITE_OK;
  TRY(go_inlines_open(&go->inlines));
  for (uint32_t i = 0; i < count; i++) {
    TRY(job_poll_at(go->sources->job, i));
    if (first_source[addresses[i].id] != NO_ID) continue;
    TRY(enter_function(go, go_function_holding(&go->table, addresses[i].key)));
    if (go_runs_value(&go->lines, addresses[i].key) == NO_ID) continue;
    first_source[addresses[i].id] = go->list->count;
    TRY(add_sources(go, addresses[i].key));
  }
  return SQLITE_OK;
}

int go_lines_find(const SymbolSources *sources, const ElfPair *pair, const Keyed *addresses, uint32_t count,
                  SourceLines *lines, uint32_t *first_source) {
  uint32_t known = 0;
  while (known < count && first_source[addresses[known].id] != NO_ID) known++;
  GoLines go = {sources, lines, .inlines = {&go.table}, .index = NO_ID};
  if (known == count || !go_image_open(&go.table.image, &pair->code)) return SQLITE_OK;
  int rc = find_lines(&go, addresses, count, first_source);
  go_inlines_free(&go.inlines);
  array_free(&go.files);
  array_free(&go.lines);
  return rc;
}
