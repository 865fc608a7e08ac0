#include "vtab/binary/elf_dynamic.h"

#include "vtab/binary/elf_segments.h"

bool elf_relocation_at(Elf_Data *data, int index, GElf_Rela *relocation) {
  if (!data) return false;
  if (data->d_type == ELF_T_RELA) return gelf_getrela(data, index, relocation);
  GElf_Rel plain;
  if (!gelf_getrel(data, index, &plain)) return false;
  *relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
  return true;
}

Elf_Data *whole_names(Elf_Data *names) {
  return names && names->d_buf && names->d_size && !((const char *)names->d_buf)[names->d_size - 1] ? names : NULL;
}

static Elf_Data *dynamic_entries(const ElfFile *file) {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(file->elf, i, &segment); i++) {
    if (segment.p_type == PT_DYNAMIC) return elf_data_at(file, segment.p_vaddr, segment.p_filesz, ELF_T_DYN);
  }
  return NULL;
}

/* 0 if there is none. */
static uint64_t value_of(Elf_Data *entries, int64_t tag) {
  GElf_Dyn entry;
  for (int i = 0; entries && gelf_getdyn(entries, i, &entry) && entry.d_tag != DT_NULL; i++) {
    if (entry.d_tag == tag) return entry.d_un.d_val;
  }
  return 0;
}

static const uint32_t *words_at(const ElfFile *file, uint64_t address, uint64_t count) {
  Elf_Data *data = address % 4 ? NULL : elf_data_at(file, address, 4 * count, ELF_T_WORD);
  return data ? data->d_buf : NULL;
}

/* Counts the dynamic symbols by a GNU hash table. It has a word for each symbol but the first few, and the last symbol
 * is the one that ends the last bucket's chain. */
static uint64_t count_by_gnu_hash(const ElfFile *file, uint64_t address) {
  enum { BUCKETS, FIRST_SYMBOL, FILTER_WORDS, HEADER_WORDS = 4, LONGEST_CHAIN = 1 << 20 };
  const uint32_t *header = words_at(file, address, HEADER_WORDS);
  if (!header) return 0;
  address += sizeof *header * HEADER_WORDS + gelf_fsize(file->elf, ELF_T_ADDR, header[FILTER_WORDS], EV_CURRENT);
  const uint32_t *buckets = words_at(file, address, header[BUCKETS]);
  uint64_t last = 0;
  for (uint32_t i = 0; buckets && i < header[BUCKETS]; i++) last = MAX(last, buckets[i]);
  address += 4 * (header[BUCKETS] + last - header[FIRST_SYMBOL]);
  GElf_Phdr segment;
  if (last < header[FIRST_SYMBOL] || !elf_segment_at(file, address, &segment)) return 0;
  uint64_t room = MIN((segment.p_vaddr + segment.p_filesz - address) / 4, LONGEST_CHAIN);
  const uint32_t *chain = words_at(file, address, room);
  for (uint64_t i = 0; chain && i < room; i++) {
    if (chain[i] & 1) return last + i + 1;
  }
  return 0;
}

static uint64_t count_referenced(Elf_Data *relocations) {
  uint64_t count = 0;
  GElf_Rela relocation;
  for (int i = 0; elf_relocation_at(relocations, i, &relocation); i++)
    count = MAX(count, GELF_R_SYM(relocation.r_info) + 1);
  return count;
}

/* Only the hash tables tell how many symbols there are, and GNU's may leave out those that are imported. */
static uint64_t count_symbols(const ElfFile *file, Elf_Data *entries, const DynamicTables *tables) {
  uint64_t hash = value_of(entries, DT_HASH), gnu_hash = value_of(entries, DT_GNU_HASH);
  bool has_long_words = file->header.e_machine == EM_S390 && gelf_getclass(file->elf) == ELFCLASS64;
  const uint32_t *words = hash ? words_at(file, hash + (has_long_words ? 12 : 4), 1) : NULL;
  uint64_t count = words ? *words : gnu_hash ? count_by_gnu_hash(file, gnu_hash) : 0;
  count = MAX(count, count_referenced(tables->relocations));
  return MAX(count, count_referenced(tables->plt_relocations));
}

DynamicTables elf_dynamic_tables(const ElfFile *file) {
  Elf_Data *entries = dynamic_entries(file);
  DynamicTables tables = {
      .got = value_of(entries, DT_PLTGOT), .init = value_of(entries, DT_INIT), .fini = value_of(entries, DT_FINI)};
  uint64_t symbols = value_of(entries, DT_SYMTAB), names = value_of(entries, DT_STRTAB);
  if (!symbols || !names) return tables;
  tables.names = whole_names(elf_data_at(file, names, value_of(entries, DT_STRSZ), ELF_T_BYTE));
  tables.plt_relocations = elf_data_at(file, value_of(entries, DT_JMPREL), value_of(entries, DT_PLTRELSZ),
                                       value_of(entries, DT_PLTREL) == DT_RELA ? ELF_T_RELA : ELF_T_REL);
  tables.relocations = value_of(entries, DT_RELA)
                           ? elf_data_at(file, value_of(entries, DT_RELA), value_of(entries, DT_RELASZ), ELF_T_RELA)
                           : elf_data_at(file, value_of(entries, DT_REL), value_of(entries, DT_RELSZ), ELF_T_REL);
  uint64_t count = count_symbols(file, entries, &tables);
  tables.symbols = elf_data_at(file, symbols, gelf_fsize(file->elf, ELF_T_SYM, count, EV_CURRENT), ELF_T_SYM);
  return tables;
}

const char *dynamic_name(const DynamicTables *tables, const GElf_Sym *symbol) {
  const Elf_Data *names = tables->names;
  return names && symbol->st_name < names->d_size ? (const char *)names->d_buf + symbol->st_name : NULL;
}
