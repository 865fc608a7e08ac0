/* Splitting and hashing text. */
#include "ext/functions/calls.h"

static int str_split(Call *call) {
  Text text, separator = {0};
  int64_t field;
  if (sqlite3_value_type(call->arguments[1]) == SQLITE_TEXT) TRY(call_as_text(call, 1, &separator));
  if (!separator.size)
    return job_fail(&call->job, "the separator of str_split is empty or not text; give one such as ','");
  TRY(call_integer(call, 2, "field's number", &field));
  if (field < 0) return job_fail(&call->job, "str_split got the field %" PRId64 "; count the fields from 0", field);
  if (sqlite3_value_type(call->arguments[0]) != SQLITE_TEXT) return SQLITE_OK;
  TRY(call_as_text(call, 0, &text));

  const char *start = text.at, *end = text.at + text.size, *next;
  while ((next = memmem(start, (size_t)(end - start), separator.at, separator.size)) && field) {
    start = next + separator.size;
    TRY(job_poll_at(&call->job, (uint64_t)field--));
  }
  if (!field) call_return_text(call, start, (size_t)((next ? next : end) - start));
  return SQLITE_OK;
}

#define FNV_START UINT64_C(0xcbf29ce484222325)
#define FNV_PRIME UINT64_C(0x100000001b3)

static uint64_t fnv_add(uint64_t sum, uint8_t byte) { return (sum ^ byte) * FNV_PRIME; }

static int hash(Call *call) {
  uint64_t sum = FNV_START;
  for (int i = 0; i < call->count; i++) {
    int type = sqlite3_value_type(call->arguments[i]);
    if (type == SQLITE_INTEGER) {
      uint64_t integer = (uint64_t)sqlite3_value_int64(call->arguments[i]);
      for (int shift = 0; shift < 64; shift += 8) sum = fnv_add(sum, (uint8_t)(integer >> shift));
    } else if (type == SQLITE_TEXT) {
      Text text;
      TRY(call_as_text(call, i, &text));
      for (size_t at = 0; at < text.size; at++) sum = fnv_add(sum, (uint8_t)text.at[at]);
    } else {
      return job_fail(&call->job, "argument %d of hash is neither an integer nor text; pass it through quote()", i + 1);
    }
  }
  sqlite3_result_int64(call->context, (int64_t)sum);
  return SQLITE_OK;
}

const SqlFunction text_functions[] = {
    {"str_split", 3, 3, PURE, str_split, .yields = true},
    {"hash", ANY_COUNT, ANY_COUNT, PURE, hash, .yields = true},
    {0},
};
