/* What can go wrong with the files that a runtime writes about its code. */
#pragma once

#define JIT_PROBLEMS(X)                                                                                                \
  X(NO_JIT_MAP,                                                                                                        \
    "is missing, so code made at run time has no names. Have the runtime write it, as node --perf-basic-prof, "        \
    "python -X perf and java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit do, or copy it under a folder "     \
    "given as symfs=.")                                                                                                \
  X(NOT_IN_JIT_MAP,                                                                                                    \
    "does not list these addresses. Have the runtime write it throughout the run, or at its end. A few such "          \
    "addresses are usual where a runtime leaves out its stubs, as .NET does.")                                         \
  X(RUNTIME_FILE,                                                                                                      \
    "holds code that only its runtime can name, and no perf map or jitdump lists these addresses. For .NET, set "      \
    "DOTNET_PerfMapEnabled=1. From another machine, copy perf-PID.map under a folder given as symfs=.")                \
  X(NOT_CODE, "is memory that cannot run, so these addresses are stray values in broken stacks.")                      \
  X(NO_JIT_DUMP, "is missing, so code made at run time has no names from it. Copy it under a folder given as symfs=.") \
  X(NOT_IN_JIT_DUMP,                                                                                                   \
    "is missing, and the process's jitdump had no code at these addresses at that time. Have the runtime write a "     \
    "perf map as well.")                                                                                               \
  X(DAMAGED_JIT_FILE, "has entries that cannot be read, so their code has no names. Give a whole copy under symfs=.")  \
  X(GARBLED_JIT_LINES,                                                                                                 \
    "has garbled line records, as some versions of Node write, so some code has its name but no source lines. Use a "  \
    "later version of the runtime.")                                                                                   \
  X(CUT_JIT_DUMP,                                                                                                      \
    "is cut short within a record, so the code that was made last has no name, or that of older code at its address. " \
    "Let the program exit by itself, since runtimes buffer the file, and read or copy it only then.")                  \
  X(JIT_CLOCK,                                                                                                         \
    "has times on another clock than the samples, so an address that was used twice has the later name. Record with "  \
    "-k mono.")                                                                                                        \
  X(JIT_CYCLES,                                                                                                        \
    "has times from the CPU's cycle counter (TSC), and the recording does not say how to convert them, so an address " \
    "that was used twice has the later name. Unset JITDUMP_USE_ARCH_TIMESTAMP, so that the runtime uses the "          \
    "monotonic clock, and record on that clock too.")
