/* The parts of a line of folded stacks. */
#pragma once

#include "vtab/import/words.h"

/* Whether the line is neither blank nor a comment. */
bool line_has_stack(Text line);

/* Takes the last word off the line. It is empty if no space or tab comes before it. */
Text line_take_word(Text *line);

/* The same, if that word is a number such as 12, -0.5 or 1.2e+06. Otherwise the line stays as it is. */
bool line_take_number(Text *line, long double *number);

/* The stack of a line whose weights were taken. */
Text line_stack(Text line);
