/* Compressed data in ELF files that libelf does not unpack by itself. */
#pragma once

#include "vtab/binary/elf_file.h"

#define MINI_DEBUG_INFO ".gnu_debugdata"

/* Opens the xz-compressed ELF file in that section. Leaves `symbols` closed if it is damaged. */
int elf_open_mini_debug_info(const ElfFile *code, ElfFile *symbols);

/* Unpacks the sections compressed with zstd, which older versions of libdw would pass over. */
int elf_unpack_zstd_sections(ElfFile *file);
