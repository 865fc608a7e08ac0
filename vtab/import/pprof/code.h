/* Turns a sample's locations into a callsite. A mapping, function or location joins the model when it is first used. */
#pragma once

#include "vtab/import/pprof/pruning.h"

/* How much of a location drop_frames removes: only some of its inlined functions, or all of it. Either way, the
 * locations that it called are removed too. */
typedef enum { CUT_NOTHING, CUT_INLINED, CUT_WHOLE } LocationCut;

typedef struct {
  uint32_t first, count; /* its part of PprofCode.frames */
  uint32_t steps;        /* its number of functions, at least 1; 0 until it is read */
  LocationCut cut;
} PprofLocation;

typedef struct {
  NamedFunction named;
  bool is_read, is_dropped;
} PprofFunction;

/* Start with only `file` set, and free whatever happens. */
typedef struct {
  PprofFile *file;
  Pruning pruning;
  uint32_t *mappings; /* these three have an item for each row of the file's table */
  PprofFunction *functions;
  PprofLocation *locations;
  IdArray frames;             /* the model's frames for each location, outermost first */
  ARRAY(NamedFunction) lines; /* of the location at hand */
  IdArray stack;              /* the locations of the sample at hand, innermost first */
  Buffer name;
} PprofCode;

int pprof_code_open(PprofCode *code);
int pprof_code_find_callsite(PprofCode *code, Bytes sample, uint32_t *callsite);
void pprof_code_free(PprofCode *code);
