/* What can go wrong with finding a binary and its symbols. Of the four from MISSING on, a later one is the graver. */
#pragma once

#define FILE_PROBLEMS(X)                                                                                               \
  X(NO_SYMBOL, "has no symbol at these addresses. They may be hand-written code, or stray values in a broken stack.")  \
  X(UNMAPPED,                                                                                                          \
    "No recorded mapping holds these addresses. Most are stray values from code without frame pointers; build with "   \
    "-fno-omit-frame-pointer, or record with --call-graph dwarf.")                                                     \
  X(MISSING,                                                                                                           \
    "is missing here. Copy it under a folder given as symfs=, or unpack the output of perf archive in ~/.debug.")      \
  X(UNREADABLE, "cannot be read. Check its permissions, or give a readable copy under symfs=.")                        \
  X(DAMAGED, "is damaged or is not an ELF file. Give a whole copy under symfs=.")                                      \
  X(WRONG_BUILD_ID, "does not have the recorded build id, so it was not used. Give the build that ran under symfs=.")  \
  X(STRIPPED, "is stripped. Install its debug package, or give an unstripped copy under symfs=.")                      \
  X(ONLY_DEBUG_FILE,                                                                                                   \
    "is missing, and its debug file alone does not name these addresses: they are in PLT stubs, or the segment that "  \
    "holds them cannot be told. Give the build that ran under symfs= too.")                                            \
  X(KERNEL_HIDDEN,                                                                                                     \
    "has no names because kernel addresses are hidden. Set kernel.kptr_restrict to 0 or run as root, or give "         \
    "kallsyms= a copy of /proc/kallsyms that root made.")                                                              \
  X(OTHER_KERNEL,                                                                                                      \
    "is missing its symbols: the running kernel is not known to have the recorded build id. Give kallsyms= a copy of " \
    "the recording machine's /proc/kallsyms.")                                                                         \
  X(NO_SERVER, "is empty, so debuginfod=1 fetched nothing. Set it to the address of a server.")
