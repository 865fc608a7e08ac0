/* The numbers of the fields in pprof's profile.proto. Each X_FIELDS is one above the last number of its message. */
#pragma once

#include "vtab/import/protobuf.h"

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

/* Whether a field of a Profile message has the type that its number calls for. An unknown field may have any type. */
static inline bool wire_suits_profile(const WireField *field) {
  if (field->number >= PROFILE_FIELDS) return true;
  if (field->number == PROFILE_COMMENT) return field->type == WIRE_NUMBER || field->type == WIRE_BYTES;
  return field->type ==
         (field->number <= PROFILE_STRING || field->number == PROFILE_PERIOD_TYPE ? WIRE_BYTES : WIRE_NUMBER);
}
