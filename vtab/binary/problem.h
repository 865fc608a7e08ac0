/* The outcome of the search for a binary's symbols. */
#pragma once

#include "vtab/base/code.h"
#include "vtab/binary/debug_problems.h"
#include "vtab/binary/file_problems.h"
#include "vtab/binary/jit_problems.h"

/* Why an address in a binary may have no name: X(ID, the cause and the remedy). */
#define PROBLEMS(X) FILE_PROBLEMS(X) DEBUG_PROBLEMS(X) JIT_PROBLEMS(X)

#define PROBLEM_ID(id, advice) PROBLEM_##id,
typedef enum { PROBLEMS(PROBLEM_ID) } Problem;

typedef struct {
  Problem problem;
  bool is_unverified;                      /* names came from a file that may have changed since */
  char found_build_id[BUILD_ID_TEXT_SIZE]; /* so that later searches take no other build */
  uint64_t dwarf_size;
} BinaryStatus;

/* The cause and the remedy, in words that follow the binary's path. */
const char *problem_advice(Problem problem);
