#include "vtab/binary/split_file.h"

#include <dwarf.h>

#include "vtab/binary/dwarf_bytes.h"
#include "vtab/binary/elf_packed.h"

static const struct {
  const char *name;
  uint32_t column; /* in a package's index */
} parts[SPLIT_PART_COUNT] = {
    [SPLIT_DIES] = {".debug_info.dwo", DW_SECT_INFO},
    [SPLIT_ABBREVIATIONS] = {".debug_abbrev.dwo", DW_SECT_ABBREV},
    [SPLIT_STRING_OFFSETS] = {".debug_str_offsets.dwo", DW_SECT_STR_OFFSETS},
    [SPLIT_RANGE_LISTS] = {".debug_rnglists.dwo", DW_SECT_RNGLISTS},
};

static Elf_Data *unpacked_data(Elf_Scn *section, const char *name) {
  GElf_Shdr header;
  if (gelf_getshdr(section, &header) && header.sh_flags & SHF_COMPRESSED && elf_compress(section, 0, 0) < 0)
    return NULL;
  if (name[1] == 'z') elf_compress_gnu(section, 0, 0);
  return elf_getdata(section, NULL);
}

/* `name` may be that of the older compressed form. */
static bool is_section(const char *name, const char *wanted) {
  return !strcmp(name + 1 + (name[1] == 'z'), wanted + 1);
}

/* With -fdebug-types-section each type has a section of its own, and libdw would read only the first. */
static bool is_only_a_type(Bytes dies) {
  size_t offset_size;
  Bytes unit = bytes_dwarf_unit(&dies, &offset_size);
  return !dies.left && bytes_u16(&unit) >= 5 && bytes_u8(&unit) == DW_UT_split_type;
}

/* Keeps what is needed of a section, and says whether libdw is to see it. */
static bool read_section(SplitFile *split, Elf_Scn *section, const char *name) {
  if (is_section(name, ".debug_cu_index")) split->index = bytes_of_data(&split->file, unpacked_data(section, name));
  for (int i = 0; i < SPLIT_PART_COUNT; i++) {
    if (split->shown[i] || !is_section(name, parts[i].name)) continue;
    Elf_Data *data = unpacked_data(section, name);
    Bytes whole = bytes_of_data(&split->file, data);
    if (!whole.left || (i == SPLIT_DIES && is_only_a_type(whole))) return false;
    split->whole[i] = whole;
    split->shown[i] = data;
    return true;
  }
  return is_section(name, ".debug_str.dwo");
}

/* Hides every other section from libdw by erasing its name, since an object file from -gsplit-dwarf=single also holds
 * the skeleton's sections. */
static int read_sections(SplitFile *split, Job *job) {
  Elf *elf = split->file.elf;
  GElf_Shdr header;
  split->is_read = true;
  for (int i = 0; i < SPLIT_PART_COUNT; i++) split->whole[i] = bytes_of_data(&split->file, NULL);
  TRY(elf_unpack_debug_sections(&split->file, job));
  for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
    const char *name = gelf_getshdr(section, &header) ? elf_section_name(&split->file, &header) : NULL;
    if (!name || *name != '.' || read_section(split, section, name) || !gelf_getshdr(section, &header)) continue;
    header.sh_name = 0;
    gelf_update_shdr(section, &header);
  }
  return SQLITE_OK;
}

/* The unit's row in a package's index, counted from 1; 0 if it has none. */
static uint32_t find_row(Bytes ids, Bytes rows, uint64_t id) {
  uint64_t slots = rows.left / 4, slot = id;
  for (uint64_t tries = 0; tries < slots; tries++, slot += id >> 32 | 1) {
    uint32_t row = (uint32_t)bytes_word_at(&rows, slot & (slots - 1), 4);
    if (!row || bytes_word_at(&ids, slot & (slots - 1), 8) == id) return row;
  }
  return 0;
}

/* Narrows the sections of a package to one unit's parts. */
static bool find_parts(Bytes index, uint64_t id, Bytes found[SPLIT_PART_COUNT], Problem *problem) {
  bool is_gnu = bytes_u32(&index) == 2; /* the version before DWARF 5, in which no column is for range lists */
  uint64_t column_count = bytes_u32(&index), row_count = bytes_u32(&index), slot_count = bytes_u32(&index);
  Bytes ids = bytes_take(&index, slot_count, 8), rows = bytes_take(&index, slot_count, 4);
  Bytes columns = bytes_take(&index, column_count, 4), offsets = bytes_take(&index, row_count * column_count, 4);
  Bytes sizes = bytes_take(&index, row_count * column_count, 4);
  uint32_t row = index.failed ? 0 : find_row(ids, rows, id);
  if (!row && !index.failed) *problem = PROBLEM_OTHER_SPLIT_DWARF;
  if (!row || row > row_count) return false;
  for (uint64_t cell = (row - 1) * column_count; columns.left; cell++) {
    uint32_t column = bytes_u32(&columns);
    for (int i = 0; i < SPLIT_PART_COUNT; i++) {
      if (column != parts[i].column || (is_gnu && i == SPLIT_RANGE_LISTS)) continue;
      Bytes rest = bytes_from(found[i], bytes_word_at(&offsets, cell, 4));
      found[i] = bytes_take(&rest, bytes_word_at(&sizes, cell, 4), 1);
      if (rest.failed) return false;
    }
  }
  return true;
}

static bool find_root(SplitUnit *unit, uint64_t id, Problem *problem) {
  Dwarf_CU *candidate = NULL;
  uint8_t type;
  int status;
  bool has_others = false;
  while (!(status = dwarf_get_units(unit->dwarf, candidate, &candidate, NULL, &type, &unit->root, NULL))) {
    uint64_t own_id;
    if (type != DW_UT_split_compile && type != DW_UT_skeleton) continue; /* libdw takes an empty unit for a skeleton */
    if (dwarf_cu_info(candidate, &unit->ranges.version, NULL, NULL, NULL, &own_id, &unit->ranges.address_size, NULL))
      return false;
    if (own_id == id) return true;
    has_others = true;
  }
  if (status > 0 && has_others) *problem = PROBLEM_OTHER_SPLIT_DWARF;
  return false;
}

int split_file_find(const SymbolSources *sources, SplitFile *split, uint64_t id, SplitUnit *unit, Problem *problem) {
  if (!split->is_read) TRY(read_sections(split, sources->job));
  Bytes found[SPLIT_PART_COUNT];
  memcpy(found, split->whole, sizeof found);
  *problem = PROBLEM_DAMAGED_DEBUG_DATA;
  if (!split->shown[SPLIT_DIES] || (split->index.left && !find_parts(split->index, id, found, problem)))
    return SQLITE_OK;
  for (int i = 0; i < SPLIT_PART_COUNT; i++) {
    if (!split->shown[i]) continue;
    split->shown[i]->d_buf = (void *)found[i].at;
    split->shown[i]->d_size = found[i].left;
  }
  unit->ranges = (SplitRanges){.dies = found[SPLIT_DIES], .lists = found[SPLIT_RANGE_LISTS]};
  TRY(dwarf_begin_checked(sources, &split->file, &unit->dwarf));
  if (!unit->dwarf || !find_root(unit, id, problem)) split_unit_close(unit);
  return SQLITE_OK;
}

void split_unit_close(SplitUnit *unit) {
  dwarf_end(unit->dwarf);
  *unit = (SplitUnit){0};
}

void split_file_close(SplitFile *split) {
  elf_file_close(&split->file);
  *split = (SplitFile){0};
}
