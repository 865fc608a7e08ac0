/* Finds the modules of two profiles that are builds of one program or library. */
#pragma once

#include "vtab/analysis/diff/comparison.h"

int pair_modules(Comparison *comparison);

static inline uint32_t module_number(const Comparison *comparison, Side side, const Function *function) {
  return map_get(&comparison->module_numbers[side], key_of_pointer(function->module));
}
