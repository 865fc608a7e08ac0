/* Adds up samples by function, by call, or by the keys that a user names. Events are never summed together. */
#pragma once

#include "vtab/analysis/stacks.h"
#include "vtab/analysis/tally.h"

/* A row stands for a function, for the calls to a function from one caller, or for a group of perf_report_by. */
typedef struct {
  Tally self, total;                 /* `total` counts a stack once, however often it recurses */
  const Function *function, *caller; /* for a group, any of its functions, or NULL if no key describes a frame */
  const SourceLine *source;          /* for a group, any of its lines, if the source is among the keys */
  Weight event_period;
  uint32_t event, sample_group;
  uint32_t open; /* while the report is built: how often the row is on the current stack */
} ReportRow;

typedef ARRAY(ReportRow) ReportRows;
typedef enum { BY_FUNCTION, BY_CALL } ReportKind;

/* Rows are ordered by event, then heaviest first. The caller zeroes them, and frees them whatever happens. */
int report_build(const Stacks *stacks, const StackTallies *tallies, ReportKind kind, ReportRows *rows, Job *job);

/* Like report_build, but starts from a selection, or from all samples if that is NULL. The rows may lack `squares`. */
int report_build_selected(const Shown *shown, const Stacks *stacks, const Selection *selection, ReportKind kind,
                          ReportRows *rows, Job *job);

/* Like report_build_selected, but by the keys of `groups`, which it fills. The stacks and lines must be built only if a
 * key needs them. */
int report_build_grouped(const Shown *shown, const Stacks *stacks, const Selection *selection, SampleGroups *groups,
                         ReportRows *rows, Job *job);
