#include "vtab/engine/keys.h"

#include "vtab/base/map.h"
#include "vtab/base/value.h"

/* SQLite writes a REAL with this many digits. */
enum { EXACT_DIGITS = 15 };

#define NULL_KEY UINT64_C(0x9e3779b97f4a7c15)

static bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
static bool is_space(char letter) { return letter == ' ' || (letter >= '\t' && letter <= '\r'); }

/* Text may be compared as a number, so the key of '7', '007' or '0.7e1' is its significant digits. Returns false for
 * text that is no number. */
static bool number_key(const char *at, const char *end, uint64_t *key) {
  while (at < end && is_space(*at)) at++;
  while (at < end && is_space(end[-1])) end--;
  at += at < end && (*at == '+' || *at == '-');
  bool has_digits = false;
  *key = 0;
  for (int taken = 0; at < end && (is_digit(*at) || *at == '.'); at++) {
    if (*at == '.') continue;
    has_digits = true;
    if (taken < EXACT_DIGITS) *key = *key * 10 + (uint64_t)(*at - '0');
    taken += *key && taken < EXACT_DIGITS;
  }
  while (*key && *key % 10 == 0) *key /= 10;
  if (at < end && (*at == 'e' || *at == 'E')) {
    for (at++; at < end && (is_digit(*at) || *at == '+' || *at == '-');) at++;
  }
  return has_digits && at == end;
}

/* Setting one bit in every byte hides the case of letters. */
static uint64_t text_key(const char *text, size_t size) {
  uint64_t key = 0, words[32];
  size = strnlen(text, size); /* NOCASE compares only up to a NUL */
  if (number_key(text, text + size, &key)) return key;
  while (size && text[size - 1] == ' ') size--;
  key = 0;
  for (size_t part; size; text += part, size -= part) {
    part = MIN(size, sizeof words);
    words[(part - 1) / sizeof *words] = 0;
    memcpy(words, text, part);
    for (size_t i = 0; i * sizeof *words < part; i++) words[i] |= UINT64_C(0x2020202020202020);
    key = hash_mix(key) ^ hash_of_bytes(words, part);
  }
  return key;
}

uint64_t cell_key(Cell cell) {
  if (cell.kind == CELL_REAL) cell = cell_weight(cell.real);
  if (cell.kind == CELL_BLOB) return hash_of_bytes(cell.text, cell.size);
  if (cell.kind == CELL_TEXT || cell.kind == CELL_SIZED_TEXT)
    return text_key(cell.text, cell.kind == CELL_TEXT ? SIZE_MAX : cell.size);
  return cell.kind == CELL_NULL ? NULL_KEY : (uint64_t)cell.integer;
}

long double value_number(sqlite3_value *value) {
  Weight number;
  return value_as_number(value, &number) ? number : sqlite3_value_type(value) == SQLITE_NULL ? NAN : INFINITY;
}

int value_key(const Column *column, sqlite3_value *value, uint64_t *key, bool *has_key) {
  char digits[24];
  Weight number;
  Cell cell = value_cell(value);
  if (cell.kind == CELL_NO_MEMORY) return SQLITE_NOMEM;
  if ((cell.kind == CELL_REAL || column_is_number(column)) && value_as_number(value, &number)) {
    bool is_long_real = cell.kind == CELL_REAL && fabsl(number) >= 1e15L;
    if (!is_long_real || !column_is_text(column)) cell = cell_weight(number);
  }
  if (column_is_text(column) && cell.kind == CELL_INTEGER)
    cell = cell_text(sqlite3_snprintf(sizeof digits, digits, "%lld", (long long)cell.integer));
  *has_key = !column_is_text(column) || cell.kind != CELL_REAL;
  *key = cell_key(cell);
  return SQLITE_OK;
}

int64_t number_floor(long double number) {
  return number >= 0x1p63L ? INT64_MAX : number < -0x1p63L ? INT64_MIN : (int64_t)floorl(number);
}

int64_t cell_floor(Cell cell) {
  return cell.kind == CELL_INTEGER ? cell.integer : cell.kind == CELL_REAL ? number_floor(cell.real) : INT64_MAX;
}
