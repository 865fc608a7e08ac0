/* A jitdump's unwind data in the one form that libdw reads: as a section of an ELF file. */
#pragma once

#include "vtab/binary/elf_file.h"

/* The code lies at address 0 in `file`, which the caller closes. */
int jit_frames_wrap(const JitDetails *details, ElfFile *file);
