/* Finds which files come from one run of perf record. With --switch-output it writes many, and none names the
 * others. */
#pragma once

#include "vtab/import/perf/survey.h"

/* A file that perf did not finish lacks its features, such as the names of its events. This sets its `sibling` to the
 * nearest file that has them, and has the same events and kernel ids. */
int siblings_find(SourceFile *const *files, uint32_t count);

/* A family is the recordings that have the same events, kernel ids, host and command line. Ids never repeat within a
 * boot, so most families are one run. Zero-initialise to start empty. */
typedef struct {
  /* Family after family, each in the order of its paths. A file that perf left open comes last. */
  ARRAY(Recording *) recordings;
  IdArray ends; /* for each family, the index after its last recording */
} Families;

int families_find(SourceFile *const *files, uint32_t count, Families *families);
void families_free(Families *families);

/* Warns if a family's compressed data continues after a pause that is long enough for a file to be missing. */
int gaps_report(const Survey *survey);

/* How many of a family's `available` files, from `first` on, belong to one run. */
uint32_t run_size(const SurveyedFile *first, uint32_t available);
