#include "vtab/analysis/function_match.h"

#include "vtab/analysis/clones.h"
#include "vtab/analysis/suggestions.h"

static bool is_named(const Model *model, const Function *function, const char *name, const char *wanted, size_t size) {
  return name && !strncmp(name, wanted, size) && (!name[size] || size_without_clones(model, function, name) == size);
}

static int fail_with_suggestions(const Functions *functions, const char *wanted, const char *table, Job *job) {
  enum { STEPS_OF_A_NAME = 64 };
  Suggestions suggestions = {wanted};
  for (uint32_t i = 0; i < functions->count; i++) {
    TRY(job_poll_at(job, (uint64_t)(i + 1) * STEPS_OF_A_NAME - 1));
    suggestions_consider(&suggestions, functions->items[i].name);
  }
  Buffer names = {0};
  int rc = suggestions_list(&suggestions, &names);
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
  return is_known ? SQLITE_OK : fail_with_suggestions(&stacks->functions, wanted, table, job);
}
