/* What can go wrong with finding a binary and its symbols. The four problems from MISSING to WRONG_BUILD_ID are in
 * rising order of seriousness, which elf_search.c relies on. */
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
  X(STRIPPED,                                                                                                          \
    "is stripped. Install its debug package, give an unstripped copy under symfs=, or build it unstripped and record " \
    "again.")                                                                                                          \
  X(ONLY_DEBUG_FILE,                                                                                                   \
    "is missing, and its debug file alone does not name these addresses: they are in PLT stubs, or their segment "     \
    "cannot be identified. Give the build that ran under symfs= too.")                                                 \
  X(REPLACED,                                                                                                          \
    "is not the file that ran, which was replaced during the recording or was in a container. Give that file under "   \
    "symfs=, or record with --buildid-mmap.")                                                                          \
  X(SHARED_PATH,                                                                                                       \
    "was the path of several files, as after a deploy or in a container, and the recording does not tell the build "   \
    "of each. Record with --buildid-mmap and keep each build under symfs=. If just one is missing, give that under "   \
    "symfs=.")                                                                                                         \
  X(KERNEL_HIDDEN,                                                                                                     \
    "has no names because kernel addresses are hidden. Set kernel.kptr_restrict to 0 or run as root, or give "         \
    "kallsyms= a copy of /proc/kallsyms that root made.")                                                              \
  X(OTHER_KERNEL,                                                                                                      \
    "is missing its symbols: the running kernel is not known to have the recorded build id. Give kallsyms= a copy of " \
    "the recording machine's /proc/kallsyms.")                                                                         \
  X(NO_SERVER, "is empty, so debuginfod=1 fetched nothing. Set it to the address of a server.")                        \
  X(SERVER_TIMEOUT,                                                                                                    \
    "names a server that timed out, so no more was downloaded. Remove it, or raise DEBUGINFOD_TIMEOUT, and attach "    \
    "the file again.")                                                                                                 \
  X(SERVER_UNREACHABLE,                                                                                                \
    "names a server that cannot be reached, so no more was downloaded. Check its address, its certificate and your "   \
    "proxy, and attach the file again.")                                                                               \
  X(DOWNLOAD_FAILED,                                                                                                   \
    "names a server from which a download failed. Check DEBUGINFOD_MAXSIZE, and that debuginfod's cache can be "       \
    "written. DEBUGINFOD_VERBOSE=1 shows the cause.")                                                                  \
  X(BAD_DOWNLOAD,                                                                                                      \
    "came from a debuginfod server, but is damaged or of another build. Delete it, and check the servers in "          \
    "DEBUGINFOD_URLS.")                                                                                                \
  X(MISSING_ON_SERVERS,                                                                                                \
    "is missing here, and the debuginfod servers do not have it or answered with an error. Copy it under a folder "    \
    "given as symfs=, or unpack the output of perf archive in ~/.debug.")                                              \
  X(STRIPPED_ON_SERVERS,                                                                                               \
    "is stripped, and the debuginfod servers do not have its debug file or answered with an error. Install its debug " \
    "package, or give an unstripped copy under symfs=.")                                                               \
  X(NOT_LISTED,                                                                                                        \
    "was named while it was recorded, and had no symbol at these addresses then, so it was probably stripped. Give "   \
    "an unstripped copy under symfs=.")                                                                                \
  X(NOT_LISTED_NO_ID,                                                                                                  \
    "was named while it was recorded, and had no symbol at these addresses then, so it was probably stripped. Record " \
    "again with an unstripped copy.")
