/* A binary's functions and variables, kept in memory so that addresses can be looked up at any later time. */
#pragma once

#include "vtab/binary/elf_segments.h"
#include "vtab/binary/resolver.h"

typedef struct {
  Resolver resolver; /* with no open descriptor, and no sources */
  SymbolTable variables;
} Image;

/* Sets *image only on success. It is empty if the file is missing, or may have changed since it ran. A list of the
 * kernel's symbols is not read. */
int image_load(const SymbolSources *sources, const Binary *binary, Image **image);

/* These two take an address as it was recorded. The mapping must be one of the binary's code. */
int image_find_in_mapping(Image *image, const Mapping *mapping, uint64_t address, Cover *cover);
Cover image_find_in_perf_map(const Image *image, uint64_t address);

/* This takes an address in the file's own terms. */
Cover image_find_variable(const Image *image, uint64_t address);

/* `image` may be NULL. */
void image_free(Image *image);
