#include "vtab/binary/elf_symbols.h"

enum { PAGE_SIZE_MIN = 4096 };

static uint32_t rank_of(const GElf_Sym *symbol) {
  int binding = GELF_ST_BIND(symbol->st_info);
  return (symbol->st_size ? RANK_SIZED : 0) | (GELF_ST_TYPE(symbol->st_info) != STT_NOTYPE ? RANK_TYPED : 0) |
         (binding != STB_WEAK ? RANK_NOT_WEAK : 0) | (binding == STB_GLOBAL ? RANK_GLOBAL : 0);
}

/* "$x" and "$d.1" mark the kind of bytes on ARM and RISC-V, and ".L3" is an assembler's own label. */
static bool is_function_name(const char *name, int type) {
  if (!name || !*name) return false;
  return type == STT_FUNC || type == STT_GNU_IFUNC ||
         (type == STT_NOTYPE && *name != '$' && !text_starts_with(name, ".L"));
}

int elf_symbols_add(const ElfFile *file, uint32_t section_type, SymbolTable *table) {
  GElf_Shdr header, section = {0};
  Elf_Data *data = elf_getdata(elf_section_of_type(file, section_type, &header), NULL);
  /* A kernel module is not linked yet: its symbols count from their section, and only .text's place is known. */
  size_t only_section = file->header.e_type == ET_REL ? elf_ndxscn(elf_section_named(file, ".text", &section)) : 0;
  size_t section_index = SHN_UNDEF;
  const char *source_file = NULL;
  GElf_Sym entry;
  for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
    int type = GELF_ST_TYPE(entry.st_info);
    const char *name = elf_strptr(file->elf, header.sh_link, entry.st_name);
    if (type == STT_FILE) source_file = name && *name ? name : NULL;
    if (!is_function_name(name, type) || entry.st_shndx == SHN_UNDEF || entry.st_shndx >= SHN_LORESERVE) continue;
    if (entry.st_shndx != section_index && !gelf_getshdr(elf_getscn(file->elf, entry.st_shndx), &section)) continue;
    section_index = entry.st_shndx;
    if (!(section.sh_flags & SHF_EXECINSTR) || (only_section && section_index != only_section)) continue;

    Symbol symbol = {.start = entry.st_value, .name = name, .rank = rank_of(&entry)};
    if (file->header.e_machine == EM_ARM && type != STT_NOTYPE) symbol.start &= ~UINT64_C(1); /* the Thumb bit */
    symbol.end = entry.st_size ? symbol.start + entry.st_size : section.sh_addr + section.sh_size;
    /* A linker may list hidden globals among the last file's locals. */
    if (GELF_ST_BIND(entry.st_info) == STB_LOCAL && GELF_ST_VISIBILITY(entry.st_other) == STV_DEFAULT)
      symbol.file = source_file;
    if (symbol.start < symbol.end) TRY(symbol_table_add(table, symbol));
  }
  return SQLITE_OK;
}

bool elf_address_of(const ElfPair *pair, const Mapping *mapping, uint64_t rel_pc, uint64_t *address) {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(pair->code.elf, i, &segment); i++) {
    *address = rel_pc - segment.p_offset + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && rel_pc - segment.p_offset < segment.p_filesz) return true;
  }
  /* A debug file's offsets mean nothing, but the mapping starts with the page where the code does. */
  for (int i = 0; !pair->code.elf && gelf_getphdr(pair->symbols.elf, i, &segment); i++) {
    *address = rel_pc - mapping->offset + segment.p_vaddr / PAGE_SIZE_MIN * PAGE_SIZE_MIN;
    if (segment.p_type == PT_LOAD && segment.p_flags & PF_X) return true;
  }
  return false;
}
