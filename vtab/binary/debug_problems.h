/* What can go wrong with debug data. */
#pragma once

#define DEBUG_PROBLEMS(X)                                                                                          \
  X(DAMAGED_DEBUG_DATA,                                                                                            \
    "has damaged debug data, so some of its names or lines are missing. Give a whole copy under symfs=.")          \
  X(NO_SUPPLEMENT,                                                                                                 \
    "needs the file that dwz split off, which its .gnu_debugaltlink names, so it gives no lines. Give that file "  \
    "under symfs=.")                                                                                               \
  X(NO_SPLIT_DWARF,                                                                                                \
    "was built with -gsplit-dwarf, and a .dwo file of it is missing here, so it lacks inlined functions. Put its " \
    ".dwp file or its .dwo files beside it, or under symfs=.")                                                     \
  X(OTHER_SPLIT_DWARF,                                                                                             \
    "lacks the split debug data of the build that ran, so inlined functions are missing. Put that build's .dwp "   \
    "file or .dwo files beside the binary, or under symfs=. GNU dwp cannot pack DWARF 5.")                         \
  X(UNKNOWN_GO_TABLE,                                                                                              \
    "is a stripped Go program whose table of functions is damaged or of an unknown layout. Build it without "      \
    "-ldflags=-s, or give an unstripped copy under symfs=.")
