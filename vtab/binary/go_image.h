/* A Go program's data as its runtime sees it: by address, and with its pointers filled in. */
#pragma once

#include "vtab/binary/dwarf_bytes.h"

enum { MAX_GO_SEGMENTS = 16 };

typedef struct {
  GElf_Phdr header;
  Elf_Data *data; /* owned by the file; NULL until it is needed */
  bool is_read;
} GoSegment;

typedef struct {
  const ElfFile *file;
  size_t word_size;
  GoSegment segments[MAX_GO_SEGMENTS];
  uint32_t segment_count;
} GoImage;

/* False if the file holds no Go code. */
bool go_image_open(GoImage *image, const ElfFile *file);

/* The bytes from an address to the end of its segment. `failed` is set if no segment holds it. */
Bytes go_image_from(GoImage *image, uint64_t address);

bool go_image_is_code(const GoImage *image, uint64_t start, uint64_t end);
