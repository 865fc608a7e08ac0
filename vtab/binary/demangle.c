#include "vtab/binary/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

/* Back references let a short name stand for an exponentially long one. Such a name stays mangled. */
enum { LONGEST_NAME = 64 << 10 };

typedef struct {
  Buffer *out;
  size_t limit;
  jmp_buf too_long;
} Sink;

static void sink_append(const char *text, size_t size, void *context) {
  Sink *sink = context;
  if (size > sink->limit - sink->out->count) longjmp(sink->too_long, 1); /* libiberty offers no other way to stop */
  memcpy(sink->out->items + sink->out->count, text, size);
  sink->out->count += (uint32_t)size;
}

/* Only the callback forms of libiberty are used: the others exit when memory runs out. */
static bool try_demangler(int (*demangler)(const char *, int, demangle_callbackref, void *), const char *name,
                          Buffer *out) {
  Sink sink = {.out = out, .limit = LONGEST_NAME};
  out->count = 0;
  if (setjmp(sink.too_long)) return false;
  return demangler(name, DMGL_NO_OPTS, sink_append, &sink);
}

int demangle(const char *symbol, Buffer *out) {
  size_t size = *symbol == '@' ? strlen(symbol) : strcspn(symbol, "@");
  TRY(array_reserve(out, LONGEST_NAME + (uint64_t)size + 1));
  char *bare = (char *)out->items + LONGEST_NAME;
  memcpy(bare, symbol, size);
  bare[size] = '\0';
  /* Rust goes first, since its older mangling is valid C++ with a hash at the end. */
  if (*bare != '_' ||
      !(try_demangler(rust_demangle_callback, bare, out) || try_demangler(cplus_demangle_v3_callback, bare, out))) {
    memmove(out->items, bare, size);
    out->count = (uint32_t)size;
  }
  const char *suffix = text_ends_with(symbol + size, "@plt") ? "@plt" : "";
  return buffer_append(out, suffix, strlen(suffix) + 1);
}

size_t size_without_parameters(const char *name) {
  const char *at = strrchr(name, ')');
  if (!at || (at[1] && !text_starts_with(at, ") const") && !text_starts_with(at, ") &"))) return strlen(name);
  for (int depth = 0; at > name; at--) {
    depth += (*at == ')') - (*at == '(');
    if (!depth) return (size_t)(at - name);
  }
  return strlen(name);
}
