/* The BLOBs that carry rows from an aggregate to a table function. Each is a tag that names its kind, followed by the
 * items. A pointer would be cheaper, but SQLite turns a pointer into NULL on its way through a subquery. Users can
 * forge a BLOB, so readers check every item. */
#pragma once

#include "ext/core/function.h"
#include "vtab/base/bytes.h"

enum { TAG_SIZE = 8 };

typedef struct {
  char tag[TAG_SIZE + 1];
  size_t item_size;
  const char *maker; /* the aggregate's call, for messages */
} PackedKind;

/* The items of a BLOB. They are borrowed from an argument, and are not aligned. */
typedef struct {
  const uint8_t *items;
  uint32_t count;
} Packed;

/* Holds an integer or a real without rounding. The other field is 0. */
typedef struct {
  int64_t whole;
  double real;
} PackedNumber;

/* These three serve an aggregate whose state starts with a Buffer, and whose `parameter` is its PackedKind. */
int packed_append(Call *call, const void *items, size_t size);
int packed_finish(Call *call);
void packed_clear(void *state);

/* The fields of an SqlFunction that follow its step. */
#define PACKED_AGGREGATE(kind) sizeof(Buffer), packed_finish, packed_clear, .parameter = &(kind)

int packed_read(const Rows *rows, int argument, const PackedKind *kind, Packed *packed);

/* Fails as packed_read does, for a fault in the items that only the caller can detect. */
int packed_refuse(const Rows *rows, int argument, const PackedKind *kind);

int call_packed_number(Call *call, int index, const char *what, PackedNumber *number);

/* Reads a PackedNumber. */
static inline Weight packed_weight(const void *stored) {
  PackedNumber number;
  memcpy(&number, stored, sizeof number);
  return (Weight)number.whole + number.real;
}
