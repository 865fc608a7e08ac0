#include "cli/common/characters.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

Character text_character(const char *text) {
  static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  const unsigned char *bytes = (const unsigned char *)text;
  Character invalid = {bytes[0], 1, false};
  if (bytes[0] < 0x80) return (Character){bytes[0], 1, true};
  if (bytes[0] < 0xc0 || bytes[0] > 0xf4) return invalid;
  int size = 2 + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
  uint32_t code = bytes[0] & (0x7fU >> size);
  for (int i = 1; i < size; i++) {
    if ((bytes[i] & 0xc0) != 0x80) return invalid;
    code = code << 6 | (bytes[i] & 0x3fU);
  }
  bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < smallest[size] || code > 0x10ffff || surrogate ? invalid : (Character){code, size, true};
}

bool text_is_control(uint32_t code) {
  bool directs = code == 0x61c || code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
                 (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7f && code <= 0x9f) || directs;
}

void text_append_visible(sqlite3_str *out, const char *text, const char *kept) {
  while (*text) {
    Character next = text_character(text);
    if (next.valid && (!text_is_control(next.code) || strchr(kept, *text))) {
      sqlite3_str_append(out, text, next.size);
    } else {
      sqlite3_str_appendf(out, next.size == 1 ? "\\x%02x" : "\\u%04x", next.code);
    }
    text += next.size;
  }
}

/* Names are UTF-8 whatever the user's locale is, so they are measured in a locale of their own. */
static int character_width(Character character) {
  static locale_t unicode;
  if (character.code < 0x80) return 1;
  if (!unicode) unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
  locale_t previous = uselocale(unicode);
  int width = wcwidth((wchar_t)character.code);
  uselocale(previous);
  return width < 0 ? 1 : width;
}

int text_width(const char *text) {
  int width = 0;
  while (*text) {
    Character next = text_character(text);
    width += character_width(next);
    text += next.size;
  }
  return width;
}

int text_fitting(const char *text, int width) {
  int size = 0;
  while (text[size]) {
    Character next = text_character(text + size);
    width -= character_width(next);
    if (width < 0) break;
    size += next.size;
  }
  return size;
}

void text_append_cut(sqlite3_str *out, const char *text, int width, int tail, const char *mark) {
  int remaining = text_width(text);
  if (remaining <= width) {
    sqlite3_str_appendall(out, text);
    return;
  }
  sqlite3_str_append(out, text, text_fitting(text, width - tail - 1));
  sqlite3_str_appendall(out, mark);
  while (*text) {
    Character next = text_character(text);
    if (remaining <= tail && character_width(next) > 0) break;
    remaining -= character_width(next);
    text += next.size;
  }
  sqlite3_str_appendall(out, text);
}
