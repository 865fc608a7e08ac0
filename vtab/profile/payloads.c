#include "vtab/profile/payloads.h"

#include "vtab/base/array.h"

int payloads_put(Payloads *payloads, uint32_t sample_count, uint32_t sample, Bytes field) {
  if (!payloads->sizes) {
    payloads->bytes = items_new(sample_count, sizeof *payloads->bytes);
    payloads->sizes = items_new_filled(sample_count, sizeof *payloads->sizes, 0);
    payloads->swap = field.swap;
    if (!payloads->bytes || !payloads->sizes) return SQLITE_NOMEM;
  }
  payloads->sizes[sample] = (uint16_t)field.left;
  payloads->bytes[sample] = arena_copy(&payloads->arena, field.at, field.left);
  return payloads->bytes[sample] ? SQLITE_OK : SQLITE_NOMEM;
}

void payloads_free(Payloads *payloads) {
  sqlite3_free(payloads->bytes);
  sqlite3_free(payloads->sizes);
  arena_free(&payloads->arena);
  *payloads = (Payloads){0};
}
