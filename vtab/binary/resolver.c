#include "vtab/binary/resolver.h"

#include "vtab/binary/elf_symbols.h"
#include "vtab/binary/go_symbols.h"
#include "vtab/binary/jit_image.h"
#include "vtab/binary/plt.h"

static void close_binary(Resolver *resolver) {
  elf_pair_close(&resolver->files);
  symbol_table_free(&resolver->own);
  symbol_table_free(&resolver->stubs);
  symbol_table_free(&resolver->listed);
  jit_map_free(&resolver->jit);
  resolver->list = NULL;
  resolver->unopened = NULL;
  resolver->found_listed = false;
  resolver->kernel_list = NULL;
  resolver->shift = 0;
}

static int open_elf(Resolver *resolver, const Binary *binary, BinaryStatus *status) {
  ElfPair *files = &resolver->files;
  TRY(elf_pair_find(resolver->sources, binary, status, files));
  if (!files->code.elf && !files->symbols.elf) return SQLITE_OK;
  TRY(elf_symbols_add(&files->symbols, SHT_SYMTAB, &resolver->own));
  TRY(elf_symbols_add(&files->code, SHT_DYNSYM, &resolver->own));
  TRY(go_symbols_add(resolver->sources, files, &resolver->own));
  TRY(symbol_table_finish(&resolver->own));
  TRY(plt_symbols_add(&files->code, &resolver->own, &resolver->stubs));
  return symbol_table_finish(&resolver->stubs);
}

static int open_user_code(Resolver *resolver, const Binary *binary, BinaryStatus *status) {
  TRY(open_elf(resolver, binary, status));
  bool has_elf = resolver->files.code.elf || resolver->files.symbols.elf || binary->build_id;
  if (!has_elf && (path_is_memory_file(binary->path) || path_is_runtime_image(binary->path)))
    status->problem = PROBLEM_RUNTIME_FILE;
  return SQLITE_OK;
}

static void find_kernel_shift(Resolver *resolver, const Binary *binary) {
  const Host *host = binary->host;
  if (binary->kind != BINARY_KERNEL || !host->reference_address) return;
  const Symbol *own = symbol_table_named(&resolver->own, host->reference_name);
  uint64_t address = resolver->kernel_list
                         ? kallsyms_address_of(&resolver->kallsyms, resolver->kernel_list, host->reference_name)
                     : own ? own->start
                           : 0;
  if (address) resolver->shift = address - host->reference_address;
}

static int load_kallsyms(Resolver *resolver, const Host *host) {
  if (resolver->kallsyms_host && kallsyms_are_alike(resolver->sources, resolver->kallsyms_host, host)) return SQLITE_OK;
  kallsyms_free(&resolver->kallsyms);
  resolver->kallsyms_host = host;
  if (resolver->lookahead && kernel_lookahead_take(resolver->lookahead, host, &resolver->kallsyms)) return SQLITE_OK;
  return kallsyms_load(&resolver->kallsyms, resolver->sources, host, resolver->sources->job);
}

bool resolver_may_use_kernel_file(const Binary *binary) {
  return binary->build_id && (binary->kind == BINARY_MODULE || binary->host->reference_address);
}

static int open_kernel_code(Resolver *resolver, const Binary *binary, BinaryStatus *status) {
  TRY(load_kallsyms(resolver, binary->host));
  resolver->kernel_list = kallsyms_list(&resolver->kallsyms, binary->kind == BINARY_MODULE ? binary->module : NULL);
  if (!resolver->kernel_list && resolver_may_use_kernel_file(binary)) TRY(open_elf(resolver, binary, status));
  bool has_symbols = resolver->kernel_list || resolver->own.address_count;
  status->problem = has_symbols ? PROBLEM_NO_SYMBOL : resolver->kallsyms.problem;
  if (!has_symbols && status->problem == PROBLEM_NO_SYMBOL) status->problem = PROBLEM_MISSING;
  find_kernel_shift(resolver, binary);
  return SQLITE_OK;
}

static int open_listed(Resolver *resolver, const Binary *binary, BinaryStatus *status) {
  const SymbolList *list = resolver->list = binary->list;
  if (binary->kind == BINARY_FILE && list->kind != LISTED_DEX) {
    status->problem = binary->build_id ? PROBLEM_NOT_LISTED : PROBLEM_NOT_LISTED_NO_ID;
    if (binary->build_id) resolver->unopened = status;
  }
  for (const ListedSymbol *symbol = list->symbols; symbol < list->symbols + list->count; symbol++) {
    uint64_t end = symbol->address + MIN(symbol->size, UINT64_MAX - symbol->address);
    TRY(symbol_table_add(&resolver->listed, (Symbol){symbol->address, end, symbol->name, .rank = RANK_SIZED}));
  }
  return symbol_table_finish(&resolver->listed);
}

static bool uses_own_list(const SymbolSources *sources, const Binary *binary) {
  return binary->list && !(binary->is_kernel && sources->kallsyms);
}

bool resolver_uses_kallsyms(const SymbolSources *sources, const Binary *binary) {
  return (binary->kind == BINARY_KERNEL || binary->kind == BINARY_MODULE) && !uses_own_list(sources, binary);
}

int resolver_open(Resolver *resolver, const Binary *binary, BinaryStatus *status) {
  close_binary(resolver);
  resolver->binary = binary;
  status->problem = PROBLEM_NO_SYMBOL;
  if (uses_own_list(resolver->sources, binary)) return open_listed(resolver, binary, status);
  switch (binary->kind) {
    case BINARY_FILE:
    case BINARY_VDSO:
      return open_user_code(resolver, binary, status);
    case BINARY_KERNEL:
    case BINARY_MODULE:
      return open_kernel_code(resolver, binary, status);
    case BINARY_FUNCTION:
      TRY(symbol_table_add(&resolver->own, (Symbol){.end = UINT64_MAX, .name = binary->symbol}));
      return symbol_table_finish(&resolver->own);
    case BINARY_JIT:
      return jit_map_load(&resolver->jit, resolver->sources, binary, status);
    default:
      status->problem = *binary->path ? PROBLEM_NOT_CODE : PROBLEM_UNMAPPED;
      return SQLITE_OK;
  }
}

int resolver_open_files(Resolver *resolver, const Binary *binary, BinaryStatus *status) {
  close_binary(resolver);
  resolver->binary = binary;
  TRY(binary->is_kernel ? open_elf(resolver, binary, status)
                        : elf_pair_find(resolver->sources, binary, status, &resolver->files));
  find_kernel_shift(resolver, binary);
  return SQLITE_OK;
}

/* Where the module starts in kallsyms. A list from the recorded boot has it at the mapping's address. In a list from
 * another boot, its first symbol marks its start. */
static uint64_t module_start(const Resolver *resolver, const Mapping *mapping) {
  if (!resolver->kernel_list) return 0;
  uint64_t first = kallsyms_address_of(&resolver->kallsyms, resolver->kernel_list, NULL);
  return first >= mapping->start && first < mapping->end ? mapping->start : first;
}

static Symbol *find_listed_at(Resolver *resolver, uint64_t address) {
  resolver->found_address = address;
  return symbol_table_find(&resolver->listed, address);
}

/* simpleperf lists JIT code, and a module whose place it did not learn, by addresses in memory, so those are tried
 * too. */
static Symbol *find_listed(Resolver *resolver, const Mapping *mapping, uint64_t rel_pc) {
  const SymbolList *file = resolver->list;
  uint64_t in_mapping = rel_pc - mapping->offset,
           offset = file->first_offset == NO_VALUE ? 0 : (uint64_t)file->first_offset;
  if (file->kind == LISTED_IN_MEMORY) return find_listed_at(resolver, mapping->start + in_mapping);
  bool counts_in_file = file->kind == LISTED_ELF && file->first_offset != NO_VALUE && file->first_offset != -1;
  uint64_t address = file->kind == LISTED_DEX   ? rel_pc
                     : counts_in_file           ? rel_pc - offset + file->first_address
                     : file->kind == LISTED_ELF ? in_mapping + file->first_address
                                                : in_mapping - offset + file->first_address;
  Symbol *symbol = find_listed_at(resolver, address);
  return symbol ? symbol : find_listed_at(resolver, mapping->start + in_mapping);
}

bool resolver_address(const Resolver *resolver, const Mapping *mapping, uint64_t rel_pc, uint64_t *address) {
  const Binary *binary = resolver->binary;
  if (binary->kind == BINARY_FILE || binary->kind == BINARY_VDSO)
    return elf_address_of(&resolver->files, mapping, rel_pc, address);
  *address = rel_pc + resolver->shift + (binary->kind == BINARY_MODULE ? module_start(resolver, mapping) : 0);
  return true;
}

/* The device had a stripped file, but the same build may be here with its symbols. */
int resolver_open_unlisted(Resolver *resolver) {
  BinaryStatus *status = resolver->unopened;
  if (!status) return SQLITE_OK;
  resolver->unopened = NULL;
  TRY(open_elf(resolver, resolver->binary, status));
  if (status->problem == PROBLEM_MISSING) status->problem = PROBLEM_NOT_LISTED;
  return SQLITE_OK;
}

/* makecontext plants a return address at the start of a function, and a caller's frame is the byte before that. */
static Symbol *find_context_start(const Resolver *resolver, uint64_t address) {
  static const char *const names[] = {"__start_context", "__startcontext", NULL};
  Symbol *next = resolver->binary->kind == BINARY_FILE ? symbol_table_find(&resolver->own, address + 1) : NULL;
  return next && text_is_one_of(next->name, names) ? next : NULL;
}

int resolver_find(Resolver *resolver, const Mapping *mapping, uint64_t rel_pc, Symbol **symbol) {
  uint64_t address;
  *symbol = resolver->list ? find_listed(resolver, mapping, rel_pc) : NULL;
  resolver->found_listed = *symbol;
  if (*symbol) return SQLITE_OK;
  TRY(resolver_open_unlisted(resolver));
  if (resolver_address(resolver, mapping, rel_pc, &address)) {
    resolver->found_address = address;
    if (resolver->kernel_list) return kallsyms_find(&resolver->kallsyms, resolver->kernel_list, address, symbol);
    if (!(*symbol = symbol_table_find(&resolver->stubs, address))) *symbol = symbol_table_find(&resolver->own, address);
    if (!*symbol) *symbol = find_context_start(resolver, address);
  }
  return SQLITE_OK;
}

void resolver_free(Resolver *resolver) {
  close_binary(resolver);
  kallsyms_free(&resolver->kallsyms);
}
