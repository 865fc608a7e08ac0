#include "vtab/binary/unwind/go_runtime.h"

#include "vtab/binary/elf_symbols.h"
#include "vtab/binary/go_image.h"
#include "vtab/binary/go_symbols.h"

/* A real runtime has each function at most twice: itself, and a wrapper for the other calling convention. */
enum { MOST_FUNCTIONS = 64 };

static GoRole role_of(const char *symbol) {
  static const struct {
    const char *name;
    GoRole role;
  } roles[] = {
      {"runtime.goexit", GO_ROOT},
      {"runtime.rt0_go", GO_ROOT},
      {"runtime.clone", GO_CLONE},
      {"runtime.mstart", GO_THREAD_START},
      {"runtime.mcall", GO_SCHEDULER},
      {"gogo", GO_SCHEDULER},
      {"runtime.systemstack", GO_STACK_SWITCH},
      {"runtime.morestack", GO_STACK_SWITCH},
      {"runtime.asmcgocall", GO_STACK_SWITCH},
      {"runtime.cgocallback", GO_STACK_SWITCH},
      {"runtime.nanotime1", GO_STACK_SWITCH},
      {"runtime.walltime", GO_STACK_SWITCH},
      {"runtime.walltime1", GO_STACK_SWITCH},
      {"runtime.vgetrandom1", GO_STACK_SWITCH},
      {"time.now", GO_STACK_SWITCH},
      {"runtime.asyncPreempt", GO_PREEMPTION},
  };
  for (size_t i = 0; i < COUNT_OF(roles); i++) {
    if (!text_starts_with(symbol, roles[i].name)) continue;
    const char *rest = symbol + strlen(roles[i].name);
    if (!*rest || !strcmp(rest, ".abi0")) return roles[i].role;
  }
  return GO_ORDINARY;
}

static int keep_special_functions(const SymbolTable *table, GoRuntime *runtime) {
  for (uint32_t i = 0; i < table->symbols.count && runtime->functions.count < MOST_FUNCTIONS; i++) {
    const Symbol *symbol = &table->symbols.items[i];
    GoRole role = symbol->name && symbol->rank & RANK_SIZED ? role_of(symbol->name) : GO_ORDINARY;
    if (role != GO_ORDINARY)
      TRY(array_push(&runtime->functions, (GoSpecialFunction){symbol->start, symbol->end, role}));
  }
  return SQLITE_OK;
}

int go_runtime_read(const SymbolSources *sources, const ElfPair *pair, GoRuntime *runtime) {
  runtime->is_go = go_image_open(&(GoImage){0}, &pair->code);
  if (!runtime->is_go) return SQLITE_OK;
  SymbolTable table = {0};
  int rc = elf_symbols_add(&pair->symbols, SHT_SYMTAB, &table);
  if (!rc) rc = go_symbols_add(sources, pair, &table);
  if (!rc) rc = keep_special_functions(&table, runtime);
  symbol_table_free(&table);
  return rc;
}

GoRole go_runtime_role(const GoRuntime *runtime, uint64_t address) {
  for (uint32_t i = 0; i < runtime->functions.count; i++) {
    const GoSpecialFunction *function = &runtime->functions.items[i];
    if (address >= function->start && address < function->end) return function->role;
  }
  return runtime->is_go ? GO_ORDINARY : GO_NOT;
}

void go_runtime_free(GoRuntime *runtime) { array_free(&runtime->functions); }
