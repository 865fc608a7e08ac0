#include "vtab/binary/problem.h"

#define PROBLEM_ADVICE(id, advice) [PROBLEM_##id] = (advice),

const char *problem_advice(Problem problem) {
  static const char *const advice[] = {PROBLEMS(PROBLEM_ADVICE)};
  return advice[problem];
}
