#include "vtab/binary/unit_lines.h"

#include <dwarf.h>

#include "vtab/base/file.h"
#include "vtab/binary/demangle.h"
#include "vtab/binary/dwarf_bytes.h"
#include "vtab/binary/scoped_name.h"

enum { MAX_DIE_DEPTH = 500 };

/* Marks in `scope_of`: the current unit does not answer for the address, or it does but no function holds it. */
enum { UNCLAIMED = NO_ID, NO_SCOPE = NO_ID - 1 };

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

/* Goes through the wanted addresses in the ranges of a DIE (an entry of the DWARF tree). Start with at most the first
 * three members set. */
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

/* Makes the DIE the scope of each address in its ranges whose scope so far is `caller`. *id is the new scope, or
 * NO_SCOPE if there is no such address. */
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

/* Adds the functions at one address, innermost first. The innermost takes the row's line, and each outer function takes
 * the line of the call that was inlined into it. */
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

/* In the first pass a unit answers for the addresses assigned to it. In the second it answers for those to which an
 * earlier unit gave no line. */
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

int unit_visit_addresses(Finder *finder, uint8_t type, int (*visit)(Finder *, uint32_t index)) {
  finder->is_injected = type == DW_UT_compile && is_injected(&finder->unit);
  for (uint32_t i = 0; finder->is_injected && i < finder->search->count; i++) TRY(visit(finder, i));
  for (AddressWalk walk = {finder, &finder->unit}; address_walk_next(&walk);) TRY(visit(finder, walk.index));
  return SQLITE_OK;
}

int unit_find_lines(Finder *finder, uint8_t type) {
  finder->claimed.count = finder->scopes.count = 0;
  TRY(unit_visit_addresses(finder, type, claim));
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
