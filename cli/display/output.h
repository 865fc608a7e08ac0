/* Describes the screen, and writes to it. A failed write or allocation ends the command with status 2. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

typedef struct {
  int width; /* Zero off a terminal, where nothing is cut. */
  bool colour;
  bool unicode;
  const char *cut_mark;
} Screen;

Screen output_screen(void);

/* Returns its argument, or ends the command if that is NULL. */
void *output_allocated(void *memory);

/* Returns the text so far, which is never NULL. */
const char *output_text(sqlite3_str *text);

/* Prints the text and empties it. */
void output_write(sqlite3_str *text);

void output_free(sqlite3_str *text);
