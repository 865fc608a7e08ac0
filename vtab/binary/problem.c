#include "vtab/binary/problem.h"

const char *problem_advice(Problem problem) {
  static const char *const advice[] = {
      [PROBLEM_NO_SYMBOL] =
          "has no symbol at these addresses. They may be hand-written code, or stray values in a broken stack.",
      [PROBLEM_UNMAPPED] =
          "No recorded mapping holds these addresses. Most are stray values from code without frame "
          "pointers; build with -fno-omit-frame-pointer, or record with --call-graph dwarf.",
      [PROBLEM_MISSING] =
          "is missing here. Copy it under a folder given as symfs=, or unpack the output of perf archive in ~/.debug.",
      [PROBLEM_UNREADABLE] = "cannot be read. Check its permissions, or give a readable copy under symfs=.",
      [PROBLEM_DAMAGED] = "is damaged or is not an ELF file. Give a whole copy under symfs=.",
      [PROBLEM_WRONG_BUILD_ID] =
          "does not have the recorded build id, so it was not used. Give the build that ran under symfs=.",
      [PROBLEM_STRIPPED] = "is stripped. Install its debug package, or give an unstripped copy under symfs=.",
      [PROBLEM_NO_JIT_MAP] =
          "is missing, so code made at run time has no names. Have the runtime write it, as node "
          "--perf-basic-prof and python -X perf do, or copy it under a folder given as symfs=.",
      [PROBLEM_KERNEL_HIDDEN] =
          "has no names because kernel addresses are hidden. Set kernel.kptr_restrict to 0 or run "
          "as root, or give kallsyms= a copy of /proc/kallsyms that root made.",
      [PROBLEM_OTHER_KERNEL] =
          "is missing its symbols: the running kernel is not known to have the recorded build id. "
          "Give kallsyms= a copy of the recording machine's /proc/kallsyms.",
      [PROBLEM_NOT_IN_JIT_MAP] =
          "does not list these addresses. Have the runtime write it for the whole run, or last of all.",
      [PROBLEM_DAMAGED_JIT_FILE] =
          "has entries that cannot be read, so their code has no names. Give a whole copy under symfs=.",
      [PROBLEM_JIT_CLOCK] =
          "has times on another clock than the samples, so an address that was used twice has the later name. Record "
          "with -k mono.",
      [PROBLEM_DAMAGED_DEBUG_DATA] =
          "has damaged debug data, so some of its names or lines are missing. Give a whole copy under symfs=.",
      [PROBLEM_NO_SUPPLEMENT] =
          "needs the file that dwz split off, which its .gnu_debugaltlink names, so it gives no lines. Give that file "
          "under symfs=.",
      [PROBLEM_NO_SERVER] = "is empty, so debuginfod=1 fetched nothing. Set it to the address of a server.",
      [PROBLEM_SPLIT_DWARF] =
          "keeps its inlined functions in .dwo files, which are not read, so it gives only lines. Build it without "
          "-gsplit-dwarf.",
  };
  return advice[problem];
}
