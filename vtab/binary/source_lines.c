/* Shares the addresses among a file's compilation units, which unit_lines.c then searches on several threads. Each unit
 * is walked once, however many addresses it holds. Units are found by their own ranges, since clang and Go write no
 * .debug_aranges.
 *
 * Units may overlap. An address is assigned to the first unit that holds it, and the later ones are tried only if that
 * unit has no line for it. */
#include "vtab/binary/source_lines.h"

#include <dwarf.h>

#include "vtab/binary/unit_lines.h"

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
  TRY(unit_visit_addresses(finder, type, assign_address));
  if (finder->unit_id == NO_ID) return SQLITE_OK;
  search->has_split_units |= unit_is_split(&finder->unit);
  return array_push(&search->units, (Unit){dwarf_dieoffset(&finder->unit), type});
}

static int assign_units(void *finder) { return visit_units(finder, assign_unit); }
static int search_later_units(void *finder) { return visit_units(finder, unit_find_lines); }

static int search_assigned_unit(void *context) {
  Finder *finder = context;
  Unit *unit = &finder->search->units.items[finder->unit_id];
  finder->found = &unit->found;
  if (dwarf_offdie(finder->dwarf, unit->offset, &finder->unit)) return unit_find_lines(finder, unit->type);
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

/* Joins the units' lines in the units' order. *is_whole is false if a unit had no line for one of its addresses. */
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
