#include "ext/perfetto/look_alike.h"

#include <stddef.h>

#include "vtab/base/array.h"

#define USE_SPACE "replace it with a plain space"
#define DELETE_IT "delete it"

static const struct {
  unsigned first, last;
  const char *name, *remedy;
} kinds[] = {
    {0x00a0, 0x00a0, "a no-break space", USE_SPACE},
    {0x00ad, 0x00ad, "a soft hyphen", DELETE_IT},
    {0x2000, 0x200a, "a typographic space", USE_SPACE},
    {0x200b, 0x200b, "a zero-width space", DELETE_IT},
    {0x200c, 0x200f, "an invisible character", DELETE_IT},
    {0x2010, 0x2015, "a typographic dash", "replace it with - or --"},
    {0x2018, 0x201b, "a curly quote", "replace it with '"},
    {0x201c, 0x201f, "a curly double quote", "replace it with \""},
    {0x2028, 0x2029, "a line separator", "replace it with a line feed"},
    {0x202a, 0x202e, "an invisible character", DELETE_IT},
    {0x202f, 0x202f, "a narrow no-break space", USE_SPACE},
    {0x205f, 0x205f, "a typographic space", USE_SPACE},
    {0x2060, 0x206f, "an invisible character", DELETE_IT},
    {0x3000, 0x3000, "an ideographic space", USE_SPACE},
    {0xfeff, 0xfeff, "a zero-width no-break space", DELETE_IT},
};

/* The character of two or three bytes that begins here, or 0. */
static unsigned decode(const unsigned char *at, ptrdiff_t size) {
  if (size >= 2 && (at[0] & 0xe0) == 0xc0) return (at[0] & 0x1fU) << 6 | (at[1] & 0x3fU);
  if (size >= 3 && (at[0] & 0xf0) == 0xe0) return (at[0] & 0x0fU) << 12 | (at[1] & 0x3fU) << 6 | (at[2] & 0x3fU);
  return 0;
}

LookAlike look_alike_find(const char *at, const char *end) {
  for (; at < end; at++) {
    unsigned code = decode((const unsigned char *)at, end - at);
    for (size_t i = 0; code && i < COUNT_OF(kinds); i++)
      if (code >= kinds[i].first && code <= kinds[i].last) return (LookAlike){at, code, kinds[i].name, kinds[i].remedy};
  }
  return (LookAlike){0};
}
