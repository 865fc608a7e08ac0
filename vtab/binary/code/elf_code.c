#include "vtab/binary/code/elf_code.h"

#include "vtab/binary/elf_dynamic.h"
#include "vtab/binary/elf_segments.h"

/* Reads through the .text section, since a kernel module has no segments, and nor do the files of older versions of
 * perf inject --jit. */
static Elf_Data *text_at(const ElfFile *file, uint64_t address, uint64_t size) {
  GElf_Shdr text;
  if (!elf_section_named(file, ".text", &text)) return NULL;
  uint64_t skipped = address - text.sh_addr;
  if (skipped >= text.sh_size || size > text.sh_size - skipped) return NULL;
  return elf_getdata_rawchunk(file->elf, (int64_t)(text.sh_offset + skipped), size, ELF_T_BYTE);
}

Bytes elf_code_at(const ElfFile *file, uint64_t address, uint64_t size) {
  if (!file->elf || !size) return (Bytes){0};
  Elf_Data *data = text_at(file, address, size);
  if (!data) data = elf_data_at(file, address, size, ELF_T_BYTE);
  return data && data->d_buf ? (Bytes){data->d_buf, data->d_size} : (Bytes){0};
}

static bool has_function_at(const ElfFile *file, uint32_t section_type, uint64_t value) {
  GElf_Shdr header;
  GElf_Sym symbol;
  Elf_Data *symbols = elf_getdata(elf_section_of_type(file, section_type, &header), NULL);
  for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
    if (symbol.st_value == value && GELF_ST_TYPE(symbol.st_info) != STT_OBJECT) return true;
  }
  return false;
}

Machine elf_machine_at(const ElfFile *file, uint64_t start) {
  const GElf_Ehdr *header = &file->header;
  bool is_thumb = header->e_machine == EM_ARM &&
                  (has_function_at(file, SHT_SYMTAB, start | 1) || has_function_at(file, SHT_DYNSYM, start | 1));
  return (Machine){header->e_machine, header->e_ident[EI_CLASS] == ELFCLASS64, header->e_ident[EI_DATA] == ELFDATA2MSB,
                   is_thumb};
}

static int add_name(Relocations *relocations, uint64_t address, const char *name) {
  uint32_t id;
  return map_intern(&relocations->name_by_address, (Key){address}, &relocations->names, &id, name ? name : "");
}

static const char *symbol_name(const DynamicTables *tables, const GElf_Rela *relocation) {
  GElf_Sym symbol;
  bool is_there = tables->symbols && gelf_getsym(tables->symbols, (int)GELF_R_SYM(relocation->r_info), &symbol);
  return is_there ? dynamic_name(tables, &symbol) : NULL;
}

static int read_module(Relocations *relocations, const ElfFile *file) {
  GElf_Shdr header;
  GElf_Rela relocation;
  DynamicTables tables = {elf_getdata(elf_section_of_type(file, SHT_SYMTAB, &header), NULL)};
  if (tables.symbols) tables.names = whole_names(elf_getdata(elf_getscn(file->elf, header.sh_link), NULL));
  Elf_Scn *section = elf_section_named(file, ".rela.text", &header);
  Elf_Data *data = elf_getdata(section ? section : elf_section_named(file, ".rel.text", &header), NULL);
  for (int i = 0; elf_relocation_at(data, i, &relocation); i++)
    TRY(add_name(relocations, relocation.r_offset, symbol_name(&tables, &relocation)));
  return SQLITE_OK;
}

/* Only slots of the GOT are named. Any other pointer is a variable, which may have changed by the time of the call. */
static int read_slots(Relocations *relocations, const DynamicTables *tables, Elf_Data *data, const GElf_Shdr *got,
                      const SymbolTable *functions) {
  GElf_Rela relocation;
  for (int i = 0; elf_relocation_at(data, i, &relocation); i++) {
    if (relocation.r_offset - got->sh_addr >= got->sh_size) continue;
    const Symbol *own = symbol_table_find(functions, (uint64_t)relocation.r_addend);
    const char *name = GELF_R_SYM(relocation.r_info)                        ? symbol_name(tables, &relocation)
                       : own && own->start == (uint64_t)relocation.r_addend ? own->name
                                                                            : NULL;
    TRY(add_name(relocations, relocation.r_offset, name));
  }
  return SQLITE_OK;
}

int relocations_read(Relocations *relocations, const ElfFile *file, const SymbolTable *functions) {
  static const char *const sections[] = {".got", ".got.plt"};
  if (file->header.e_type == ET_REL) return read_module(relocations, file);
  DynamicTables tables = elf_dynamic_tables(file);
  for (size_t i = 0; i < COUNT_OF(sections); i++) {
    GElf_Shdr got;
    if (!elf_section_named(file, sections[i], &got)) continue;
    TRY(read_slots(relocations, &tables, tables.relocations, &got, functions));
    TRY(read_slots(relocations, &tables, tables.plt_relocations, &got, functions));
  }
  return SQLITE_OK;
}

const char *relocations_find(const Relocations *relocations, uint64_t address) {
  uint32_t id = map_get(&relocations->name_by_address, (Key){address});
  return id == NO_ID ? NULL : relocations->names.items[id];
}

void relocations_free(Relocations *relocations) {
  array_free(&relocations->names);
  map_free(&relocations->name_by_address);
}
