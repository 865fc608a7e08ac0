#include "vtab/import/script/trace_fields.h"

#include "vtab/model/trace_json.h"

/* The part before the "=" of a word that begins a field; otherwise empty. */
static Text name_in(Text word) {
  size_t size = 0;
  for (; size < word.size; size++) {
    char c = word.at[size], lower = (char)(c | ' ');
    if (c != '_' && (lower < 'a' || lower > 'z') && !(size && is_digit(c))) break;
  }
  return (Text){word.at, size < word.size && word.at[size] == '=' ? size : 0};
}

/* The kernel prints pointers, masks and file modes in hexadecimal or octal without a prefix, and pads them with zeros.
 * Digits that look like those stay text, since they would be wrong as a decimal number. */
static bool read_number(Text text, int64_t *number) {
  enum { POINTER_DIGITS = 16, CPU_DIGITS = 3 };
  uint64_t bits;
  if (drop_start(&text, "0x")) {
    if (!read_hex(text, &bits)) return false;
  } else {
    bool is_negative = drop_start(&text, "-");
    if (!read_decimal(text, &bits) || text.size == POINTER_DIGITS || (*text.at == '0' && text.size > CPU_DIGITS))
      return false;
    if (is_negative && bits > INT64_MAX) return false;
    if (is_negative) bits = -bits;
  }
  *number = (int64_t)bits;
  return true;
}

static int append_field(Buffer *json, Text name, Text value) {
  value = trimmed(value);
  if (!drop_end(&value, " ==>") && !drop_end(&value, " [ns]")) drop_end(&value, ",");
  TRY(array_push(json, json->count ? ',' : '{'));
  TRY(trace_json_append_text(json, name.at, name.size));
  TRY(array_push(json, ':'));
  int64_t number;
  if (!ends(name, "comm") && !ends(name, "name") && read_number(value, &number))
    return buffer_format(json, "%lld", (long long)number);
  if (value.size > 1 && last_of(value) == '"' && drop_start(&value, "\"")) value.size--;
  return trace_json_append_text(json, value.at, value.size);
}

int trace_fields_json(Text trace, Buffer *json) {
  json->count = 0;
  Text name = {0};
  bool is_quoted = false;
  for (Text rest = trace;;) {
    Text word = take_word(&rest).text, next = is_quoted ? (Text){0} : name_in(word);
    if (name.size && (next.size || !word.size)) TRY(append_field(json, name, between(end_of(name) + 1, word.at)));
    if (!word.size) break;
    if (next.size) name = next;
    if (next.size && begins(from(word, end_of(next)), "=\"")) is_quoted = true;
    if (ends(word, "\"") || ends(word, "\",")) is_quoted = false;
  }
  if (!json->count) {
    TRY(buffer_format(json, "{\"text\":"));
    TRY(trace_json_append_text(json, trace.at, trace.size));
  }
  return array_push(json, '}');
}
