/* The names that are closest to one that was not found, for an error message. */
#pragma once

#include "vtab/base/array.h"

enum { SUGGESTIONS = 3 };

typedef struct {
  const char *name; /* NULL in a free place */
  size_t size;
  uint32_t edits;
} Suggestion;

/* Start with only `wanted` set. */
typedef struct {
  const char *wanted;
  Suggestion closest[SUGGESTIONS];
} Suggestions;

/* `name` may be NULL. */
void suggestions_consider(Suggestions *suggestions, const char *name);

/* Appends "; the closest names are 'a', 'b'" if any is close, and then a NUL. */
int suggestions_list(const Suggestions *suggestions, Buffer *text);
