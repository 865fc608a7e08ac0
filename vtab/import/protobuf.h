/* Reads the fields of a protocol buffer, and names those of pprof's profile.proto. */
#pragma once

#include "vtab/base/bytes.h"

typedef enum { WIRE_NUMBER, WIRE_FIXED_64, WIRE_BYTES, WIRE_FIXED_32 = 5 } WireType;

typedef struct {
  uint32_t number;
  WireType type;
  uint64_t value; /* a number, or the size that the bytes claim */
  Bytes bytes;    /* as the value is written, so that one number reads like a packed list of them */
  bool is_cut;    /* the input ended within the field, which is well formed so far */
} WireField;

uint64_t wire_number(Bytes *in);

/* False at the end, and at a field that is cut or malformed, which sets `in->failed`. */
bool wire_next(Bytes *in, WireField *field);

/* Fills `values` by field number from a message whose fields below `count` are all numbers, with 0 for those that it
 * lacks. False if it is malformed. */
bool wire_read_numbers(Bytes message, uint64_t *values, uint32_t count);

/* Goes through one repeated field of numbers, packed or not. Start with only the first two set. */
typedef struct {
  Bytes message;
  uint32_t number;
  Bytes run;
} WireList;

/* False at the end, and at a fault, which sets `message.failed`. */
bool wire_list_next(WireList *list, uint64_t *value);
