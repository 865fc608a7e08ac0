/* What every file needs: SQLite's API, the result-code convention and the two "no value" markers.
 * A function that returns int returns an SQLite result code unless its comment says otherwise. */
#pragma once

#include <inttypes.h>
#include <sqlite3ext.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

SQLITE_EXTENSION_INIT3

#define NO_ID UINT32_MAX   /* an absent row id; NULL in SQL */
#define NO_VALUE INT64_MIN /* an absent time or number; NULL in SQL, and sorts first as NULL does */

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Returns a failed call's code from the enclosing function, which must own nothing at that point. */
#define TRY(call)                \
  do {                           \
    int try_rc_ = (call);        \
    if (try_rc_) return try_rc_; \
  } while (0)

/* A sum of periods or of a user's weights: exact for 64-bit integers, and it cannot overflow. SQLite's allocator
 * aligns to 8 bytes only. */
typedef long double Weight __attribute__((aligned(8)));

/* The percentage is 0 if the whole is 0. */
static inline double percent_of(Weight part, Weight whole) { return whole > 0 ? (double)(100 * part / whole) : 0; }

static inline bool text_starts_with(const char *text, const char *prefix) {
  return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool text_ends_with(const char *text, const char *suffix) {
  size_t length = strlen(text), suffix_length = strlen(suffix);
  return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

/* Whether `text` is in a list that ends with NULL. */
static inline bool text_is_one_of(const char *text, const char *const *list) {
  while (*list && strcmp(text, *list) != 0) list++;
  return *list != NULL;
}
