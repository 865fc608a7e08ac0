#include "ext/core/packed.h"

enum { MAX_BLOB_SIZE = 1000 * 1000 * 1000 }; /* SQLite's usual limit */

int packed_append(Call *call, const void *items, size_t size) {
  const PackedKind *kind = call->function->parameter;
  Buffer *blob = call->state;
  if (blob->count + size > MAX_BLOB_SIZE) {
    return job_fail(&call->job, "the rows of %s exceed the limit of 1 GB; filter them, or work in parts", kind->maker);
  }
  if (!blob->count) TRY(buffer_append(blob, kind->tag, TAG_SIZE));
  return buffer_append(blob, items, size);
}

int packed_finish(Call *call) { return call_return_blob(call, packed_append(call, "", 0), call->state); }

void packed_clear(void *state) { array_free((Buffer *)state); }

int packed_refuse(const Rows *rows, int argument, const PackedKind *kind) {
  return job_fail(rows->job, "argument %d of %s is %s; pass (SELECT %s FROM ...)", argument + 1, rows->table->name,
                  sqlite3_value_type(rows->arguments[argument]) == SQLITE_NULL ? "NULL" : "not the right kind of set",
                  kind->maker);
}

int packed_read(const Rows *rows, int argument, const PackedKind *kind, Packed *packed) {
  sqlite3_value *value = rows->arguments[argument];
  const uint8_t *blob = sqlite3_value_type(value) == SQLITE_BLOB ? sqlite3_value_blob(value) : NULL;
  size_t size = blob ? (size_t)sqlite3_value_bytes(value) : 0;
  *packed = (Packed){0};
  if (size < TAG_SIZE || (size - TAG_SIZE) % kind->item_size || memcmp(blob, kind->tag, TAG_SIZE) != 0)
    return packed_refuse(rows, argument, kind);
  *packed = (Packed){blob + TAG_SIZE, (uint32_t)((size - TAG_SIZE) / kind->item_size)};
  return SQLITE_OK;
}

int call_packed_number(Call *call, int index, const char *what, PackedNumber *number) {
  Weight value;
  TRY(call_number(call, index, what, &value));
  Cell cell = cell_weight(value);
  *number = cell.kind == CELL_INTEGER ? (PackedNumber){cell.integer} : (PackedNumber){.real = cell.real};
  return SQLITE_OK;
}
