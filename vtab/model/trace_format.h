/* The layouts of tracepoints, as the recording kernel described them. Ids and offsets vary between kernels. */
#pragma once

#include "vtab/base/bytes.h"
#include "vtab/base/string_pool.h"

typedef enum {
  FIELD_IN_PLACE,
  FIELD_DATA_LOC, /* a word that gives the offset and length of the value */
  FIELD_REL_LOC,  /* the same, with the offset counted from the word's end */
} FieldPlace;

typedef struct {
  const char *name;
  uint32_t offset, size; /* a size of 0 reaches to the end of the payload */
  uint32_t item_size;    /* of an array's items; 0 for a single number */
  FieldPlace place;
  bool is_signed, is_text;
} TraceField;

typedef struct {
  const char *name; /* "sched:sched_switch" */
  const char *print_format;
  ARRAY(TraceField) fields;
  bool swap; /* payloads are in the other byte order */
} TraceFormat;

/* NULL if there is none. */
const TraceField *trace_field_find(const TraceFormat *format, const char *name);

/* The field's bytes; failed if the payload is too short. */
static inline Bytes trace_field_bytes(const TraceField *field, Bytes payload) {
  Bytes in = payload;
  bytes_skip(&in, field->offset);
  uint64_t size = field->size ? field->size : in.left;
  if (field->place != FIELD_IN_PLACE) {
    uint32_t word = bytes_u32(&in);
    if (field->place == FIELD_DATA_LOC && !in.failed) in = payload;
    bytes_skip(&in, word & 0xffff);
    size = word >> 16;
  }
  Bytes value = bytes_take(&in, size, 1);
  value.failed |= in.failed;
  return value;
}

/* Takes one number of `size` bytes. */
static inline int64_t trace_number(Bytes *in, size_t size, bool is_signed) {
  uint64_t bits = size == 8 ? bytes_u64(in) : size == 4 ? bytes_u32(in) : size == 2 ? bytes_u16(in) : bytes_u8(in);
  uint64_t sign = is_signed && size && size < 8 ? UINT64_C(1) << (8 * size - 1) : 0;
  return (int64_t)((bits ^ sign) - sign);
}

/* NO_VALUE if `field` is NULL or the payload is too short. */
static inline int64_t trace_field_number(const TraceField *field, Bytes payload) {
  if (!field || field->item_size || !bytes_skip(&payload, field->offset) || payload.left < field->size) return NO_VALUE;
  return trace_number(&payload, field->size, field->is_signed);
}
