/* What the writers of perf_export's formats have in common. */
#pragma once

#include "vtab/analysis/selection.h"
#include "vtab/profile/profile.h"

/* Appends a whole file to `out`, which the caller frees whatever happens. STAGE_SHOWN and STAGE_STACKS are built, and
 * the writer builds any other stage that it needs. A NULL selection is all samples. */
typedef int FormatWriter(Profile *profile, const Selection *selection, Buffer *out, Job *job);

FormatWriter firefox_write, pprof_write;

/* Fails if a result of this size is more than the connection allows in one value. A writer whose output grows with the
 * samples calls this as it goes, so that it fails before it has used the memory. */
int export_check_size(uint64_t size, Job *job);

/* Gives the source line to show for a step of a stack, or NULL. When inlined functions are not steps of their own,
 * their code counts at the line that called them. */
const SourceLine *export_source_line(const StackWalk *step);
