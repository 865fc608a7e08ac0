/* Compressed data in ELF files. */
#pragma once

#include "vtab/binary/elf_file.h"

#define MINI_DEBUG_INFO ".gnu_debugdata"

/* Opens the xz-compressed ELF file of symbols in the section MINI_DEBUG_INFO. Leaves `symbols` closed if it is
 * damaged. */
int elf_open_mini_debug_info(const ElfFile *code, ElfFile *symbols);

/* Decompresses the debug sections on the job's threads. libdw would use one thread, and its older versions cannot read
 * zstd. */
int elf_unpack_debug_sections(ElfFile *file, Job *job);
