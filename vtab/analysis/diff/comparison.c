#include "vtab/analysis/diff/comparison.h"

#include "vtab/analysis/diff/modules.h"

int comparison_pair(Comparison *comparison, const Stacks *const stacks[SIDES], Job *job) {
  for (Side side = OLD; side < SIDES; side++) {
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
