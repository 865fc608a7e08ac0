/* What came of the search for a binary's symbols. */
#pragma once

#include "vtab/base/code.h"

/* Why an address in a binary may have no name. */
typedef enum {
  PROBLEM_NO_SYMBOL,
  PROBLEM_UNMAPPED,
  PROBLEM_MISSING,
  PROBLEM_UNREADABLE,
  PROBLEM_DAMAGED,
  PROBLEM_WRONG_BUILD_ID,
  PROBLEM_STRIPPED,
  PROBLEM_NO_JIT_MAP,
  PROBLEM_KERNEL_HIDDEN,
  PROBLEM_OTHER_KERNEL,
  PROBLEM_NOT_IN_JIT_MAP,
  PROBLEM_DAMAGED_JIT_FILE,
  PROBLEM_JIT_CLOCK,
  PROBLEM_DAMAGED_DEBUG_DATA,
  PROBLEM_NO_SUPPLEMENT,
  PROBLEM_NO_SERVER,
  PROBLEM_SPLIT_DWARF,
} Problem;

typedef struct {
  Problem problem;
  bool is_unverified;                      /* names came from a file that may have changed since */
  char found_build_id[BUILD_ID_TEXT_SIZE]; /* so that later searches take no other build */
  uint64_t dwarf_size;
} BinaryStatus;

/* The cause and the remedy, in words that follow the binary's path. */
const char *problem_advice(Problem problem);
