/* A cursor over untrusted bytes in either byte order. After a read that does not fit, `failed` stays set and every
 * read gives zero, so one check at the end suffices. */
#pragma once

#include <byteswap.h>

#include "vtab/base/base.h"

typedef struct {
  const uint8_t *at; /* not aligned */
  size_t left;
  bool swap, failed;
} Bytes;

static inline uint64_t load_u64(const uint8_t *at, bool swap) {
  uint64_t value;
  memcpy(&value, at, sizeof value);
  return swap ? bswap_64(value) : value;
}

static inline uint32_t load_u32(const uint8_t *at, bool swap) {
  uint32_t value;
  memcpy(&value, at, sizeof value);
  return swap ? bswap_32(value) : value;
}

static inline uint16_t load_u16(const uint8_t *at, bool swap) {
  uint16_t value;
  memcpy(&value, at, sizeof value);
  return swap ? bswap_16(value) : value;
}

/* Steps over `size` bytes, and says whether they were there. */
static inline bool bytes_skip(Bytes *in, uint64_t size) {
  if (size > in->left) {
    in->failed = true;
    in->left = 0;
    return false;
  }
  in->at += size;
  in->left -= size;
  return true;
}

static inline uint64_t bytes_u64(Bytes *in) { return bytes_skip(in, 8) ? load_u64(in->at - 8, in->swap) : 0; }
static inline uint32_t bytes_u32(Bytes *in) { return bytes_skip(in, 4) ? load_u32(in->at - 4, in->swap) : 0; }
static inline uint16_t bytes_u16(Bytes *in) { return bytes_skip(in, 2) ? load_u16(in->at - 2, in->swap) : 0; }
static inline uint8_t bytes_u8(Bytes *in) { return bytes_skip(in, 1) ? in->at[-1] : 0; }

/* The next `count` items of `item_size` bytes, as a cursor of their own; empty if they do not fit. */
static inline Bytes bytes_take(Bytes *in, uint64_t count, size_t item_size) {
  uint64_t size;
  if (__builtin_mul_overflow(count, item_size, &size)) size = UINT64_MAX;
  const uint8_t *start = in->at;
  bool fits = bytes_skip(in, size);
  return (Bytes){start, fits ? size : 0, in->swap, !fits};
}

/* A string that ends with a NUL; "" if the bytes end first. */
static inline const char *bytes_string(Bytes *in) {
  const char *text = (const char *)in->at;
  return bytes_skip(in, in->left ? strnlen(text, in->left) + 1 : 1) ? text : "";
}
