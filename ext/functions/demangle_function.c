/* demangle(name). Unlike the names in a profile, its result keeps the function's parameters. */
#include "ext/functions/calls.h"
#include "vtab/base/thread_stack.h"
#include "vtab/binary/demangle.h"

/* The demanglers' deepest recursion fits in this. */
enum { ENOUGH_STACK = 768 << 10 };

typedef struct {
  ThreadStack stack;
  const char *symbol;
  Buffer name;
} Demangler;

static void demangler_free(void *state) {
  Demangler *demangler = state;
  array_free(&demangler->name);
  sqlite3_free(demangler);
}

static int demangler_run(void *state) {
  Demangler *demangler = state;
  return demangle_in_full(demangler->symbol, &demangler->name);
}

static int demangle_name(Call *call) {
  if (call_is_null(call, 0)) return SQLITE_OK;
  Demangler *demangler = call_statement_state(call, SLOT_DEMANGLER, sizeof *demangler, demangler_free);
  if (!demangler) return SQLITE_NOMEM;
  TRY(call_text(call, 0, "name", NULL, &demangler->symbol));
  /* The stack's bounds are kept for the statement, so that each row need not read /proc. */
  bool has_room = thread_stack_room(&demangler->stack) >= ENOUGH_STACK;
  TRY(has_room ? demangler_run(demangler) : thread_stack_run_with_room(demangler_run, demangler));
  if (demangler->name.count) call_return_text(call, demangler->name.items, demangler->name.count);
  return SQLITE_OK;
}

const SqlFunction demangle_functions[] = {{"demangle", 1, 1, PURE, demangle_name, .yields = true}, {0}};
