/* The instructions of the functions that a selection reached, each with its source line. */
#pragma once

#include "vtab/analysis/annotate/reach.h"
#include "vtab/binary/code/function_code.h"

/* An instruction, or a line of source. Text is NULL where it is not known. */
typedef struct {
  uint32_t function; /* an index into Stacks.functions */
  const char *text;
  const char *file, *own_file; /* the file of the innermost inlined function, and that of `function` */
  uint32_t line, own_line;     /* or NO_ID */
  const char *inlined;         /* the innermost function, unless that is `function` */
  const char *holder;          /* the symbol in whose code it lies */
  uint64_t address;
  int64_t symbol_offset, jump_target; /* or NO_VALUE */
  bool needs_samples;                 /* known only from a sample, so an event without samples here gets no row */
} Place;

/* Zero-initialise. When an inlined function is listed, the surrounding instructions have NO_ID as their function. */
typedef struct {
  ARRAY(Place) places;
  Arena text;
  const char *missing_library; /* what to install, if some code had no disassembler; or NULL */
} Listing;

/* Lists the code that holds the spots, by binary and address, and sets each spot's place. Files that are absent are no
 * error. With `is_for_lines`, addresses stand in for instructions that cannot be decoded. */
int listing_build(Listing *listing, Reach *reach, const Stacks *stacks, const SymbolSources *sources,
                  CodeReader *reader, bool is_for_lines);
void listing_free(Listing *listing);
