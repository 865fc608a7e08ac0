#include "vtab/binary/plt.h"

#include "vtab/base/map.h"
#include "vtab/binary/elf_dynamic.h"
#include "vtab/binary/elf_segments.h"
#include "vtab/binary/plt_stub.h"

typedef struct {
  const ElfFile *code;
  const SymbolTable *functions;
  const StubFormat *format;
  DynamicTables dynamic;
  SymbolTable ifuncs;
  ARRAY(PltStub) stubs;
  /* The target of each slot that a stub jumps through: "" if it has no name, and NULL if it has no relocation. */
  ARRAY(const char *) targets;
  Map target_by_slot;
} Plt;

bool section_holds_stubs(const char *name) {
  static const char *const names[] = {".plt", ".plt.sec", ".plt.got", ".plt.bnd", ".iplt", NULL};
  return name && text_is_one_of(name, names);
}

static int find_stubs(Plt *plt, const Elf_Data *data, uint64_t address) {
  if (!data || !data->d_buf) return SQLITE_OK;
  for (size_t at = 0; at < data->d_size; at += plt->format->alignment) {
    PltStub stub = {address + at}, *before = plt->stubs.count ? array_last(&plt->stubs) : NULL;
    if (!plt->format->decode((Bytes){(uint8_t *)data->d_buf + at, data->d_size - at}, plt->dynamic.got, &stub))
      continue;
    if (before && stub.address - before->address < before->size) {
      if (before->slot == stub.slot) continue; /* the previous stub again, without its first instruction */
      before->size = stub.address - before->address;
    }
    stub.size = MIN(stub.size, data->d_size - at);
    uint32_t id;
    TRY(array_push(&plt->stubs, stub));
    TRY(map_intern(&plt->target_by_slot, ((Key){stub.slot, 0}), &plt->targets, &id, NULL));
  }
  return SQLITE_OK;
}

static const char *target_of(const Plt *plt, const PltStub *stub) {
  return plt->targets.items[map_get(&plt->target_by_slot, (Key){stub->slot, 0})];
}

static const char *name_starting_at(const SymbolTable *table, uint64_t address) {
  const Symbol *symbol = symbol_table_find(table, address);
  return symbol && symbol->start == address ? symbol->name : NULL;
}

/* A relocation without a symbol gives the address of an ifunc's resolver: as its addend, or else in the slot. */
static const char *ifunc_name(const Plt *plt, const GElf_Rela *relocation) {
  uint64_t address = (uint64_t)relocation->r_addend;
  bool is_32_bit = gelf_getclass(plt->code->elf) == ELFCLASS32;
  Elf_Data *slot = !address && is_32_bit ? elf_data_at(plt->code, relocation->r_offset, 4, ELF_T_WORD) : NULL;
  if (slot) address = load_u32(slot->d_buf, false);
  if (plt->code->header.e_machine == EM_ARM) address &= ~UINT64_C(1); /* the Thumb bit */
  const char *name = name_starting_at(&plt->ifuncs, address);
  return name ? name : name_starting_at(plt->functions, address);
}

static void name_targets(Plt *plt, Elf_Data *relocations) {
  GElf_Rela relocation;
  for (int i = 0; elf_relocation_at(relocations, i, &relocation); i++) {
    uint32_t id = map_get(&plt->target_by_slot, (Key){relocation.r_offset, 0});
    if (id == NO_ID || plt->targets.items[id]) continue;
    int index = (int)GELF_R_SYM(relocation.r_info);
    GElf_Sym symbol;
    const char *name = index ? NULL : ifunc_name(plt, &relocation);
    if (index && plt->dynamic.symbols && gelf_getsym(plt->dynamic.symbols, index, &symbol))
      name = dynamic_name(&plt->dynamic, &symbol);
    plt->targets.items[id] = name ? name : "";
  }
}

/* Keeps the stubs whose slot has a PLT relocation, and those of GNU ld's .plt.got, which directly follow other stubs
 * and are padded to 8 bytes. Any other jump through a slot may be part of a function. */
static void keep_sure_stubs(Plt *plt) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < plt->stubs.count; i++) {
    PltStub stub = plt->stubs.items[i];
    const PltStub *before = kept ? &plt->stubs.items[kept - 1] : NULL;
    bool follows = before && before->address + before->size == stub.address;
    if (target_of(plt, &stub) || (follows && stub.is_short)) plt->stubs.items[kept++] = stub;
  }
  plt->stubs.count = kept;
}

/* Finds the stubs in a file without section headers. Only stubs jump through the slots of the PLT's relocations, so it
 * is safe to search all the code. */
static int read_segments(Plt *plt) {
  plt->dynamic = elf_dynamic_tables(plt->code);
  GElf_Phdr segment;
  for (int i = 0; plt->dynamic.plt_relocations && gelf_getphdr(plt->code->elf, i, &segment); i++) {
    if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X)) continue;
    uint64_t skipped = -segment.p_vaddr % plt->format->alignment, start = segment.p_vaddr + skipped;
    TRY(find_stubs(plt, elf_data_at(plt->code, start, segment.p_filesz - skipped, ELF_T_BYTE), start));
    if (plt->stubs.count) break;
  }
  name_targets(plt, plt->dynamic.plt_relocations);
  keep_sure_stubs(plt);
  name_targets(plt, plt->dynamic.relocations);
  return SQLITE_OK;
}

static int read_sections(Plt *plt) {
  const ElfFile *code = plt->code;
  GElf_Shdr header;
  if (elf_section_named(code, ".got.plt", &header) || elf_section_named(code, ".got", &header))
    plt->dynamic.got = header.sh_addr;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(code->elf, section));) {
    if (gelf_getshdr(section, &header) && section_holds_stubs(elf_section_name(code, &header)))
      TRY(find_stubs(plt, elf_getdata(section, NULL), header.sh_addr));
  }
  plt->dynamic.symbols = elf_getdata(elf_section_of_type(code, SHT_DYNSYM, &header), NULL);
  if (plt->dynamic.symbols) plt->dynamic.names = whole_names(elf_getdata(elf_getscn(code->elf, header.sh_link), NULL));
  for (Elf_Scn *section = NULL; plt->stubs.count && (section = elf_nextscn(code->elf, section));) {
    if (gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC &&
        (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
      name_targets(plt, elf_getdata(section, NULL));
  }
  return SQLITE_OK;
}

static int add_stub(const Plt *plt, const PltStub *stub, SymbolTable *table) {
  const char *target = target_of(plt, stub);
  if (!target || !*target) return SQLITE_OK;
  /* lld moves the symbol of an ifunc whose address is taken to its stub, and mold has symbols like name$plt. */
  const char *own = name_starting_at(plt->functions, stub->address);
  if (own && !strchr(own, '$')) target = own;
  char *name = sqlite3_mprintf("%s@plt", target);
  if (!name) return SQLITE_NOMEM;
  Symbol symbol = {stub->address, stub->address + stub->size, name, .rank = RANK_SIZED};
  int rc = symbol_table_add_copy(table, symbol, strlen(name));
  sqlite3_free(name);
  return rc;
}

static int add_stubs(Plt *plt, SymbolTable *table) {
  for (uint32_t i = 0; i < plt->functions->symbols.count; i++) {
    const Symbol *symbol = &plt->functions->symbols.items[i];
    if (symbol->is_ifunc) TRY(symbol_table_add(&plt->ifuncs, *symbol));
  }
  TRY(symbol_table_finish(&plt->ifuncs));
  TRY(elf_has_sections(plt->code) ? read_sections(plt) : read_segments(plt));
  for (uint32_t i = 0; i < plt->stubs.count; i++) TRY(add_stub(plt, &plt->stubs.items[i], table));
  return SQLITE_OK;
}

int plt_symbols_add(const ElfFile *code, const SymbolTable *functions, SymbolTable *stubs) {
  Plt plt = {code, functions, stub_format_of(code->header.e_machine)};
  int rc = plt.format ? add_stubs(&plt, stubs) : SQLITE_OK;
  symbol_table_free(&plt.ifuncs);
  array_free(&plt.stubs);
  array_free(&plt.targets);
  map_free(&plt.target_by_slot);
  return rc;
}
