#include "cli/common/words.h"

#include <sqlite3.h>

#include "cli/common/fail.h"

void words_add(Words *words, const char *word) {
  if (words->count + 1 >= words->capacity) {
    words->capacity = 2 * words->capacity + 16;
    words->items = (char **)sqlite3_realloc64((void *)words->items, words->capacity * sizeof(char *));
    if (!words->items) fail("out of memory");
  }
  words->items[words->count++] = (char *)word;
  words->items[words->count] = NULL;
}

void words_add_all(Words *words, char *const *others, size_t count) {
  for (size_t i = 0; i < count; i++) words_add(words, others[i]);
}
