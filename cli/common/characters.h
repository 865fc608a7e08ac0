/* Measures, escapes and cuts UTF-8 text. Widths are in a terminal's cells. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  uint32_t code; /* The byte itself if it is not valid UTF-8. */
  int size;
  bool valid;
} Character;

/* Reads the character at the start of a text that is not empty. */
Character text_character(const char *text);

/* Tells whether a terminal would act on a character, or reorder the line for it. */
bool text_is_control(uint32_t code);

/* Appends the text with control characters and invalid bytes spelled out, but for the ASCII ones in `kept`. */
void text_append_visible(sqlite3_str *out, const char *text, const char *kept);

int text_width(const char *text);

/* Returns the size in bytes of the longest beginning that fits the width. */
int text_fitting(const char *text, int width);

/* Appends as much of the text as fits: its beginning, the one-cell mark, and `tail` cells of its end. */
void text_append_cut(sqlite3_str *out, const char *text, int width, int tail, const char *mark);
