#include "vtab/base/utf8.h"

/* How many bytes at `text` belong to one character, or to the start of one; *whole says which. */
static size_t character_length(const uint8_t *text, size_t size, bool *whole) {
  uint8_t lead = text[0];
  size_t wanted = lead < 0x80 ? 1 : lead < 0xc2 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : lead < 0xf5 ? 4 : 0;
  /* The second byte's range rules out overlong forms, surrogates and values past U+10FFFF. */
  uint8_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  uint8_t high = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  size_t length = 1;
  for (; length < wanted && length < size && text[length] >= low && text[length] <= high; length++) {
    low = 0x80;
    high = 0xbf;
  }
  *whole = length == wanted;
  return length;
}

int utf8_append(Buffer *out, const char *text, size_t size) {
  size_t copied = 0;
  for (size_t at = 0; at < size;) {
    bool whole;
    size_t length = character_length((const uint8_t *)text + at, size - at, &whole);
    if (!whole) {
      TRY(buffer_append(out, text + copied, at - copied));
      TRY(buffer_append(out, "\xef\xbf\xbd", 3));
      copied = at + length;
    }
    at += length;
  }
  return size ? buffer_append(out, text + copied, size - copied) : SQLITE_OK;
}
