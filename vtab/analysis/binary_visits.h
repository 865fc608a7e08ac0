/* Frames grouped by the binary that is to describe them, so that each file is opened once, and on one thread. */
#pragma once

#include "vtab/base/sort.h"
#include "vtab/binary/sources.h"
#include "vtab/model/model.h"

typedef struct {
  uint32_t binary;
  uint32_t first, count; /* among the `frames` */
  uint32_t thread;       /* that made the visit */
  FileNotes notes;
} Visit;

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(Keyed) frames; /* ids of frames; once they are grouped, the keys are the visitor's to use */
  ARRAY(Visit) list;
} Visits;

/* Groups the frames that no visit has yet. Their keys must be ids of binaries. */
int visits_group(Visits *visits);

/* Adds a visit to each binary that has frames, unless their source has named them. */
int visits_add_binaries(Visits *visits, const Model *model);

/* The sources for a chore of sources_run_chores that makes this visit. */
SymbolSources visit_sources(const SymbolSources *sources, Visit *visit, const Chore *chore);

/* Collects the notes in the order of the visits, whenever each was made. */
int visits_collect_notes(const Visits *visits, FileNotes *notes);

void visits_free(Visits *visits);
