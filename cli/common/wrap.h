/* Breaks messages at spaces, since a terminal would break them in the middle of a word. Messages that the sqlite3 shell
 * prints never pass through this code, so cli/shell/wrapped.sql breaks those. */
#pragma once

/* Gives the terminal's width, or 0 if the descriptor is not a terminal or does not know its width. */
int wrap_width(int descriptor);

/* Prints the text and a newline on standard error. A word that is wider than the terminal stays whole. */
void wrap_print(const char *text);
