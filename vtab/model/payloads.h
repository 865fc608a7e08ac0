/* A column of values that differ in size. It takes no memory until a sample has such a value. */
#pragma once

#include "vtab/base/arena.h"
#include "vtab/base/bytes.h"
#include "vtab/base/chunked.h"

/* Zero-initialise to start empty. */
typedef struct {
  CHUNKED(const uint8_t *) values; /* each starts with its 32-bit size; NULL for none */
  Arena arena;
} Payloads;

/* Empty if the sample has none. */
static inline Bytes payloads_get(const Payloads *payloads, uint32_t sample) {
  const uint8_t *value = sample < payloads->values.count ? *chunked_at(&payloads->values, sample) : NULL;
  return value ? (Bytes){value + sizeof(uint32_t), load_u32(value, false)} : (Bytes){0};
}
