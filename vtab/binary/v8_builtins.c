#include "vtab/binary/v8_builtins.h"

#include "vtab/binary/elf_search.h"
#include "vtab/binary/elf_segments.h"

#define START_NAME "v8_Default_embedded_blob_code_"

typedef struct {
  uint64_t start, size; /* the addresses of the code, and of a word that holds its size */
} Addresses;

static Addresses find_addresses(const ElfFile *file) {
  Addresses found = {0};
  GElf_Shdr header;
  GElf_Sym symbol;
  Elf_Scn *section = elf_section_of_type(file, SHT_SYMTAB, &header);
  Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
  for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
    const char *name = elf_strptr(file->elf, header.sh_link, symbol.st_name);
    if (name && !strcmp(name, START_NAME)) found.start = symbol.st_value;
    if (name && !strcmp(name, START_NAME "size_")) found.size = symbol.st_value;
  }
  return found;
}

/* 0 if no segment holds the address. */
static uint64_t offset_of(const ElfFile *file, uint64_t address) {
  GElf_Phdr segment;
  return address && elf_segment_at(file, address, &segment) ? address - segment.p_vaddr + segment.p_offset : 0;
}

static V8Builtins find_in(const ElfPair *pair) {
  if (!pair->code.elf || !pair->symbols.elf) return (V8Builtins){0};
  Addresses addresses = find_addresses(&pair->symbols);
  uint64_t start = offset_of(&pair->code, addresses.start), size_at = offset_of(&pair->code, addresses.size);
  uint32_t size = 0;
  Elf_Data *word =
      start && size_at ? elf_getdata_rawchunk(pair->code.elf, (int64_t)size_at, sizeof size, ELF_T_WORD) : NULL;
  if (word) memcpy(&size, word->d_buf, sizeof size);
  return (V8Builtins){start, size};
}

int v8_builtins_find(const SymbolSources *sources, const Binary *binary, V8Builtins *builtins) {
  ElfPair pair = {0};
  int rc = elf_pair_find(sources, binary, &(BinaryStatus){0}, &pair);
  *builtins = find_in(&pair);
  elf_pair_close(&pair);
  return rc;
}
