#include "vtab/binary/plt.h"

#include "vtab/base/bytes.h"
#include "vtab/base/map.h"

typedef struct {
  const ElfFile *code;
  const SymbolTable *functions;
  SymbolTable *stubs;
  ARRAY(const char *) targets; /* a name, or NULL, for each relocation */
  Map target_by_slot;          /* by the address of the GOT slot that it fills */
} Plt;

static bool relocation_at(Elf_Data *data, const GElf_Shdr *header, int index, GElf_Rela *relocation) {
  if (header->sh_type == SHT_RELA) return gelf_getrela(data, index, relocation);
  GElf_Rel plain;
  if (!gelf_getrel(data, index, &plain)) return false;
  *relocation = (GElf_Rela){plain.r_offset, plain.r_info, 0};
  return true;
}

/* With `is_plt`, a relocation without a symbol is an ifunc's, and its addend is that function's address. */
static int add_targets(Plt *plt, const char *section_name, bool is_plt) {
  Elf *elf = plt->code->elf;
  GElf_Shdr header, symbols_header;
  Elf_Data *data = elf_getdata(elf_section_named(plt->code, section_name, &header), NULL);
  Elf_Scn *symbols_section = data ? elf_getscn(elf, header.sh_link) : NULL;
  Elf_Data *symbols = gelf_getshdr(symbols_section, &symbols_header) ? elf_getdata(symbols_section, NULL) : NULL;
  GElf_Rela relocation;
  for (int i = 0; data && relocation_at(data, &header, i, &relocation); i++) {
    int index = (int)GELF_R_SYM(relocation.r_info);
    if (!index && !is_plt) continue;
    GElf_Sym entry;
    const Symbol *ifunc = index ? NULL : symbol_table_find(plt->functions, (uint64_t)relocation.r_addend);
    const char *name = ifunc ? ifunc->name : NULL;
    if (index && symbols && gelf_getsym(symbols, index, &entry))
      name = elf_strptr(elf, symbols_header.sh_link, entry.st_name);
    TRY(array_push(&plt->targets, name));
    TRY(map_put(&plt->target_by_slot, (Key){relocation.r_offset, 0}, plt->targets.count - 1));
  }
  return SQLITE_OK;
}

static int add_stub(Plt *plt, uint32_t target, uint64_t start, uint64_t size) {
  if (target >= plt->targets.count || !plt->targets.items[target]) return SQLITE_OK;
  char *name = sqlite3_mprintf("%s@plt", plt->targets.items[target]);
  if (!name) return SQLITE_NOMEM;
  int rc = symbol_table_add_copy(plt->stubs, (Symbol){start, start + size, name, .rank = RANK_SIZED}, strlen(name));
  sqlite3_free(name);
  return rc;
}

/* On x86-64 a stub jumps through its GOT slot, which says what it calls whatever the linker's layout. */
static int add_decoded_stubs(Plt *plt, const char *section_name) {
  static const uint8_t endbr64[] = {0xf3, 0x0f, 0x1e, 0xfa}, jump_through[] = {0xff, 0x25};
  enum { BND_PREFIX = 0xf2, JUMP_SIZE = 6 };
  GElf_Shdr header;
  Elf_Data *data = elf_getdata(elf_section_named(plt->code, section_name, &header), NULL);
  if (!data || !data->d_buf) return SQLITE_OK;
  const uint8_t *bytes = data->d_buf;
  size_t stub_size = header.sh_entsize == 8 ? 8 : 16;
  for (size_t start = 0; start + stub_size <= data->d_size; start += stub_size) {
    size_t at = start + (memcmp(bytes + start, endbr64, sizeof endbr64) ? 0 : sizeof endbr64);
    if (at + JUMP_SIZE + 6 <= start + stub_size && bytes[at] == 0x41 && bytes[at + 1] == 0xbb)
      at += 6; /* mold's mov to r11d */
    at += bytes[at] == BND_PREFIX;
    if (at + JUMP_SIZE > start + stub_size || memcmp(bytes + at, jump_through, sizeof jump_through) != 0) continue;
    int64_t distance = (int32_t)load_u32(bytes + at + 2, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    Key slot = {header.sh_addr + at + JUMP_SIZE + (uint64_t)distance, 0};
    TRY(add_stub(plt, map_get(&plt->target_by_slot, slot), header.sh_addr + start, stub_size));
  }
  return SQLITE_OK;
}

/* Elsewhere stubs of one size follow a header, in the order of their relocations. */
static int add_counted_stubs(Plt *plt) {
  static const struct {
    uint16_t machine, header_size, stub_size;
  } layouts[] = {{EM_AARCH64, 32, 16}, {EM_RISCV, 32, 16}, {EM_386, 16, 16}, {EM_ARM, 20, 12}, {EM_S390, 32, 32}};
  GElf_Shdr header;
  if (!elf_section_named(plt->code, ".plt", &header)) return SQLITE_OK;
  for (size_t i = 0; i < COUNT_OF(layouts); i++) {
    if (layouts[i].machine != plt->code->header.e_machine) continue;
    uint64_t size = layouts[i].stub_size, offset = layouts[i].header_size;
    /* Stubs that check branch targets or pointers are half as long again. */
    if (layouts[i].machine == EM_AARCH64 && header.sh_size == offset + 24 * (uint64_t)plt->targets.count) size = 24;
    for (uint32_t target = 0; target < plt->targets.count && offset + size <= header.sh_size;
         target++, offset += size) {
      TRY(add_stub(plt, target, header.sh_addr + offset, size));
    }
  }
  return SQLITE_OK;
}

static int add_stubs(Plt *plt) {
  TRY(add_targets(plt, ".rela.plt", true));
  TRY(add_targets(plt, ".rel.plt", true));
  if (plt->code->header.e_machine != EM_X86_64) return add_counted_stubs(plt);
  TRY(add_targets(plt, ".rela.dyn", false));
  TRY(add_decoded_stubs(plt, ".plt"));
  TRY(add_decoded_stubs(plt, ".plt.sec"));
  return add_decoded_stubs(plt, ".plt.got");
}

int plt_symbols_add(const ElfFile *code, const SymbolTable *functions, SymbolTable *stubs) {
  Plt plt = {code, functions, stubs};
  int rc = add_stubs(&plt);
  array_free(&plt.targets);
  map_free(&plt.target_by_slot);
  return rc;
}
