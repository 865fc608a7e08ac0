#include "vtab/analysis/suggestions.h"

#include <ctype.h>

enum { LONGEST_COMPARED = 64 };

/* Gives the fewest edits that make `wanted` a part of `name`, ignoring case. Matching a part lets a method's name find
 * its qualified name. */
static uint32_t edits_to_part(const char *wanted, uint32_t size, const char *name) {
  uint32_t edits[LONGEST_COMPARED + 1], fewest = size;
  for (uint32_t i = 0; i <= size; i++) edits[i] = i;
  for (; *name; name++) {
    int letter = tolower((unsigned char)*name);
    for (uint32_t i = 1, diagonal = 0; i <= size; i++) {
      uint32_t replaced = diagonal + (tolower((unsigned char)wanted[i - 1]) != letter);
      diagonal = edits[i];
      edits[i] = MIN(replaced, MIN(edits[i], edits[i - 1]) + 1);
    }
    fewest = MIN(fewest, edits[size]);
  }
  return fewest;
}

static int compare_suggestions(const Suggestion *a, const Suggestion *b) {
  int order = COMPARE(a->edits, b->edits);
  if (!order) order = COMPARE(a->size, b->size);
  return order ? order : strcmp(a->name, b->name);
}

static void keep_if_closer(Suggestion *closest, Suggestion next) {
  for (int i = 0; i < SUGGESTIONS && next.name; i++) {
    int order = closest[i].name ? compare_suggestions(&next, &closest[i]) : -1;
    if (!order) return;
    if (order > 0) continue;
    Suggestion displaced = closest[i];
    closest[i] = next;
    next = displaced;
  }
}

void suggestions_consider(Suggestions *suggestions, const char *name) {
  uint32_t size = (uint32_t)strnlen(suggestions->wanted, LONGEST_COMPARED);
  if (!name || !size) return;
  uint32_t edits = edits_to_part(suggestions->wanted, size, name);
  if (edits <= (size + 1) / 3) keep_if_closer(suggestions->closest, (Suggestion){name, strlen(name), edits});
}

int suggestions_list(const Suggestions *suggestions, Buffer *text) {
  const Suggestion *closest = suggestions->closest;
  for (int i = 0; i < SUGGESTIONS && closest[i].name; i++)
    TRY(buffer_format(text, "%s'%s'", i ? ", " : "; the closest names are ", closest[i].name));
  return array_push(text, '\0');
}
