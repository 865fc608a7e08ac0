/* Wraps a jitdump's unwind data in an ELF file in memory, since libdw reads such data only from a section. */
#pragma once

#include "vtab/binary/elf_file.h"

/* The code lies at address 0 in `file`, which the caller closes. */
int jit_frames_wrap(const JitDetails *details, ElfFile *file);
