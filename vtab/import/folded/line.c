#include "vtab/import/folded/line.h"

#include <math.h>

/* No weight has a larger exponent, and a long double holds this power of ten everywhere. */
enum { MOST_EXPONENT = 300 };

static bool is_blank(char c) { return c == ' ' || c == '\t'; }

static Piece trim_end(Piece piece) {
  while (piece.size && is_blank(piece.at[piece.size - 1])) piece.size--;
  return piece;
}

Piece piece_trim(Piece piece) {
  while (piece.size && is_blank(*piece.at)) piece = (Piece){piece.at + 1, piece.size - 1};
  return trim_end(piece);
}

bool line_has_stack(Piece line) {
  line = piece_trim(line);
  return line.size && *line.at != '#';
}

Piece line_take_word(Piece *line) {
  Piece whole = trim_end(*line);
  size_t start = whole.size;
  while (start && !is_blank(whole.at[start - 1])) start--;
  if (!start) return (Piece){whole.at, 0};
  line->size = start;
  return (Piece){whole.at + start, whole.size - start};
}

static bool take_char(Piece *word, char wanted) {
  if (!word->size || *word->at != wanted) return false;
  *word = (Piece){word->at + 1, word->size - 1};
  return true;
}

static int take_sign(Piece *word) {
  if (take_char(word, '-')) return -1;
  take_char(word, '+');
  return 1;
}

/* Appends digits to the number, and counts them. */
static size_t take_digits(Piece *word, long double *number) {
  size_t count = 0;
  for (; count < word->size && word->at[count] >= '0' && word->at[count] <= '9'; count++)
    *number = *number * 10 + (word->at[count] - '0');
  *word = (Piece){word->at + count, word->size - count};
  return count;
}

/* strtold would take the decimal point from the host's locale. */
static bool parse_number(Piece word, long double *number) {
  long double digits = 0, exponent = 0;
  int sign = take_sign(&word);
  size_t whole = take_digits(&word, &digits), decimals = take_char(&word, '.') ? take_digits(&word, &digits) : 0;
  if (take_char(&word, 'e') || take_char(&word, 'E')) {
    int exponent_sign = take_sign(&word);
    if (!take_digits(&word, &exponent)) return false;
    exponent *= exponent_sign;
  }
  exponent -= decimals;
  if (word.size || !(whole + decimals) || fabsl(exponent) > MOST_EXPONENT) return false;
  *number = sign * (exponent == 0 ? digits : exponent > 0 ? digits * powl(10, exponent) : digits / powl(10, -exponent));
  return true;
}

bool line_take_number(Piece *line, long double *number) {
  Piece rest = *line;
  if (!parse_number(line_take_word(&rest), number)) return false;
  *line = rest;
  return true;
}

/* Some tools end every stack with a semicolon. Only a second space after that is a frame, whose name is blank. */
Piece line_stack(Piece line) {
  Piece stack = piece_trim(line);
  const char *end = stack.at + stack.size;
  stack.size += stack.size && end[-1] == ';' && line.at + line.size - end > 1;
  return stack;
}
