#include "ext/export/flamegraph/text.h"

#include "vtab/engine/table.h"

enum { LONGEST_UNIT = 40, MOST_KEPT_BRACKETS = 2 };

static bool starts_character(char byte) { return (byte & 0xc0) != 0x80; }

static size_t count_characters(const char *text) {
  size_t count = 0;
  for (; *text; text++) count += starts_character(*text);
  return count;
}

/* XML cannot hold control characters, or U+FFFE and U+FFFF. */
int flame_append_text(Buffer *out, const char *text, size_t limit) {
  size_t characters = count_characters(text);
  size_t left = characters <= limit ? characters : limit - 2;
  for (const char *at = text; *at && (!starts_character(*at) || left--); at++) {
    const char *escape = *at == '&'           ? "&amp;"
                         : *at == '<'         ? "&lt;"
                         : *at == '>'         ? "&gt;"
                         : (uint8_t)*at < ' ' ? " "
                                              : NULL;
    if (text_starts_with(at, "\xef\xbf\xbe") || text_starts_with(at, "\xef\xbf\xbf")) escape = "\xef\xbf\xbd", at += 2;
    TRY(buffer_append(out, escape ? escape : at, escape ? strlen(escape) : 1));
  }
  return characters <= limit ? SQLITE_OK : buffer_append(out, "..", 2);
}

/* Gives the size of a leading token whose brackets must not be folded, or 0. Such a token is an operator's name, an
 * arrow, "()", or a Go receiver such as ".(*T)". */
static size_t false_brackets_size(const char *text) {
  if (text_starts_with(text, "operator")) return strlen("operator") + strspn(text + strlen("operator"), "<=>-");
  if (text_starts_with(text, ".(")) {
    size_t size = strcspn(text, ")");
    return size + (text[size] != 0);
  }
  return text_starts_with(text, "->") || text_starts_with(text, "()") ? 2 : 0;
}

/* Writes the name with ".." for whatever lies within more than `kept` pairs of <> or (). */
static int fold_brackets(Buffer *out, const char *name, size_t kept) {
  out->count = 0;
  for (size_t depth = 0, size; *name; name += size) {
    size_t false_size = false_brackets_size(name);
    size = MAX(false_size, 1);
    if (!false_size && depth && strchr(">)", *name)) depth--;
    if (depth <= kept) TRY(buffer_append(out, name, size));
    if (!false_size && strchr("<(", *name) && depth++ == kept) TRY(buffer_append(out, "..", 2));
  }
  return array_push(out, '\0');
}

/* Gives the name without its namespaces and classes, or without the path of its Go package. A JIT's name has a colon or
 * a space and ends in the path of a file, which is kept. */
static const char *without_scope(const char *name) {
  const char *own = name;
  for (const char *scope; (scope = strstr(own, "::"));) own = scope + 2;
  const char *slash = strpbrk(name, ": ") ? NULL : strrchr(name, '/');
  return slash ? slash + 1 : own;
}

static int append_end(Buffer *out, const char *name, size_t room) {
  const char *own = without_scope(name);
  if (count_characters(own) + 2 > room) return flame_append_text(out, own, room);
  const char *end = name + strlen(name);
  for (size_t left = room - 2; left;) left -= starts_character(*--end);
  TRY(buffer_append(out, "..", 2));
  return flame_append_text(out, end, room);
}

static int append_shortened(Buffer *out, const char *name, size_t room, Buffer *folded) {
  for (size_t kept = MOST_KEPT_BRACKETS + 1; kept--;) {
    TRY(fold_brackets(folded, name, kept));
    const char *text = (const char *)folded->items;
    if (count_characters(text) <= room) return flame_append_text(out, text, room);
  }
  return append_end(out, (const char *)folded->items, room);
}

/* The script's `shorten` does the same when a frame's width changes. */
int flame_append_name(Buffer *out, const char *name, size_t room) {
  if (count_characters(name) <= room) return flame_append_text(out, name, room);
  Buffer folded = {0};
  int rc = append_shortened(out, name, room, &folded);
  array_free(&folded);
  return rc;
}

typedef struct {
  const char *unit;
  unsigned step;
  const char *names[6]; /* up to a NULL */
} Scale;

static const Scale scales[] = {
    {"ns", 1000, {"ns", "\xc2\xb5s", "ms", "s"}},
    {"bytes", 1024, {"bytes", "KiB", "MiB", "GiB", "TiB"}},
};

int flame_append_weight(Buffer *out, Weight weight, const char *unit) {
  for (const Scale *scale = scales; unit && scale < scales + COUNT_OF(scales); scale++) {
    if (strcmp(unit, scale->unit) != 0 || weight < scale->step) continue;
    const char *const *name = scale->names;
    for (; name[1] && weight >= scale->step; name++) weight /= scale->step;
    return buffer_format(out, "%.2f %s", (double)weight, *name);
  }
  Cell cell = cell_weight(weight);
  const char *integer_format = unit ? "%,lld" : "%lld";
  TRY(cell.kind == CELL_INTEGER ? buffer_format(out, integer_format, (long long)cell.integer)
                                : buffer_format(out, "%.6g", cell.real));
  if (!unit) return SQLITE_OK;
  TRY(array_push(out, ' '));
  return flame_append_text(out, unit, LONGEST_UNIT);
}
