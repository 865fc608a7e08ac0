/* A column of variable-sized fields, kept as recorded until a later stage decodes them. */
#pragma once

#include "vtab/base/arena.h"
#include "vtab/base/bytes.h"

/* Zero-initialise: the column takes no memory until a sample has such a field. */
typedef struct {
  const uint8_t **bytes;
  uint16_t *sizes; /* a field is smaller than its record */
  Arena arena;
  bool swap;
} Payloads;

int payloads_put(Payloads *payloads, uint32_t sample_count, uint32_t sample, Bytes field);
void payloads_free(Payloads *payloads);

/* Empty if the sample has none. */
static inline Bytes payloads_get(const Payloads *payloads, uint32_t sample) {
  if (!payloads->sizes || !payloads->sizes[sample]) return (Bytes){0};
  return (Bytes){payloads->bytes[sample], payloads->sizes[sample], payloads->swap, false};
}
