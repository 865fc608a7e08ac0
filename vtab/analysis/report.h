/* Adds up samples by function, by call, or by the keys that a user names. Events are never summed together. */
#pragma once

#include "vtab/analysis/stacks.h"
#include "vtab/analysis/tally.h"

/* A function, the calls to it from one caller, or a group. */
typedef struct {
  Tally self, total;                 /* `total` counts a stack once, however often it recurses */
  const Function *function, *caller; /* a group has one of its functions, or NULL if no key is of a frame */
  const SourceLine *source;          /* and likewise one of its lines, if they are a key */
  Weight event_period;
  uint32_t event, sample_group;
  uint32_t open; /* while the report is built: how often it is on the stack at hand */
} ReportRow;

typedef ARRAY(ReportRow) ReportRows;
typedef enum { BY_FUNCTION, BY_CALL } ReportKind;

/* Rows are ordered by event, then heaviest first. The caller zeroes them, and frees them whatever happens. */
int report_build(const Stacks *stacks, const StackTallies *tallies, ReportKind kind, ReportRows *rows, Job *job);

/* The same from samples, for a caller that needs no `squares`. A NULL selection is all samples. */
int report_build_selected(const Shown *shown, const Stacks *stacks, const Selection *selection, ReportKind kind,
                          ReportRows *rows, Job *job);

/* The same by the keys of `groups`, which it fills. The stacks and lines need be built only if a key is of them. */
int report_build_grouped(const Shown *shown, const Stacks *stacks, const Selection *selection, SampleGroups *groups,
                         ReportRows *rows, Job *job);
