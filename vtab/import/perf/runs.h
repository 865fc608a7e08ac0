/* Which files come from one run of perf record. With --switch-output it writes many, and none names the others. */
#pragma once

#include "vtab/import/perf/survey.h"

/* Lists of recordings that have the same events, with the same kernel ids, from one host and command line. Ids never
 * repeat within a boot, so most such lists are one run. Zero-initialise to start empty. */
typedef struct {
  ARRAY(Recording *) recordings; /* list after list, each in the order of its paths */
  IdArray ends;
} Families;

int families_find(SourceFile *const *files, uint32_t count, Families *families);
void families_free(Families *families);

/* Of a family's files from `first` on, how many are one run. */
uint32_t run_size(const SurveyedFile *first, uint32_t available);
