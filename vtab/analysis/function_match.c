#include "vtab/analysis/function_match.h"

#include <ctype.h>

#include "vtab/analysis/clones.h"

enum { SUGGESTIONS = 3, LONGEST_COMPARED = 64 };

typedef struct {
  const char *name; /* NULL in a free place */
  size_t size;
  uint32_t edits;
} Suggestion;

static bool is_named(const Model *model, const Function *function, const char *name, const char *wanted, size_t size) {
  return name && !strncmp(name, wanted, size) && (!name[size] || size_without_clones(model, function, name) == size);
}

/* The fewest edits that make `wanted` a part of `name`, whatever the case. So a method finds its qualified name. */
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

static int find_closest(const Functions *functions, const char *wanted, Suggestion *closest, Job *job) {
  enum { STEPS_OF_A_NAME = 64 };
  uint32_t size = (uint32_t)MIN(strlen(wanted), LONGEST_COMPARED);
  for (uint32_t i = 0; size && i < functions->count; i++) {
    TRY(job_poll_at(job, (uint64_t)(i + 1) * STEPS_OF_A_NAME - 1));
    const char *name = functions->items[i].name;
    uint32_t edits = name ? edits_to_part(wanted, size, name) : size;
    if (edits <= (size + 1) / 3) keep_if_closer(closest, (Suggestion){name, strlen(name), edits});
  }
  return SQLITE_OK;
}

static int fail_with_suggestions(const Stacks *stacks, const char *wanted, const char *table, Job *job) {
  Suggestion closest[SUGGESTIONS] = {0};
  TRY(find_closest(&stacks->functions, wanted, closest, job));
  Buffer names = {0};
  int rc = SQLITE_OK;
  for (int i = 0; !rc && i < SUGGESTIONS && closest[i].name; i++)
    rc = buffer_format(&names, "%s'%s'", i ? ", " : "; the closest names are ", closest[i].name);
  if (!rc) rc = array_push(&names, '\0');
  if (!rc) {
    rc = job_fail(job, "%s found no function '%s' in the profile%s; perf_report lists them all", table, wanted,
                  (const char *)names.items);
  }
  array_free(&names);
  return rc;
}

int function_match(const Stacks *stacks, sqlite3_value *argument, const char *table, bool **is_match, Job *job) {
  if (!(*is_match = items_new_filled(stacks->functions.count, sizeof **is_match, 0))) return SQLITE_NOMEM;
  if (!argument || sqlite3_value_type(argument) == SQLITE_NULL) return SQLITE_OK;
  if (sqlite3_value_type(argument) != SQLITE_TEXT)
    return job_fail(job, "the first argument of %s is not text; give a function's name there", table);
  const char *wanted = (const char *)sqlite3_value_text(argument);
  if (!wanted) return SQLITE_NOMEM;
  size_t size = strlen(wanted);
  bool is_known = !strcmp(wanted, UNKNOWN_NAME);
  for (uint32_t i = 0; i < stacks->functions.count; i++) {
    TRY(job_poll_at(job, i));
    const Function *function = &stacks->functions.items[i];
    is_known |= (*is_match)[i] = is_named(stacks->model, function, function->name, wanted, size) ||
                                 is_named(stacks->model, function, function->symbol, wanted, size);
  }
  return is_known ? SQLITE_OK : fail_with_suggestions(stacks, wanted, table, job);
}
