/* Groups frames by the binary that describes them. Each group is a visit, in which one thread opens that binary
 * once. */
#pragma once

#include "vtab/base/sort.h"
#include "vtab/binary/sources.h"
#include "vtab/model/model.h"

typedef struct {
  uint32_t binary;
  uint32_t first, count; /* its range in Visits.frames */
  uint32_t thread;       /* the thread that made the visit */
  FileNotes notes;
} Visit;

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(Keyed) frames; /* ids of frames; after grouping, the caller may reuse the keys */
  ARRAY(Visit) list;
} Visits;

/* Makes visits of the frames that were added since the last call. Their keys must be ids of binaries. */
int visits_group(Visits *visits);

/* Adds a visit for each binary that has frames, except for binaries whose frames came with names. */
int visits_add_binaries(Visits *visits, const Model *model);

/* Gives a copy of the sources for the chore that makes this visit, with the chore's job and the visit's notes. */
SymbolSources visit_sources(const SymbolSources *sources, Visit *visit, const Chore *chore);

/* Collects the notes in the order of the list, so that the result does not depend on the threads' timing. */
int visits_collect_notes(const Visits *visits, FileNotes *notes);

void visits_free(Visits *visits);
