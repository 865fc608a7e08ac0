/* The parts of a line of folded stacks. */
#pragma once

#include "vtab/import/words.h"

/* Whether the line is neither blank nor a comment. */
bool line_has_stack(Text line);

/* Takes the last word off the line. Gives an empty text if no space or tab comes before that word. */
Text line_take_word(Text *line);

/* Takes the last word off the line if it is a number such as 12, -0.5 or 1.2e+06. Otherwise gives false. */
bool line_take_number(Text *line, long double *number);

/* The stack of a line whose weights were taken. */
Text line_stack(Text line);
