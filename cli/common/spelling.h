/* Guesses which subcommand a mistyped word was meant to be. */
#pragma once

#include "cli/common/words.h"

/* Gives the name that is closest to the word, or NULL if none is close. Only short words of letters are considered. */
const char *spelling_closest(const char *word, const Words *names);
