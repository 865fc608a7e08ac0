/* Reads the fields of a protocol buffer, and names those of pprof's profile.proto. */
#pragma once

#include "vtab/base/bytes.h"

enum { PROFILE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION, PROFILE_STRING };
enum { PROFILE_DROP = 7, PROFILE_KEEP, PROFILE_TIME, PROFILE_DURATION, PROFILE_PERIOD_TYPE, PROFILE_PERIOD };
enum { PROFILE_COMMENT = 13, PROFILE_DEFAULT_TYPE, PROFILE_FIELDS };
enum { TYPE_NAME = 1, TYPE_UNIT, TYPE_FIELDS };
enum { SAMPLE_LOCATION = 1, SAMPLE_VALUE, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER, LABEL_UNIT, LABEL_FIELDS };
enum { MAPPING_ID = 1, MAPPING_START, MAPPING_END, MAPPING_OFFSET, MAPPING_FILE, MAPPING_BUILD_ID, MAPPING_FIELDS };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER, LINE_FIELDS };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYMBOL, FUNCTION_FILE, FUNCTION_FIELDS };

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

/* Whether a field of a Profile has the type that its number calls for. Any type suits an unknown one. */
bool wire_suits_profile(const WireField *field);
