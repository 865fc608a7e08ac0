/* The parts of a line of folded stacks. */
#pragma once

#include "vtab/base/base.h"

/* Some bytes of a line. */
typedef struct {
  const char *at;
  size_t size;
} Piece;

/* Drops the spaces and tabs at both ends. */
Piece piece_trim(Piece piece);

/* Whether the line is neither blank nor a comment. */
bool line_has_stack(Piece line);

/* Takes the last word off the line. It is empty if no space or tab comes before it. */
Piece line_take_word(Piece *line);

/* The same, if that word is a number such as 12, -0.5 or 1.2e+06. Otherwise the line stays as it is. */
bool line_take_number(Piece *line, long double *number);

/* The stack of a line whose weights were taken. */
Piece line_stack(Piece line);
