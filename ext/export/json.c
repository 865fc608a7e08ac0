#include "ext/export/json.h"

#include <math.h>

#include "vtab/base/utf8.h"

static int put_text(Buffer *out, const char *text, size_t size) {
  TRY(json_put(out, "\""));
  size_t plain = 0;
  for (size_t at = 0; at < size; at++) {
    bool is_control = (uint8_t)text[at] < ' ';
    if (!is_control && text[at] != '"' && text[at] != '\\') continue;
    TRY(utf8_append(out, text + plain, at - plain));
    TRY(json_put(out, is_control ? sqlite3_snprintf(8, (char[8]){0}, "\\u%04x", text[at]) : "\\"));
    plain = at + is_control;
  }
  TRY(utf8_append(out, text + plain, size - plain));
  return json_put(out, "\"");
}

/* This writes digit by digit, since a double would round a time of more than 53 bits. */
static int put_decimal(Buffer *out, int64_t number, int decimals) {
  uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
  for (; decimals && rest % 10 == 0; decimals--) rest /= 10;
  char digits[32], *end = digits + sizeof digits, *at = end;
  for (int place = 0; rest || place <= decimals; place++, rest /= 10) {
    if (place && place == decimals) *--at = '.';
    *--at = (char)('0' + rest % 10);
  }
  if (number < 0) *--at = '-';
  return buffer_append(out, at, (size_t)(end - at));
}

int json_put_value(Buffer *out, JsonValue value) {
  if (value.kind == JSON_NUMBER) return put_decimal(out, value.number, value.decimals);
  if (value.kind == JSON_TEXT) return put_text(out, value.text, value.size);
  if (value.kind == JSON_VERBATIM) return buffer_append(out, value.text, value.size);
  if (value.kind == JSON_REAL && isfinite(value.real))
    return json_put(out, sqlite3_snprintf(32, (char[32]){0}, "%!.17g", value.real));
  return json_put(out, "null");
}

int json_put_members(Buffer *out, const JsonMember *members) {
  const char *opening = "\"";
  for (const JsonMember *member = members; member->name; member++) {
    if (member->value.kind == JSON_NULL) continue;
    TRY(json_put(out, opening));
    TRY(json_put(out, member->name));
    TRY(json_put(out, "\":"));
    TRY(json_put_value(out, member->value));
    opening = ",\"";
  }
  return SQLITE_OK;
}

int json_put_object(Buffer *out, const JsonMember *members) {
  TRY(json_put(out, "{"));
  TRY(json_put_members(out, members));
  return json_put(out, "}");
}
