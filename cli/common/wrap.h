/* Breaks messages at spaces, since a terminal would break them in the middle of a word. */
#pragma once

/* The width of the terminal on the descriptor, or 0 if it is none or does not say. */
int wrap_width(int descriptor);

/* Prints the text and a newline on standard error. A word that is wider than the terminal stays whole. */
void wrap_print(const char *text);
