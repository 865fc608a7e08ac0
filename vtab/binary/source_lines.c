/* Each unit that holds an address is walked once, however many it holds. Units are found by their own ranges, since
 * clang and Go write no .debug_aranges.
 *
 * An address goes to the first unit that holds it, so units can be searched side by side. Only if that has no line for
 * it are the later ones tried. */
#include "vtab/binary/source_lines.h"

#include <dwarf.h>

#include "vtab/base/file.h"
#include "vtab/binary/demangle.h"
#include "vtab/binary/dwarf_bytes.h"
#include "vtab/binary/line_program.h"
#include "vtab/binary/live_code.h"
#include "vtab/binary/scoped_name.h"
#include "vtab/binary/split_search.h"

enum { MAX_DIE_DEPTH = 500, UNCLAIMED = NO_ID, NO_SCOPE = NO_ID - 1 };

/* A function, or an inlined call of one, that holds an address. */
typedef struct {
  SourceLine function; /* with the file and line of the call */
  uint32_t caller;     /* NO_SCOPE unless it is inlined */
} Scope;

/* A unit that is the first to hold some addresses. */
typedef struct {
  Dwarf_Off offset;
  uint8_t type;
  uint32_t first_id; /* of its lines, once they are collected */
  SourceLines found; /* `first_source` leads into these until they are collected */
} Unit;

/* What the threads share. */
typedef struct {
  const SymbolSources *sources;
  const DwarfFile *file;
  const Keyed *addresses;
  uint32_t count;
  SourceLines *found;
  uint32_t *first_source;
  Bytes line_tables;
  LiveCode live;
  ARRAY(Unit) units;
  uint32_t *unit_of; /* for each address, or NO_ID */
  bool has_overlaps, has_split_units;
  struct Finder *finders;
  uint32_t finder_count;
} LineSearch;

/* What one thread works with. */
typedef struct Finder {
  LineSearch *search;
  Job *job;
  DwarfHandle handle; /* empty for the first, which uses the file's own */
  Dwarf *dwarf;
  uint32_t *scope_of; /* for each address */
  SplitSearch split;
  Buffer text;
  bool is_damaged;
  ARRAY(const char *) scoped_names;
  Map scoped_name_by_die;

  /* Of the current unit. */
  uint32_t unit_id; /* NO_ID while later units are tried */
  SourceLines *found;
  Dwarf_Die unit, root; /* which differ if it is split */
  bool is_injected;
  LineRows rows;
  Dwarf_Files *files;
  IdArray claimed; /* addresses */
  ARRAY(Scope) scopes;
  ARRAY(const char *) paths;
  Map path_by_name;
} Finder;

static Strings *strings_of(const Finder *finder) { return finder->search->sources->strings; }

static const char *text_attribute(Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static uint32_t number_attribute(Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value;
  return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? NO_ID : (uint32_t)MIN(value, NO_ID);
}

static int path_of_file(Finder *finder, uint32_t file, const char **path) {
  const char *name = dwarf_filesrc(finder->files, file, NULL, NULL);
  uint32_t id = map_get(&finder->path_by_name, key_of_pointer(name));
  *path = id == NO_ID ? NULL : finder->paths.items[id];
  if (*path || !name) return SQLITE_OK;
  const char *folder = *name == '/' ? NULL : text_attribute(&finder->unit, DW_AT_comp_dir);
  TRY(strings_format(strings_of(finder), path, "%s%s%s", folder ? folder : "", folder ? "/" : "", name));
  return map_intern(&finder->path_by_name, key_of_pointer(name), &finder->paths, &id, *path);
}

/* Goes through the addresses in a DIE's ranges. Start with at most the first three set. */
typedef struct {
  Finder *finder;
  Dwarf_Die *die;
  bool is_function;
  ptrdiff_t offset;
  Dwarf_Addr base, end;
  uint32_t index;
} AddressWalk;

static bool address_walk_next(AddressWalk *walk) {
  Finder *finder = walk->finder;
  const LineSearch *search = finder->search;
  for (walk->index++; walk->index >= search->count || search->addresses[walk->index].key >= walk->end;) {
    Dwarf_Addr start;
    const SplitUnit *split = &finder->split.unit;
    walk->offset = split->dwarf && walk->die != &finder->unit
                       ? split_ranges(&split->ranges, walk->die, walk->offset, &walk->base, &start, &walk->end)
                       : dwarf_ranges(walk->die, walk->offset, &walk->base, &start, &walk->end);
    finder->is_damaged |= walk->offset < 0;
    if (walk->offset <= 0) return false;
    bool is_live = walk->is_function ? live_code_has_functions(&search->live, start, walk->end)
                                     : live_code_has(&search->live, start);
    walk->index = is_live ? keyed_count_below(search->addresses, search->count, start) : search->count;
  }
  return true;
}

static bool is_cplusplus(Dwarf_Die *unit) {
  int language = dwarf_srclang(unit);
  return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 || language == DW_LANG_C_plus_plus_11 ||
         language == DW_LANG_C_plus_plus_14;
}

static int find_scoped_name(Finder *finder, Dwarf_Die *die, const char **name) {
  Dwarf_Die declaration = declaration_of(*die);
  Key key = key_of_pointer(declaration.addr);
  uint32_t id = map_get(&finder->scoped_name_by_die, key);
  if (id == NO_ID) {
    TRY(scoped_name(&declaration, &finder->text));
    TRY(strings_intern(strings_of(finder), (const char *)finder->text.items, finder->text.count, name));
    TRY(map_intern(&finder->scoped_name_by_die, key, &finder->scoped_names, &id, *name));
  }
  *name = finder->scoped_names.items[id];
  return SQLITE_OK;
}

static int name_function(Finder *finder, Dwarf_Die *die, SourceLine *function) {
  Strings *strings = strings_of(finder);
  const char *symbol = text_attribute(die, DW_AT_linkage_name), *unit = dwarf_diename(&finder->root);
  if (!symbol) symbol = text_attribute(die, DW_AT_MIPS_linkage_name);
  if (!symbol && (symbol = text_attribute(die, DW_AT_name)) && is_cplusplus(&finder->root))
    TRY(find_scoped_name(finder, die, &symbol));
  if (!symbol) return SQLITE_OK;
  if (unit && !dwarf_hasattr_integrate(die, DW_AT_external))
    TRY(strings_intern(strings, path_base_name(unit), SIZE_MAX, &function->unit));
  TRY(strings_intern(strings, symbol, SIZE_MAX, &function->symbol));
  TRY(demangle(symbol, &finder->text));
  return strings_intern(strings, (const char *)finder->text.items, finder->text.count, &function->name);
}

/* Makes the DIE the scope of the addresses in it that were its caller's. Sets *id to NO_SCOPE if there are none. */
static int add_scope(Finder *finder, Dwarf_Die *die, uint32_t caller, uint32_t *id) {
  *id = NO_SCOPE;
  for (AddressWalk walk = {finder, die, caller == NO_SCOPE}; address_walk_next(&walk);) {
    if (finder->scope_of[walk.index] == caller) finder->scope_of[walk.index] = *id = finder->scopes.count;
  }
  if (*id == NO_SCOPE) return SQLITE_OK;
  Scope scope = {{.line = number_attribute(die, DW_AT_call_line)}, caller};
  TRY(name_function(finder, die, &scope.function));
  if (caller != NO_SCOPE) TRY(path_of_file(finder, number_attribute(die, DW_AT_call_file), &scope.function.file));
  return array_push(&finder->scopes, scope);
}

static bool may_hold_code(int tag) {
  return tag == DW_TAG_lexical_block || tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_class_type ||
         tag == DW_TAG_structure_type || tag == DW_TAG_union_type || tag == DW_TAG_try_block ||
         tag == DW_TAG_catch_block;
}

static int find_scopes(Finder *finder, Dwarf_Die *parent, uint32_t scope, int depth) {
  Dwarf_Die die;
  int status = depth < MAX_DIE_DEPTH ? dwarf_child(parent, &die) : -1;
  for (; status == 0; status = dwarf_siblingof(&die, &die)) {
    int tag = dwarf_tag(&die);
    uint32_t inner = scope;
    if (tag == DW_TAG_subprogram) { /* even one without an address may hold a lambda's code */
      TRY(add_scope(finder, &die, NO_SCOPE, &inner));
    } else if (tag == DW_TAG_inlined_subroutine && scope != NO_SCOPE) {
      TRY(add_scope(finder, &die, scope, &inner));
      if (inner == NO_SCOPE) continue;
    } else if (!may_hold_code(tag)) {
      continue;
    }
    TRY(find_scopes(finder, &die, inner, depth + 1));
  }
  finder->is_damaged |= status < 0;
  return SQLITE_OK;
}

/* A function's line is that of the call to the one inlined into it. */
static int add_sources(Finder *finder, uint32_t index, const LineRow *row) {
  uint32_t id = finder->scope_of[index], set = finder->found->count;
  finder->scope_of[index] = UNCLAIMED;
  SourceLine place = {.line = row->line};
  TRY(path_of_file(finder, row->file, &place.file));
  finder->search->first_source[finder->search->addresses[index].id] = set;
  do {
    Scope scope = id == NO_SCOPE ? (Scope){.caller = NO_SCOPE} : finder->scopes.items[id];
    const SourceLine *function = &scope.function;
    TRY(array_push(finder->found, (SourceLine){function->name, function->symbol, function->unit, place.file,
                                               place.line ? place.line : NO_ID, set, scope.caller != NO_SCOPE}));
    place = scope.function;
    id = scope.caller;
  } while (id != NO_SCOPE);
  return SQLITE_OK;
}

/* Of several rows for one address, the last counts. */
static int search_sequence(Finder *finder) {
  const LineSearch *search = finder->search;
  if (finder->is_injected && finder->rows.count > 1) array_last(&finder->rows)->address = UINT64_MAX;
  const LineRow *row = finder->rows.items;
  uint64_t start = row->address, end = array_last(&finder->rows)->address;
  if (!finder->is_injected && !live_code_has_functions(&search->live, start, end)) return SQLITE_OK;
  for (uint32_t i = keyed_count_below(search->addresses, search->count, start);
       i < search->count && search->addresses[i].key < end; i++) {
    while (row[1].address <= search->addresses[i].key) row++;
    if (finder->scope_of[i] != UNCLAIMED) TRY(add_sources(finder, i, row));
  }
  return SQLITE_OK;
}

static int search_lines(Finder *finder, Dwarf_Word offset) {
  LineProgram program = line_program_open(bytes_from(finder->search->line_tables, offset));
  for (uint64_t step = 0;; step++) {
    TRY(job_poll_at(finder->job, step));
    TRY(line_program_next(&program, &finder->rows));
    if (!finder->rows.count) break;
    TRY(search_sequence(finder));
  }
  finder->is_damaged |= program.code.failed;
  return SQLITE_OK;
}

/* If the split unit is missing, its skeleton may still have the inlined calls. */
static int search_scopes(Finder *finder) {
  TRY(split_search_open(&finder->split, &finder->unit));
  SplitUnit *split = &finder->split.unit;
  finder->root = split->dwarf ? split->root : finder->unit;
  if (!split->dwarf) return find_scopes(finder, &finder->root, NO_SCOPE, 0);
  bool was_damaged = finder->is_damaged;
  finder->is_damaged = false;
  TRY(find_scopes(finder, &finder->root, NO_SCOPE, 0));
  map_free(&finder->scoped_name_by_die); /* the next file may be read into the same memory */
  if (finder->is_damaged) TRY(sources_note(finder->search->sources, finder->split.path, PROBLEM_DAMAGED_DEBUG_DATA));
  finder->is_damaged = was_damaged;
  return SQLITE_OK;
}

/* libdw takes a DWARF 4 skeleton with children for a split unit, and would give it the files of the first unit. */
static bool find_files(Finder *finder, uint8_t type, Dwarf_Word offset) {
  Dwarf_CU *unit = finder->unit.cu;
  return type == DW_UT_split_compile
             ? !dwarf_next_lines(finder->dwarf, offset, &(Dwarf_Off){0}, &unit, &finder->files, NULL, NULL, NULL)
             : !dwarf_getsrcfiles(&finder->unit, &finder->files, NULL);
}

/* perf inject --jit writes a file for each function. Its only unit has nothing but a line table, which ends where its
 * last row starts. */
static bool is_injected(Dwarf_Die *unit) {
  return dwarf_dieoffset(unit) == dwarf_cuoffset(unit) && dwarf_hasattr(unit, DW_AT_stmt_list) &&
         !dwarf_hasattr(unit, DW_AT_name) && !dwarf_hasattr(unit, DW_AT_comp_dir) &&
         !dwarf_hasattr(unit, DW_AT_low_pc) && !dwarf_hasattr(unit, DW_AT_ranges);
}

static bool is_wanted(Finder *finder, uint32_t index) {
  const LineSearch *search = finder->search;
  uint32_t owner = search->unit_of[index];
  if (finder->unit_id != NO_ID) return owner == finder->unit_id;
  return search->first_source[search->addresses[index].id] == NO_ID && owner != NO_ID &&
         search->units.items[owner].offset < dwarf_dieoffset(&finder->unit);
}

static int claim(Finder *finder, uint32_t index) {
  if (finder->scope_of[index] != UNCLAIMED || !is_wanted(finder, index)) return SQLITE_OK;
  finder->scope_of[index] = NO_SCOPE;
  return array_push(&finder->claimed, index);
}

static int visit_addresses(Finder *finder, uint8_t type, int (*visit)(Finder *, uint32_t index)) {
  finder->is_injected = type == DW_UT_compile && is_injected(&finder->unit);
  for (uint32_t i = 0; finder->is_injected && i < finder->search->count; i++) TRY(visit(finder, i));
  for (AddressWalk walk = {finder, &finder->unit}; address_walk_next(&walk);) TRY(visit(finder, walk.index));
  return SQLITE_OK;
}

static int search_unit(Finder *finder, uint8_t type) {
  finder->claimed.count = finder->scopes.count = 0;
  TRY(visit_addresses(finder, type, claim));
  if (!finder->claimed.count) return SQLITE_OK;
  Dwarf_Attribute table;
  Dwarf_Word offset;
  if (!dwarf_formudata(dwarf_attr(&finder->unit, DW_AT_stmt_list, &table), &offset) &&
      find_files(finder, type, offset)) {
    TRY(search_scopes(finder));
    TRY(search_lines(finder, offset));
  } else {
    finder->is_damaged = true;
  }
  for (uint32_t i = 0; i < finder->claimed.count; i++) finder->scope_of[finder->claimed.items[i]] = UNCLAIMED;
  return SQLITE_OK;
}

static int visit_units(Finder *finder, int (*visit)(Finder *, uint8_t type)) {
  Dwarf_CU *unit = NULL;
  uint8_t type;
  int status;
  while ((status = dwarf_get_units(finder->dwarf, unit, &unit, NULL, &type, &finder->unit, NULL)) == 0) {
    TRY(job_poll(finder->job));
    if (type == DW_UT_compile || type == DW_UT_skeleton || type == DW_UT_split_compile) TRY(visit(finder, type));
    finder->is_damaged |= !type || dwarf_tag(&finder->unit) == DW_TAG_invalid;
  }
  finder->is_damaged |= status < 0 || !unit;
  return SQLITE_OK;
}

static int assign_address(Finder *finder, uint32_t index) {
  LineSearch *search = finder->search;
  if (search->unit_of[index] == NO_ID) search->unit_of[index] = finder->unit_id = search->units.count;
  search->has_overlaps |= search->unit_of[index] != search->units.count;
  return SQLITE_OK;
}

static int assign_unit(Finder *finder, uint8_t type) {
  LineSearch *search = finder->search;
  finder->unit_id = NO_ID;
  TRY(visit_addresses(finder, type, assign_address));
  if (finder->unit_id == NO_ID) return SQLITE_OK;
  search->has_split_units |= unit_is_split(&finder->unit);
  return array_push(&search->units, (Unit){dwarf_dieoffset(&finder->unit), type});
}

static int assign_units(void *finder) { return visit_units(finder, assign_unit); }
static int search_later_units(void *finder) { return visit_units(finder, search_unit); }

static int search_assigned_unit(void *context) {
  Finder *finder = context;
  Unit *unit = &finder->search->units.items[finder->unit_id];
  finder->found = &unit->found;
  if (dwarf_offdie(finder->dwarf, unit->offset, &finder->unit)) return search_unit(finder, unit->type);
  finder->is_damaged = true;
  return SQLITE_OK;
}

static int search_next_unit(void *context, const Chore *chore) {
  Finder *finder = &((LineSearch *)context)->finders[chore->thread];
  finder->job = chore->job;
  finder->unit_id = chore->number;
  return dwarf_guarded(search_assigned_unit, finder);
}

static int add_finder(LineSearch *search) {
  Finder *finder = &search->finders[search->finder_count++];
  *finder = (Finder){search, search->sources->job, .split = {search->sources, search->file},
                     .scope_of = items_new_filled(search->count, sizeof(uint32_t), FILL_NO_ID)};
  if (finder != search->finders) TRY(dwarf_handle_open(&finder->handle, search->file));
  finder->dwarf = finder->handle.dwarf ? finder->handle.dwarf : search->file->dwarf;
  return finder->scope_of ? SQLITE_OK : SQLITE_NOMEM;
}

static void finder_free(Finder *finder) {
  split_search_free(&finder->split);
  dwarf_handle_close(&finder->handle);
  array_free(&finder->rows);
  array_free(&finder->scoped_names);
  map_free(&finder->scoped_name_by_die);
  sqlite3_free(finder->scope_of);
  array_free(&finder->text);
  array_free(&finder->claimed);
  array_free(&finder->scopes);
  array_free(&finder->paths);
  map_free(&finder->path_by_name);
}

/* Sets *is_whole unless a unit had no line for an address that it holds. */
static int collect_units(LineSearch *search, bool *is_whole) {
  for (uint32_t i = 0; i < search->units.count; i++) {
    Unit *unit = &search->units.items[i];
    unit->first_id = search->found->count;
    TRY(source_lines_append(search->found, &unit->found, 0, unit->found.count));
    array_free(&unit->found);
  }
  *is_whole = true;
  for (uint32_t i = 0; i < search->count; i++) {
    uint32_t *first = &search->first_source[search->addresses[i].id], unit = search->unit_of[i];
    if (unit == NO_ID) continue;
    if (*first != NO_ID) *first += search->units.items[unit].first_id;
    *is_whole &= *first != NO_ID;
  }
  return SQLITE_OK;
}

static int search_file(LineSearch *search, uint32_t threads) {
  Finder *first = search->finders;
  TRY(live_code_read(&search->live, &search->file->file));
  TRY(add_finder(search));
  TRY(dwarf_guarded(assign_units, first));
  /* Split units stay on this thread, since each finder would read the whole of their package, and add to the notes. */
  while (!search->has_split_units && search->finder_count < MIN(threads, search->units.count)) TRY(add_finder(search));
  TRY(sources_run_chores(search->sources, (Chores){search, search->units.count, .work = search_next_unit,
                                                   .most_threads = search->finder_count}));
  bool is_whole, is_damaged = false;
  TRY(collect_units(search, &is_whole));
  first->unit_id = NO_ID;
  first->found = search->found;
  if (!is_whole && search->has_overlaps) TRY(dwarf_guarded(search_later_units, first));
  for (uint32_t i = 0; i < search->finder_count; i++) is_damaged |= search->finders[i].is_damaged;
  return is_damaged ? sources_note(search->sources, elf_file_name(&search->file->file), PROBLEM_DAMAGED_DEBUG_DATA)
                    : SQLITE_OK;
}

int source_lines_append(SourceLines *to, const SourceLines *from, uint32_t first, uint32_t end) {
  uint32_t shift = to->count - first;
  for (uint32_t id = first; id < end; id++) {
    TRY(array_push(to, from->items[id]));
    array_last(to)->set += shift;
  }
  return SQLITE_OK;
}

int source_lines_find(const SymbolSources *sources, const DwarfFile *file, const Keyed *addresses, uint32_t count,
                      SourceLines *found, uint32_t *first_source) {
  if (!file->dwarf) return SQLITE_OK;
  uint32_t threads = MAX(sources->job->threads, 1);
  LineSearch search = {sources,
                       file,
                       addresses,
                       count,
                       found,
                       first_source,
                       dwarf_file_section(file, ".debug_line"),
                       .unit_of = items_new_filled(count, sizeof(uint32_t), FILL_NO_ID),
                       .finders = items_new(threads, sizeof(Finder))};
  int rc = search.unit_of && search.finders ? search_file(&search, threads) : SQLITE_NOMEM;
  for (uint32_t i = 0; i < search.finder_count; i++) finder_free(&search.finders[i]);
  for (uint32_t i = 0; i < search.units.count; i++) array_free(&search.units.items[i].found);
  array_free(&search.units);
  live_code_free(&search.live);
  sqlite3_free(search.unit_of);
  sqlite3_free(search.finders);
  return rc;
}
