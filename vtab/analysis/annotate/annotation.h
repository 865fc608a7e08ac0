/* The cost of each instruction or source line of some functions. Events are never summed together. */
#pragma once

#include "vtab/analysis/annotate/listing.h"

typedef struct {
  Tally self, total; /* zero if the event has no samples at the place */
  const Place *place;
  uint32_t event;
} AnnotationRow;

/* Zero-initialise. */
typedef struct {
  ARRAY(AnnotationRow) rows; /* by event, then the heaviest function first, then in the order of the places */
  Listing listing;
  Reach reach;
} Annotation;

typedef struct {
  const Shown *shown;
  const Stacks *stacks;
  const bool *is_chosen;      /* for each of the stacks' functions */
  const Selection *selection; /* NULL for all samples */
  bool is_by_line;
  const char *source_folder; /* or NULL */
  CodeReader *reader;
} AnnotationRequest;

/* It reads binaries and source files. The caller frees the annotation whatever happens. */
int annotation_build(Annotation *annotation, const AnnotationRequest *request, const SymbolSources *sources);
void annotation_free(Annotation *annotation);
