/* Characters that come with text pasted from a page or a chat, and that are invisible or look like SQL's own. */
#pragma once

typedef struct {
  const char *place; /* NULL if there is none */
  unsigned code;
  const char *name, *remedy;
} LookAlike;

/* Finds the first such character from `at` up to `end`. */
LookAlike look_alike_find(const char *at, const char *end);
