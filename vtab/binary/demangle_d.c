/* libiberty's D demangler has no callback form. It allocates with xmalloc, which exits when memory runs out, and back
 * references can make its work exponential. So this file gives it an xmalloc that does neither. */
#include "vtab/binary/demangle_d.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>

/* The demangler may recurse once for each character. */
enum { LONGEST_SYMBOL = 2048, MOST_BYTES = 4 << 20 };

typedef struct {
  char symbol[LONGEST_SYMBOL + 1];
  size_t bytes_taken;
  jmp_buf out_of_memory;
} Attempt;

static _Thread_local Attempt *attempt; /* xmalloc takes no context */

void *xrealloc(void *old, size_t size) {
  /* Erasing its input makes the demangler fail and free what it holds. */
  if ((attempt->bytes_taken += size) > MOST_BYTES) memset(attempt->symbol, 0, sizeof attempt->symbol);
  void *block = realloc(old, MAX(size, 1));
  if (!block) longjmp(attempt->out_of_memory, 1);
  return block;
}

void *xmalloc(size_t size) { return xrealloc(NULL, size); }

/* The length of the name without its parameters, which only words such as " const" may follow. Parentheses after a "!"
 * hold a template's arguments, and stay. */
static size_t size_of_name(const char *name) {
  const char *end = strrchr(name, ')');
  if (!end || (end[1] && end[1] != ' ')) return strlen(name);
  for (int depth = 0; end > name; end--) {
    depth += (*end == ')') - (*end == '(');
    if (!depth) return end[-1] == '!' ? strlen(name) : (size_t)(end - name);
  }
  return strlen(name);
}

static int run_demangler(Buffer *out) {
  if (setjmp(attempt->out_of_memory)) return SQLITE_NOMEM;
  char *name = dlang_demangle(attempt->symbol, DMGL_NO_OPTS);
  int rc = name && *attempt->symbol ? buffer_append(out, name, size_of_name(name)) : SQLITE_OK;
  free(name);
  return rc;
}

int demangle_d(const char *symbol, Buffer *out) {
  size_t size = strlen(symbol);
  out->count = 0;
  if (!text_starts_with(symbol, "_D") || size > LONGEST_SYMBOL) return SQLITE_OK;
  Attempt own = {0};
  memcpy(own.symbol, symbol, size);
  attempt = &own;
  int rc = run_demangler(out);
  attempt = NULL;
  return rc;
}
