/* Which files come from one run of perf record. With --switch-output it writes many, and none names the others. */
#pragma once

#include "vtab/import/perf/survey.h"

/* Gives each file that lacks its features the nearest with the same events and kernel ids as its `sibling`. */
int siblings_find(SourceFile *const *files, uint32_t count);

/* Lists of recordings that have the same events, with the same kernel ids, from one host and command line. Ids never
 * repeat within a boot, so most such lists are one run. Zero-initialise to start empty. */
typedef struct {
  ARRAY(Recording *)
  recordings; /* list after list, each in the order of its paths, but for a file that perf left open */
  IdArray ends;
} Families;

int families_find(SourceFile *const *files, uint32_t count, Families *families);
void families_free(Families *families);

/* Warns where a family's compressed data goes on after a pause in which a missing file would fit. */
int gaps_report(const Survey *survey);

/* Of a family's files from `first` on, how many are one run. */
uint32_t run_size(const SurveyedFile *first, uint32_t available);
