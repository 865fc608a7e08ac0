#include "vtab/binary/elf_symbols.h"

#include "vtab/binary/elf_dynamic.h"
#include "vtab/binary/plt.h"

enum { USUAL_STUB_SIZE = 16 };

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

/* A symbol without a size ends at `limit`. */
static Symbol symbol_of(const ElfFile *file, const GElf_Sym *entry, const char *name, uint64_t limit) {
  int type = GELF_ST_TYPE(entry->st_info);
  Symbol symbol = {.start = entry->st_value, .name = name, .rank = rank_of(entry), .is_ifunc = type == STT_GNU_IFUNC};
  if (file->header.e_machine == EM_ARM && type != STT_NOTYPE) symbol.start &= ~UINT64_C(1); /* the Thumb bit */
  symbol.end = entry->st_size ? symbol.start + entry->st_size : limit;
  return symbol;
}

/* The sorted table in .eh_frame_hdr, which has the start of each function with unwind data. */
typedef struct {
  uint64_t address;
  const int32_t *pairs; /* a function's start and its unwind data, both relative to `address` */
  size_t count;
} FunctionStarts;

static FunctionStarts function_starts(const ElfFile *file) {
  enum { HEADER_WORDS = 3 };
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
    if (segment.p_type != PT_GNU_EH_FRAME) continue;
    Elf_Data *encodings = elf_data_at(file, segment.p_vaddr, 4, ELF_T_BYTE);
    bool is_usual = encodings && !memcmp(encodings->d_buf, "\x01\x1b\x03\x3b", 4);
    Elf_Data *data = is_usual ? elf_data_at(file, segment.p_vaddr, segment.p_filesz / 4 * 4, ELF_T_SWORD) : NULL;
    if (!data || data->d_size / 4 < HEADER_WORDS) break;
    const int32_t *words = data->d_buf;
    return (FunctionStarts){segment.p_vaddr, words + HEADER_WORDS,
                            MIN((uint32_t)words[2], (data->d_size / 4 - HEADER_WORDS) / 2)};
  }
  return (FunctionStarts){0};
}

/* In a stripped file, a symbol without a size would cover the nameless functions after it. The unwind table shows where
 * the next of them starts. */
static void end_at_unnamed_functions(const ElfFile *file, SymbolTable *table) {
  FunctionStarts starts = {0};
  for (uint32_t i = 0; i < table->symbols.count; i++) {
    Symbol *symbol = &table->symbols.items[i];
    if (symbol->rank & RANK_SIZED) continue;
    if (!starts.pairs && !(starts = function_starts(file)).pairs) return;
    size_t low = 0;
    for (size_t high = starts.count; low < high;) {
      size_t middle = low + (high - low) / 2;
      if (starts.address + (uint64_t)starts.pairs[2 * middle] > symbol->start) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    if (low < starts.count) symbol->end = MIN(symbol->end, starts.address + (uint64_t)starts.pairs[2 * low]);
  }
}

/* Adds the exported functions of a file without section headers. Plain labels are skipped, since they may be data, and
 * so are _init and _fini, since nothing shows where they end. */
static int add_exported(const ElfFile *file, SymbolTable *table) {
  DynamicTables tables = elf_dynamic_tables(file);
  GElf_Sym entry;
  for (int i = 0; tables.symbols && gelf_getsym(tables.symbols, i, &entry); i++) {
    int type = GELF_ST_TYPE(entry.st_info);
    const char *name = dynamic_name(&tables, &entry);
    GElf_Phdr segment;
    if (!is_function_name(name, type) || entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS) continue;
    if (!entry.st_size && (type == STT_NOTYPE || entry.st_value == tables.init || entry.st_value == tables.fini))
      continue;
    if (!elf_segment_at(file, entry.st_value, &segment) || !(segment.p_flags & PF_X)) continue;
    Symbol symbol = symbol_of(file, &entry, name, segment.p_vaddr + segment.p_filesz);
    if (symbol.start < symbol.end) TRY(symbol_table_add(table, symbol));
  }
  return SQLITE_OK;
}

static int add_section(const ElfFile *file, uint32_t section_type, SymbolTable *table) {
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

    Symbol symbol = symbol_of(file, &entry, name, section.sh_addr + section.sh_size);
    /* A symbol on a PLT stub must not cover the stubs after it. */
    if (!entry.st_size && section_holds_stubs(elf_section_name(file, &section)))
      symbol.end = MIN(symbol.end, symbol.start + USUAL_STUB_SIZE);
    /* A linker may list hidden globals among the last file's locals. */
    if (GELF_ST_BIND(entry.st_info) == STB_LOCAL && GELF_ST_VISIBILITY(entry.st_other) == STV_DEFAULT)
      symbol.file = source_file;
    if (symbol.start < symbol.end) TRY(symbol_table_add(table, symbol));
  }
  return SQLITE_OK;
}

int elf_symbols_add(const ElfFile *file, uint32_t section_type, SymbolTable *table) {
  if (section_type != SHT_DYNSYM) return add_section(file, section_type, table);
  bool is_stripped = !table->symbols.count;
  TRY(elf_has_sections(file) ? add_section(file, section_type, table) : add_exported(file, table));
  if (is_stripped) end_at_unnamed_functions(file, table);
  return SQLITE_OK;
}

static bool is_variable(const GElf_Sym *entry) {
  return GELF_ST_TYPE(entry->st_info) == STT_OBJECT && entry->st_size && entry->st_shndx != SHN_UNDEF &&
         (entry->st_shndx < SHN_LORESERVE || entry->st_shndx == SHN_XINDEX);
}

static int add_variable(const ElfFile *file, const GElf_Sym *entry, const char *name, SymbolTable *table) {
  Symbol symbol = {entry->st_value, entry->st_value + entry->st_size, name, .rank = rank_of(entry)};
  GElf_Shdr section;
  bool is_unloaded = gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &section) && !(section.sh_flags & SHF_ALLOC);
  return name && *name && symbol.start < symbol.end && !is_unloaded ? symbol_table_add(table, symbol) : SQLITE_OK;
}

int elf_variables_add(const ElfFile *file, uint32_t section_type, SymbolTable *table) {
  if (!file->elf || file->header.e_type == ET_REL) return SQLITE_OK; /* a module's variables have no addresses */
  GElf_Shdr header = {0};
  DynamicTables tables =
      section_type == SHT_DYNSYM && !elf_has_sections(file) ? elf_dynamic_tables(file) : (DynamicTables){0};
  Elf_Data *data =
      tables.symbols ? tables.symbols : elf_getdata(elf_section_of_type(file, section_type, &header), NULL);
  GElf_Sym entry;
  for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
    if (!is_variable(&entry)) continue;
    const char *name =
        tables.symbols ? dynamic_name(&tables, &entry) : elf_strptr(file->elf, header.sh_link, entry.st_name);
    TRY(add_variable(file, &entry, name, table));
  }
  return SQLITE_OK;
}
