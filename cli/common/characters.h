/* Measures, escapes and cuts UTF-8 text. Widths are in a terminal's cells. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint32_t code; /* If the bytes are not valid UTF-8, this is the first of them. */
  int size;
  bool valid;
} Character;

/* Reads the character at the start of a text that is not empty. */
Character text_character(const char *text);

/* Tells whether a terminal would act on a character, or reorder the line for it. */
bool text_is_control(uint32_t code);

/* Appends the text with each control character and invalid byte written as an escape, such as \x1b. The ASCII
 * characters in `kept` are left as they are. */
void text_append_visible(sqlite3_str *out, const char *text, const char *kept);

int text_width(const char *text);

/* Returns the size in bytes of the longest beginning that fits the width. */
int text_fitting(const char *text, int width);

/* Appends the text. If it is too wide, appends its beginning, the mark, which is one cell wide, and the last `tail`
 * cells. */
void text_append_cut(sqlite3_str *out, const char *text, int width, int tail, const char *mark);
