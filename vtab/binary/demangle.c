#include "vtab/binary/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

#include "vtab/binary/demangle_d.h"
#include "vtab/binary/demangle_java.h"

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
                          int options, Buffer *out) {
  Sink sink = {.out = out, .limit = LONGEST_NAME};
  out->count = 0;
  if (setjmp(sink.too_long)) return false;
  return demangler(name, options, sink_append, &sink);
}

static int hex_digit(char c) {
  int lower = c | ' ';
  return c >= '0' && c <= '9' ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* An OCaml symbol is "caml", a capitalised module name, and a separator. A C function such as camlInit has no
 * separator. */
static bool is_ocaml(const char *name) {
  if (!text_starts_with(name, "caml") || name[4] < 'A' || name[4] > 'Z') return false;
  const char *dot = strchr(name, '.');
  bool is_clone = dot && (!strcmp(dot, ".cold") || text_starts_with(dot, ".part.") || text_starts_with(dot, ".isra.") ||
                          text_starts_with(dot, ".constprop."));
  return strstr(name, "__") || strchr(name, '$') || (dot && !is_clone);
}

/* The number at the end stays, as in perf: nothing else tells one anonymous function from another. */
static int demangle_ocaml(const char *name, Buffer *out) {
  for (const char *at = name + strlen("caml"); *at; at++) {
    int high = *at == '$' ? hex_digit(at[1]) : -1, low = high > 0 ? hex_digit(at[2]) : -1;
    bool is_separator = text_starts_with(at, "__");
    TRY(array_push(out, is_separator ? '.' : low >= 0 ? high << 4 | low : *at));
    at += is_separator ? 1 : low >= 0 ? 2 : 0;
  }
  return SQLITE_OK;
}

static int demangle_native(const char *name, int options, Buffer *out) {
  if (name[1] == 'D') return demangle_d(name, out);
  /* Rust goes first, since its older mangling is valid C++ with a hash at the end. */
  if (!try_demangler(rust_demangle_callback, name, options, out) &&
      !try_demangler(cplus_demangle_v3_callback, name, options, out))
    out->count = 0;
  return SQLITE_OK;
}

/* Leaves `out` empty unless the name is mangled in a known language. */
static int demangle_bare(const char *name, Buffer *out) {
  out->count = 0;
  if (is_ocaml(name)) return demangle_ocaml(name, out);
  return *name == '_' ? demangle_native(name, DMGL_NO_OPTS, out) : demangle_java(name, out);
}

int demangle_in_full(const char *name, Buffer *out) {
  out->count = 0;
  if (*name != '_') return SQLITE_OK;
  TRY(array_reserve(out, LONGEST_NAME));
  return demangle_native(name, DMGL_PARAMS | DMGL_ANSI, out);
}

int demangle(const char *symbol, Buffer *out) {
  size_t size = *symbol == '@' ? strlen(symbol) : strcspn(symbol, "@");
  char *bare = symbol[size] ? sqlite3_mprintf("%.*s", (int)size, symbol) : NULL;
  int rc = symbol[size] && !bare ? SQLITE_NOMEM : array_reserve(out, LONGEST_NAME);
  if (!rc) rc = demangle_bare(bare ? bare : symbol, out);
  sqlite3_free(bare);
  TRY(rc);
  if (!out->count) TRY(buffer_append(out, symbol, size));
  const char *suffix = text_ends_with(symbol + size, "@plt") ? "@plt" : "";
  return buffer_append(out, suffix, strlen(suffix) + 1);
}

int demangle_jit(const char *symbol, Buffer *out) {
  TRY(demangle_java(symbol, out));
  return out->count ? array_push(out, '\0') : buffer_append(out, symbol, strlen(symbol) + 1);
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
