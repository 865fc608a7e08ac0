#include "vtab/import/words.h"

bool read_decimal(Text text, uint64_t *number) {
  uint64_t value = 0;
  for (size_t i = 0; i < text.size; i++) {
    if (!is_digit(text.at[i]) || __builtin_mul_overflow(value, 10, &value) ||
        __builtin_add_overflow(value, text.at[i] - '0', &value))
      return false;
  }
  if (text.size) *number = value;
  return text.size;
}

bool read_hex(Text text, uint64_t *number) {
  if (!text.size || text.size > 2 * sizeof *number) return false;
  uint64_t value = 0;
  for (size_t i = 0; i < text.size; i++) {
    char c = text.at[i];
    if (!is_digit(c) && (c < 'a' || c > 'f')) return false;
    value = value << 4 | (uint64_t)(is_digit(c) ? c - '0' : c - 'a' + 10);
  }
  *number = value;
  return true;
}

bool read_id(Text text, int32_t *id) {
  uint64_t number = UINT32_MAX;
  if (!equals(text, "-1") && (!read_decimal(text, &number) || number > INT32_MAX)) return false;
  *id = (int32_t)number;
  return true;
}
