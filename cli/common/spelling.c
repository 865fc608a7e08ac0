#include "cli/common/spelling.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

enum { LONGEST = 24 };

/* Counts the letters that must be added, dropped, changed or swapped with a neighbour to turn the word into the
 * name. */
static size_t distance(const char *word, const char *name) {
  size_t rows = strlen(word), columns = strnlen(name, LONGEST), cost[LONGEST + 1][LONGEST + 1] = {0};
  for (size_t i = 0; i <= rows; i++) {
    for (size_t j = 0; j <= columns; j++) {
      cost[i][j] = i + j;
      if (!i || !j) continue;
      cost[i][j] =
          MIN(cost[i - 1][j - 1] + (tolower(word[i - 1]) != name[j - 1]), MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
      if (i > 1 && j > 1 && word[i - 1] == name[j - 2] && word[i - 2] == name[j - 1])
        cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
    }
  }
  return cost[rows][columns];
}

const char *spelling_closest(const char *word, const Words *names) {
  size_t length = 0;
  while (isalpha((unsigned char)word[length])) length++;
  if (word[length] || length > LONGEST) return NULL;
  const char *closest = NULL;
  size_t least = length > 4 ? 3 : 2;
  for (size_t i = 0; i < names->count; i++) {
    size_t edits = length >= 3 && !strncmp(names->items[i], word, length) ? 1 : distance(word, names->items[i]);
    if (edits >= least) continue;
    least = edits;
    closest = names->items[i];
  }
  return closest;
}
