/* What perf record --off-cpu needs beyond the parsing of its samples. */
#pragma once

#include "vtab/import/perf/survey.h"

enum { MOST_OFF_CPU_FRAMES = 32 };

/* The chain has a marker before its frames. */
static inline bool off_cpu_stack_is_cut(const Sample *sample) { return sample->chain.left / 8 > MOST_OFF_CPU_FRAMES; }

/* Some versions of perf swap the pid and the tid of these samples. This swaps them back where that names a known
 * thread. */
int off_cpu_mend_ids(Survey *survey, const SurveyedFile *file);
