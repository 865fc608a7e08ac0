/* Takes a line of text apart without copying it, for the importers of perf script's text and of folded stacks. */
#pragma once

#include "vtab/base/string_pool.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* A part of a line. It need not end with a NUL. */
typedef struct {
  const char *at;
  size_t size;
} Text;

/* perf pads its columns to known widths, so a word also has its `gap`, the number of blanks before it. */
typedef struct {
  Text text; /* empty at the end of the line */
  size_t gap;
} Word;

static inline bool is_blank(char c) { return c == ' ' || c == '\t'; }
static inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

static inline const char *end_of(Text text) { return text.at + text.size; }
static inline char last_of(Text text) { return (char)(text.size ? text.at[text.size - 1] : 0); }
static inline Text between(const char *start, const char *end) { return (Text){start, (size_t)(end - start)}; }
static inline Text before(Text text, const char *end) { return between(text.at, end); }
static inline Text from(Text text, const char *start) { return between(start, end_of(text)); }
static inline size_t width_of(Word word) { return word.gap + word.text.size; }

static inline bool begins(Text text, const char *start) {
  return text.size >= strlen(start) && !memcmp(text.at, start, strlen(start));
}

static inline bool ends(Text text, const char *end) {
  return text.size >= strlen(end) && !memcmp(end_of(text) - strlen(end), end, strlen(end));
}

static inline bool equals(Text text, const char *other) { return text.size == strlen(other) && begins(text, other); }

/* These two cut off the given start or end if the text has it, and say whether it did. */
static inline bool drop_start(Text *text, const char *start) {
  if (!begins(*text, start)) return false;
  *text = from(*text, text->at + strlen(start));
  return true;
}

static inline bool drop_end(Text *text, const char *end) {
  if (!ends(*text, end)) return false;
  text->size -= strlen(end);
  return true;
}

/* These two give NULL if nothing is found. */
static inline const char *find(Text text, const char *part) {
  return text.size ? memmem(text.at, text.size, part, strlen(part)) : NULL;
}

static inline const char *find_last(Text text, char c) { return text.size ? memrchr(text.at, c, text.size) : NULL; }

static inline Text trimmed_end(Text text) {
  while (is_blank(last_of(text))) text.size--;
  return text;
}

static inline Text trimmed(Text text) {
  text = trimmed_end(text);
  while (text.size && is_blank(*text.at)) text = from(text, text.at + 1);
  return text;
}

static inline Word take_word(Text *rest) {
  const char *start = rest->at, *limit = end_of(*rest);
  while (start < limit && is_blank(*start)) start++;
  const char *end = start;
  while (end < limit && !is_blank(*end)) end++;
  Word word = {between(start, end), (size_t)(start - rest->at)};
  *rest = between(end, limit);
  return word;
}

static inline Word first_word(Text text) { return take_word(&text); }

/* Sets *out to the pooled copy of the text, or to NULL if the text is empty. */
static inline int intern(Strings *strings, Text text, const char **out) {
  *out = NULL;
  return text.size ? strings_intern(strings, text.at, text.size, out) : SQLITE_OK;
}

/* These three give false unless the whole text is a number that fits. read_hex takes no "0x", and read_id takes a pid
 * or tid, which may be -1. */
bool read_decimal(Text text, uint64_t *number);
bool read_hex(Text text, uint64_t *number);
bool read_id(Text text, int32_t *id);

static inline bool is_hex(Text text) { return read_hex(text, &(uint64_t){0}); }
