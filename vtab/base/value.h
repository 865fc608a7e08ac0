/* Reading SQL values. */
#pragma once

#include "vtab/base/base.h"

bool value_text_as_number(sqlite3_value *value, Weight *number);

/* Whether the value is a number, or text that a numeric column would take for one. */
static inline bool value_as_number(sqlite3_value *value, Weight *number) {
  int type = sqlite3_value_type(value);
  *number = type == SQLITE_INTEGER ? (Weight)sqlite3_value_int64(value)
            : type == SQLITE_FLOAT ? sqlite3_value_double(value)
                                   : 0;
  return type == SQLITE_TEXT ? value_text_as_number(value, number) : type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

/* Like value_as_number, but the number must be exactly an integer. */
static inline bool value_as_integer(sqlite3_value *value, int64_t *integer) {
  Weight number;
  *integer = sqlite3_value_int64(value);
  if (sqlite3_value_type(value) == SQLITE_INTEGER) return true;
  if (!value_as_number(value, &number) || number < -0x1p63L || number >= 0x1p63L) return false;
  return (*integer = (int64_t)number) == number;
}

static inline const char *value_for_message(sqlite3_value *value) {
  const unsigned char *text =
      sqlite3_value_type(value) == SQLITE_BLOB ? (const unsigned char *)"a blob" : sqlite3_value_text(value);
  return text ? (const char *)text : "NULL";
}
