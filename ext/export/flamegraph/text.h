/* The text in a flame graph: names that fit their frames, and weights with their unit. Limits count characters. */
#pragma once

#include "vtab/base/array.h"

/* Appends valid UTF-8 as XML text. A text that is longer than `limit` ends in "..". */
int flame_append_text(Buffer *out, const char *text, size_t limit);

/* Like flame_append_text for a function's name, but a long name keeps the part that best tells it from others. `room`
 * is at least 3. */
int flame_append_name(Buffer *out, const char *name, size_t room);

/* Appends a weight with its unit, such as "1.50 ms". The unit may be NULL. */
int flame_append_weight(Buffer *out, Weight weight, const char *unit);
