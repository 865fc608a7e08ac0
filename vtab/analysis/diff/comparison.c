#include "vtab/analysis/diff/comparison.h"

#include "vtab/analysis/diff/modules.h"

/* Whether the profile came as text. It then has neither addresses nor files to tell functions of equal name apart, and
 * seldom has the linker's names. */
static bool has_only_names(const Stacks *stacks) {
  bool has_names = false;
  for (uint32_t i = 0; i < stacks->functions.count; i++) {
    const Function *function = &stacks->functions.items[i];
    if (function->file || function->end) return false;
    const Binary *binary = function->binary == NO_ID ? NULL : &stacks->model->binaries.items[function->binary];
    has_names |= function->name && binary && binary->is_named && !binary_is_jit(binary);
  }
  return has_names;
}

int comparison_pair(Comparison *comparison, const Stacks *const stacks[SIDES], Job *job) {
  bool is_by_name = has_only_names(stacks[OLD]) || has_only_names(stacks[NEW]);
  for (Side side = OLD; side < SIDES; side++) {
    comparison->foldings[side].is_by_name = is_by_name;
    TRY(folding_build(&comparison->foldings[side], stacks[side], job));
    comparison->stacks[side] = &comparison->foldings[side].stacks;
  }
  TRY(events_pair(&comparison->stacks[OLD]->model->events, &comparison->stacks[NEW]->model->events,
                  &comparison->events));
  return pair_modules(comparison);
}

void comparison_free(Comparison *comparison) {
  matching_free(&comparison->events);
  matching_free(&comparison->modules);
  for (Side side = OLD; side < SIDES; side++) {
    folding_free(&comparison->foldings[side]);
    array_free(&comparison->module_names[side]);
    map_free(&comparison->module_numbers[side]);
  }
}
