/* What can go wrong with debug data. */
#pragma once

#define DEBUG_PROBLEMS(X)                                                                                         \
  X(DAMAGED_DEBUG_DATA,                                                                                           \
    "has damaged debug data, so some of its names or lines are missing. Give a whole copy under symfs=.")         \
  X(NO_SUPPLEMENT,                                                                                                \
    "needs the file that dwz split off, which its .gnu_debugaltlink names, so it gives no lines. Give that file " \
    "under symfs=.")                                                                                              \
  X(SPLIT_DWARF,                                                                                                  \
    "keeps its inlined functions in .dwo files, which are not read, so it gives only lines. Build it without "    \
    "-gsplit-dwarf.")
