/* Reads protocol buffers, in which pprof writes its profiles and simpleperf its symbols. */
#pragma once

#include "vtab/base/bytes.h"

typedef enum { WIRE_NUMBER, WIRE_FIXED_64, WIRE_BYTES, WIRE_FIXED_32 = 5 } WireType;

typedef struct {
  uint32_t number;
  WireType type;
  uint64_t value; /* a number, or the size that the bytes claim */
  Bytes bytes;    /* the value as written, so that a single number reads like a packed list */
  bool is_cut;    /* the input ended within the field, which is well formed so far */
} WireField;

/* Takes one number of variable length. */
uint64_t wire_number(Bytes *in);

/* Takes the next field. Gives false at the end, and at a field that is cut short or malformed, which sets
 * `in->failed`. */
bool wire_next(Bytes *in, WireField *field);

/* Reads a message whose fields below the number `count` are all numbers. Fills `values` by field number, with 0 for an
 * absent field. Gives false if the message is malformed. */
bool wire_read_numbers(Bytes message, uint64_t *values, uint32_t count);

/* A cursor over a repeated field of numbers, packed or not. Start with only `message` and the field's `number` set. */
typedef struct {
  Bytes message;
  uint32_t number;
  Bytes run;
} WireList;

/* Takes the next number. Gives false at the end, and at a malformed field, which sets `message.failed`. */
bool wire_list_next(WireList *list, uint64_t *value);
