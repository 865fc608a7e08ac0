/* Turns any bytes into valid UTF-8, since bindings raise an exception on anything else. */
#pragma once

#include "vtab/base/array.h"

/* Appends the text with U+FFFD for each stray byte or cut character. */
int utf8_append(Buffer *out, const char *text, size_t size);
