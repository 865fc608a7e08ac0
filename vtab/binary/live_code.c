#include "vtab/binary/live_code.h"

#include "vtab/binary/dwarf_bytes.h"
#include "vtab/binary/elf_symbols.h"

#define LLD_MARK "Linker: LLD "

/* Whether the linker gives dropped code its offset as an address. gold does, and lld did before version 11. */
static bool linker_leaves_offsets(const ElfFile *file) {
  if (elf_has_section(file, ".note.gnu.gold-version")) return true;
  Elf_Data *comments = elf_getdata(elf_section_named(file, ".comment", &(GElf_Shdr){0}), NULL);
  for (Bytes in = bytes_of_data(file, comments); in.left;) {
    const char *comment = bytes_string(&in);
    if (!text_starts_with(comment, LLD_MARK)) continue;
    const char *version = comment + strlen(LLD_MARK);
    return strcspn(version, ".") == 1 || text_starts_with(version, "10.");
  }
  return false;
}

int live_code_read(LiveCode *live, const ElfFile *file) {
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
    if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) || !header.sh_size) continue;
    TRY(symbol_table_add(&live->sections,
                         (Symbol){header.sh_addr, header.sh_addr + header.sh_size, "", .rank = RANK_SIZED}));
  }
  if (linker_leaves_offsets(file)) TRY(elf_symbols_add(file, SHT_SYMTAB, &live->functions));
  TRY(symbol_table_finish(&live->sections));
  return symbol_table_finish(&live->functions);
}

bool live_code_has(const LiveCode *live, uint64_t start) { return start && symbol_table_find(&live->sections, start); }

static bool cuts_function(const LiveCode *live, uint64_t address) {
  const Symbol *function = symbol_table_find(&live->functions, address);
  return function && function->rank & RANK_SIZED && function->start != address;
}

bool live_code_has_functions(const LiveCode *live, uint64_t start, uint64_t end) {
  if (!live_code_has(live, start)) return false;
  if (!live->functions.address_count) return true;
  /* The first instructions of a function may have no line, but the last row reaches to its end. */
  const Symbol *last = symbol_table_find(&live->functions, end - 1);
  if (last && last->end == end) return true;
  return live_code_has(live, end - 1) && !cuts_function(live, start) && !cuts_function(live, end);
}

void live_code_free(LiveCode *live) {
  symbol_table_free(&live->sections);
  symbol_table_free(&live->functions);
}
