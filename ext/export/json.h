/* Writes JSON that is valid whatever bytes it is given. */
#pragma once

#include "vtab/base/array.h"

typedef struct {
  enum { JSON_NULL, JSON_NUMBER, JSON_REAL, JSON_TEXT, JSON_VERBATIM } kind;
  int decimals; /* A JSON_NUMBER is `number` with this many digits after the point. */
  int64_t number;
  double real;
  const char *text;
  size_t size;
} JsonValue;

typedef struct {
  const char *name; /* needs no escapes; NULL ends a list */
  JsonValue value;
} JsonMember;

/* NO_VALUE, NO_ID and NULL give null. */
static inline JsonValue json_decimal(int64_t number, int decimals) {
  return (JsonValue){number == NO_VALUE ? JSON_NULL : JSON_NUMBER, decimals, number};
}
static inline JsonValue json_integer(int64_t number) { return json_decimal(number, 0); }
static inline JsonValue json_id(uint32_t id) { return json_integer(id == NO_ID ? NO_VALUE : id); }
static inline JsonValue json_sized_text(const void *text, size_t size) {
  return (JsonValue){text ? JSON_TEXT : JSON_NULL, .text = text, .size = size};
}
static inline JsonValue json_text(const char *text) { return json_sized_text(text, text ? strlen(text) : 0); }

/* These two take text that is already JSON. An empty buffer gives null. */
static inline JsonValue json_literal(const char *json) {
  return (JsonValue){JSON_VERBATIM, .text = json, .size = strlen(json)};
}
static inline JsonValue json_written(const Buffer *json) {
  return (JsonValue){json->count ? JSON_VERBATIM : JSON_NULL, .text = (const char *)json->items, .size = json->count};
}

static inline int json_put(Buffer *out, const char *json) { return buffer_append(out, json, strlen(json)); }
int json_put_value(Buffer *out, JsonValue value);

/* These leave out the members that are null. json_put_members writes no braces. */
int json_put_members(Buffer *out, const JsonMember *members);
int json_put_object(Buffer *out, const JsonMember *members);

#define JSON_MEMBERS(...) ((const JsonMember[]){__VA_ARGS__, {0}})
