/* A growing list of words, such as a command line. */
#pragma once

#include <stddef.h>

typedef struct {
  char **items; /* borrowed words, and NULL after them */
  size_t count, capacity;
} Words;

void words_add(Words *words, const char *word);
void words_add_all(Words *words, char *const *others, size_t count);

#define WORDS_ADD(words, ...) \
  words_add_all(words, (char *[]){__VA_ARGS__}, sizeof((char *[]){__VA_ARGS__}) / sizeof(char *))
