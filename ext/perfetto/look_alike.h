/* Characters that come with text pasted from a page or a chat, and that are invisible or look like SQL's own. */
#pragma once

typedef struct {
  const char *place; /* NULL if there is none */
  unsigned code;
  const char *name, *remedy;
} LookAlike;

/* The first one from `at` up to `end`. */
LookAlike look_alike_find(const char *at, const char *end);
