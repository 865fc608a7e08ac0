#include "vtab/symbols/resolver.h"

#include "vtab/symbols/elf_symbols.h"
#include "vtab/symbols/plt.h"

static void close_binary(Resolver *resolver) {
  elf_pair_close(&resolver->files);
  symbol_table_free(&resolver->own);
  symbol_table_free(&resolver->stubs);
  jit_map_free(&resolver->jit);
  resolver->embedded = NULL;
  resolver->kernel_list = NULL;
  resolver->shift = 0;
}

static int open_elf(Resolver *resolver, Binary *binary) {
  ElfPair *files = &resolver->files;
  TRY(elf_pair_find(resolver->sources, binary, files));
  if (!files->code.elf && !files->symbols.elf) return SQLITE_OK;
  TRY(elf_symbols_add(&files->symbols, SHT_SYMTAB, &resolver->own));
  TRY(elf_symbols_add(&files->code, SHT_DYNSYM, &resolver->own));
  TRY(symbol_table_finish(&resolver->own));
  TRY(plt_symbols_add(&files->code, &resolver->own, &resolver->stubs));
  return symbol_table_finish(&resolver->stubs);
}

static void find_kernel_shift(Resolver *resolver, const Binary *binary) {
  if (!binary->reference.address) return;
  const Symbol *own = symbol_table_named(&resolver->own, binary->reference.name);
  uint64_t address = resolver->kernel_list
                         ? kallsyms_address_of(&resolver->kallsyms, resolver->kernel_list, binary->reference.name)
                     : own ? own->start
                           : 0;
  if (address) resolver->shift = address - binary->reference.address;
}

static int open_kernel_code(Resolver *resolver, Binary *binary) {
  if (!resolver->has_kallsyms &&
      !(resolver->lookahead && kernel_lookahead_take(resolver->lookahead, resolver->kernel, &resolver->kallsyms)))
    TRY(kallsyms_load(&resolver->kallsyms, resolver->sources, resolver->kernel, resolver->sources->job));
  resolver->has_kallsyms = true;
  resolver->kernel_list = kallsyms_list(&resolver->kallsyms, binary->kind == BINARY_MODULE ? binary->module : NULL);
  bool can_be_placed = binary->kind == BINARY_MODULE || binary->reference.address;
  if (!resolver->kernel_list && binary->build_id && can_be_placed) TRY(open_elf(resolver, binary));
  bool has_symbols = resolver->kernel_list || resolver->own.address_count;
  binary->problem = has_symbols ? PROBLEM_NO_SYMBOL : resolver->kallsyms.problem;
  if (!has_symbols && binary->problem == PROBLEM_NO_SYMBOL) binary->problem = PROBLEM_MISSING;
  find_kernel_shift(resolver, binary);
  return SQLITE_OK;
}

static int open_embedded(Resolver *resolver, const Embedded *embedded, uint32_t file) {
  resolver->embedded = &embedded->files.items[file];
  for (uint32_t i = resolver->embedded->first_symbol; i < resolver->embedded->end_symbol; i++) {
    const EmbeddedSymbol *symbol = &embedded->symbols.items[i];
    uint64_t end = symbol->address + MIN(symbol->size, UINT64_MAX - symbol->address);
    TRY(symbol_table_add(&resolver->own, (Symbol){symbol->address, end, symbol->name, .rank = RANK_SIZED}));
  }
  return symbol_table_finish(&resolver->own);
}

int resolver_open(Resolver *resolver, Binary *binary) {
  close_binary(resolver);
  resolver->binary = binary;
  binary->problem = PROBLEM_NO_SYMBOL;
  const Embedded *embedded = &resolver->sources->recording->embedded;
  uint32_t file = map_get(&embedded->file_by_path, key_of_pointer(binary->path));
  if (file != NO_ID && !(binary->is_kernel && resolver->sources->kallsyms))
    return open_embedded(resolver, embedded, file);
  switch (binary->kind) {
    case BINARY_FILE:
    case BINARY_VDSO:
      return open_elf(resolver, binary);
    case BINARY_KERNEL:
    case BINARY_MODULE:
      return open_kernel_code(resolver, binary);
    case BINARY_FUNCTION:
      TRY(symbol_table_add(&resolver->own, (Symbol){.end = UINT64_MAX, .name = binary->symbol}));
      return symbol_table_finish(&resolver->own);
    case BINARY_JIT:
      return jit_map_load(&resolver->jit, resolver->sources, binary);
    default:
      binary->problem = PROBLEM_UNMAPPED;
      return SQLITE_OK;
  }
}

int resolver_open_files(Resolver *resolver, Binary *binary) {
  close_binary(resolver);
  resolver->binary = binary;
  TRY(binary->is_kernel ? open_elf(resolver, binary) : elf_pair_find(resolver->sources, binary, &resolver->files));
  find_kernel_shift(resolver, binary);
  return SQLITE_OK;
}

/* A list from the recorded boot has the module where it was. In any other, its first symbol marks its start. */
static uint64_t module_start(const Resolver *resolver, const Mapping *mapping) {
  if (!resolver->kernel_list) return 0;
  uint64_t first = kallsyms_address_of(&resolver->kallsyms, resolver->kernel_list, NULL);
  return first >= mapping->start && first < mapping->end ? mapping->start : first;
}

/* simpleperf gives the code of a JIT, and of a module whose place it did not learn, the addresses that it had. */
static Symbol *find_embedded(const Resolver *resolver, const Mapping *mapping, uint64_t rel_pc) {
  const EmbeddedFile *file = resolver->embedded;
  uint64_t in_mapping = rel_pc - mapping->offset,
           offset = file->first_offset == NO_VALUE ? 0 : (uint64_t)file->first_offset;
  bool counts_in_file = file->kind == EMBEDDED_ELF && file->first_offset != NO_VALUE && file->first_offset != -1;
  uint64_t address = file->kind == EMBEDDED_DEX   ? rel_pc
                     : counts_in_file             ? rel_pc - offset + file->first_address
                     : file->kind == EMBEDDED_ELF ? in_mapping + file->first_address
                                                  : in_mapping - offset + file->first_address;
  Symbol *symbol = symbol_table_find(&resolver->own, address);
  return symbol ? symbol : symbol_table_find(&resolver->own, mapping->start + in_mapping);
}

bool resolver_address(const Resolver *resolver, const Mapping *mapping, uint64_t rel_pc, uint64_t *address) {
  const Binary *binary = resolver->binary;
  if (binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO)
    return elf_address_of(&resolver->files, mapping, rel_pc, address);
  *address = rel_pc + resolver->shift + (binary->kind == BINARY_MODULE ? module_start(resolver, mapping) : 0);
  return true;
}

int resolver_find(Resolver *resolver, const Mapping *mapping, uint64_t rel_pc, Symbol **symbol) {
  uint64_t address;
  *symbol = NULL;
  if (resolver->embedded) {
    *symbol = find_embedded(resolver, mapping, rel_pc);
  } else if (resolver->binary->kind == BINARY_JIT) {
    *symbol = jit_map_find(&resolver->jit, rel_pc);
  } else if (resolver_address(resolver, mapping, rel_pc, &address)) {
    if (resolver->kernel_list) return kallsyms_find(&resolver->kallsyms, resolver->kernel_list, address, symbol);
    if (!(*symbol = symbol_table_find(&resolver->stubs, address))) *symbol = symbol_table_find(&resolver->own, address);
  }
  return SQLITE_OK;
}

void resolver_free(Resolver *resolver) {
  close_binary(resolver);
  kallsyms_free(&resolver->kallsyms);
}
