#include "vtab/analysis/clones.h"

#include <ctype.h>

/* The suffixes that GCC and LLVM give to clones. Those in the first list count only when a number follows, since
 * without it they are likely to be part of a real name. */
static const char *const numbered_marks[] = {".part",       ".isra",   ".constprop", ".lto_priv",    ".clone",
                                             ".llvm",       ".__uniq", ".__part",    ".specialized", ".memprof",
                                             ".localalias", ".cold",   NULL};
static const char *const plain_marks[] = {".cold", ".localalias", ".argelim", ".argprom", NULL};

/* Gives the length of the name without the mark that ends at `size`, or `size` itself if no mark ends there. */
static size_t size_before(const char *name, size_t size, const char *const *marks) {
  for (; *marks; marks++) {
    size_t length = strlen(*marks);
    if (size > length && !memcmp(name + size - length, *marks, length)) return size - length;
  }
  return size;
}

static size_t size_before_last_mark(const char *name, size_t size) {
  size_t digits = size;
  while (digits && isdigit((unsigned char)name[digits - 1])) digits--;
  if (digits == size || !digits || name[digits - 1] != '.') return size_before(name, size, plain_marks);
  size_t before = size_before(name, digits - 1, numbered_marks);
  return before < digits - 1 ? before : size;
}

/* Go and JIT runtimes put dots in ordinary names, so there main.cold is a function of its own. */
static bool has_dotted_names(const Model *model, const Function *function) {
  if (function->file && text_ends_with(function->file, ".go")) return true;
  return function->binary != NO_ID && binary_is_jit(&model->binaries.items[function->binary]);
}

size_t size_without_clones(const Model *model, const Function *function, const char *name) {
  size_t size = strlen(name);
  if (!memchr(name, '.', size) || has_dotted_names(model, function)) return size;
  const char *note = name[size - 1] == ']' ? strstr(name + 1, " [clone .") : NULL;
  if (note) return (size_t)(note - name);
  for (size_t shorter; (shorter = size_before_last_mark(name, size)) < size;) size = shorter;
  return size;
}
