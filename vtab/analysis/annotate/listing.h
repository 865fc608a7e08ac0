/* The instructions of the functions that a selection reached, each with its source line. */
#pragma once

#include "vtab/analysis/annotate/reach.h"
#include "vtab/binary/code/function_code.h"

/* An instruction, or a line of source. Text is NULL where it is not known. */
typedef struct {
  uint32_t function; /* among the stacks' */
  const char *text;
  const char *file, *own_file; /* the innermost, and the one of `function` itself */
  uint32_t line, own_line;     /* or NO_ID */
  const char *inlined;         /* the innermost function, unless that is `function` */
  const char *holder;          /* the symbol in whose code it lies */
  uint64_t address;
  int64_t symbol_offset, jump_target; /* or NO_VALUE */
  bool needs_samples;                 /* only a frame tells of it, so an event that missed it has no row for it */
} Place;

/* Zero-initialise. A place's function is NO_ID if it lies beside an inlined copy and not in it. */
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
