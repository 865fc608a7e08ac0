#pragma once

#include "cli/common/words.h"

/* The name that the word is most likely a slip for, or NULL. Only a short word of letters can be one. */
const char *spelling_closest(const char *word, const Words *names);
