#include "vtab/import/folded/line.h"

#include <math.h>

/* No weight has a larger exponent, and a long double holds this power of ten everywhere. */
enum { MOST_EXPONENT = 300 };

bool line_has_stack(Text line) {
  line = trimmed(line);
  return line.size && *line.at != '#';
}

Text line_take_word(Text *line) {
  Text whole = trimmed_end(*line);
  size_t start = whole.size;
  while (start && !is_blank(whole.at[start - 1])) start--;
  if (!start) return (Text){whole.at, 0};
  line->size = start;
  return (Text){whole.at + start, whole.size - start};
}

static int take_sign(Text *word) {
  if (drop_start(word, "-")) return -1;
  drop_start(word, "+");
  return 1;
}

/* Appends digits to the number, and counts them. */
static size_t take_digits(Text *word, long double *number) {
  size_t count = 0;
  for (; count < word->size && is_digit(word->at[count]); count++) *number = *number * 10 + (word->at[count] - '0');
  *word = (Text){word->at + count, word->size - count};
  return count;
}

/* strtold would take the decimal point from the host's locale. */
static bool parse_number(Text word, long double *number) {
  long double digits = 0, exponent = 0;
  int sign = take_sign(&word);
  size_t whole = take_digits(&word, &digits), decimals = drop_start(&word, ".") ? take_digits(&word, &digits) : 0;
  if (drop_start(&word, "e") || drop_start(&word, "E")) {
    int exponent_sign = take_sign(&word);
    if (!take_digits(&word, &exponent)) return false;
    exponent *= exponent_sign;
  }
  exponent -= decimals;
  if (word.size || !(whole + decimals) || fabsl(exponent) > MOST_EXPONENT) return false;
  *number = sign * (exponent == 0 ? digits : exponent > 0 ? digits * powl(10, exponent) : digits / powl(10, -exponent));
  return true;
}

bool line_take_number(Text *line, long double *number) {
  Text rest = *line;
  if (!parse_number(line_take_word(&rest), number)) return false;
  *line = rest;
  return true;
}

/* Some tools end every stack with a semicolon, which adds no frame. If two spaces follow the semicolon, the first of
 * them is a frame with a blank name. */
Text line_stack(Text line) {
  Text stack = trimmed(line);
  const char *end = stack.at + stack.size;
  stack.size += stack.size && end[-1] == ';' && line.at + line.size - end > 1;
  return stack;
}
