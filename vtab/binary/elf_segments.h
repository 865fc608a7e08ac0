/* Converts between offsets in an ELF file, the file's own addresses, and addresses in a process. */
#pragma once

#include "vtab/binary/elf_search.h"

/* Finds the file's own address for a frame in `mapping`. False if no segment is known to hold the frame. */
bool elf_address_of(const ElfPair *pair, const Mapping *mapping, uint64_t rel_pc, uint64_t *address);

/* What the loader added to the file's own addresses, as a mapping of its code shows. False if that is in doubt. */
bool elf_load_bias(const ElfPair *pair, const Mapping *code, uint64_t *bias);

/* Whether the loader takes what is at this address from the file, as it does not for .bss. */
bool elf_pair_has_bytes_at(const ElfPair *pair, uint64_t address);

/* The loaded segment whose bytes in the file hold this address. */
bool elf_segment_at(const ElfFile *file, uint64_t address, GElf_Phdr *segment);

/* The data at these addresses, in this machine's byte order, or NULL unless one segment holds all of it. The file owns
 * it. */
Elf_Data *elf_data_at(const ElfFile *file, uint64_t address, uint64_t size, Elf_Type type);

/* Whether a loader that maps this file could have made a mapping of code with this offset and size. */
bool elf_could_map(const ElfFile *file, uint64_t offset, uint64_t size);
