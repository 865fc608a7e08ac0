#include "vtab/model/trace_json.h"

#include "vtab/base/utf8.h"

static int append(Buffer *json, const char *text) { return buffer_append(json, text, strlen(text)); }

int trace_json_append_text(Buffer *json, const char *text, size_t size) {
  TRY(append(json, "\""));
  size_t plain = 0;
  for (size_t at = 0; at < size; at++) {
    if ((uint8_t)text[at] >= ' ' && text[at] != '"' && text[at] != '\\') continue;
    TRY(utf8_append(json, text + plain, at - plain));
    TRY(append(json, sqlite3_snprintf(8, (char[8]){0}, "\\u%04x", text[at])));
    plain = at + 1;
  }
  TRY(utf8_append(json, text + plain, size - plain));
  return append(json, "\"");
}

/* The number is written as signed even if the field is unsigned, since SQLite would round one above 63 bits. */
static int append_number(Buffer *json, Bytes *in, size_t size, bool is_signed) {
  return append(json, sqlite3_snprintf(24, (char[24]){0}, "%lld", (long long)trace_number(in, size, is_signed)));
}

int trace_json_append_field(Buffer *json, const TraceField *field, Bytes payload) {
  Bytes value = trace_field_bytes(field, payload);
  if (value.failed) return append(json, "null");
  if (field->is_text)
    return trace_json_append_text(json, (const char *)value.at, strnlen((const char *)value.at, value.left));
  if (!field->item_size) return append_number(json, &value, field->size, field->is_signed);
  TRY(append(json, "["));
  while (value.left >= field->item_size) {
    TRY(append_number(json, &value, field->item_size, field->is_signed));
    if (value.left >= field->item_size) TRY(append(json, ","));
  }
  return append(json, "]");
}

int trace_json(const TraceFormat *format, Bytes payload, Buffer *json) {
  json->count = 0;
  TRY(append(json, "{"));
  for (uint32_t i = 0; i < format->fields.count; i++) {
    const TraceField *field = &format->fields.items[i];
    if (i) TRY(append(json, ","));
    TRY(trace_json_append_text(json, field->name, strlen(field->name)));
    TRY(append(json, ":"));
    TRY(trace_json_append_field(json, field, payload));
  }
  return append(json, "}");
}

/* Takes the bytes up to the next ':', ',' or '}' outside all strings and brackets, and skips that character. */
static Bytes take_part(Bytes *in) {
  size_t size = 0, depth = 0;
  for (bool in_string = false; size < in->left; size++) {
    uint8_t byte = in->at[size];
    if (byte == '"') in_string = !in_string;
    if (in_string) {
      size += byte == '\\';
    } else if (!depth && (byte == ':' || byte == ',' || byte == '}')) {
      break;
    } else {
      depth += (size_t)((byte == '[' || byte == '{') - (byte == ']' || byte == '}'));
    }
  }
  Bytes part = bytes_take(in, size, 1);
  bytes_skip(in, 1);
  return part;
}

Bytes trace_json_member(Bytes json, const char *name) {
  size_t size = strlen(name);
  for (bytes_skip(&json, 1); !json.failed && json.left;) {
    Bytes quoted = take_part(&json), value = take_part(&json);
    if (!json.failed && quoted.left == size + 2 && !memcmp(quoted.at + 1, name, size)) return value;
  }
  return (Bytes){0};
}

int64_t trace_number_named(const TraceFormat *format, Bytes payload, const char *name) {
  if (format) {
    payload.swap = format->swap;
    return trace_field_number(trace_field_find(format, name), payload);
  }
  Bytes text = trace_json_member(payload, name);
  bool is_negative = text.left && *text.at == '-';
  bytes_skip(&text, is_negative);
  if (!text.left) return NO_VALUE;
  uint64_t magnitude = 0;
  while (text.left) {
    unsigned digit = bytes_u8(&text) - (unsigned)'0';
    if (digit > 9 || magnitude > ((uint64_t)INT64_MAX - digit) / 10) return NO_VALUE;
    magnitude = magnitude * 10 + digit;
  }
  return is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
}
