/* What can go wrong with the files that a runtime writes about its code. */
#pragma once

#define JIT_PROBLEMS(X)                                                                                               \
  X(NO_JIT_MAP,                                                                                                       \
    "is missing, so code made at run time has no names. Have the runtime write it, as node --perf-basic-prof and "    \
    "python -X perf do, or copy it under a folder given as symfs=.")                                                  \
  X(NOT_IN_JIT_MAP, "does not list these addresses. Have the runtime write it for the whole run, or last of all.")    \
  X(DAMAGED_JIT_FILE, "has entries that cannot be read, so their code has no names. Give a whole copy under symfs=.") \
  X(JIT_CLOCK,                                                                                                        \
    "has times on another clock than the samples, so an address that was used twice has the later name. Record with " \
    "-k mono.")
