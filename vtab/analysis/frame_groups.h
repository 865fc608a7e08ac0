/* Groups the steps of stacks by those keys of a report that describe a frame, such as the function and the line. */
#pragma once

#include "vtab/analysis/report_keys.h"
#include "vtab/analysis/stacks.h"

/* A group is represented by its first member. */
typedef struct {
  uint32_t function;
  const SourceLine *source; /* NULL if it is not known, or is not among the keys */
} FrameGroup;

/* Start with only the first two fields set. The stacks must be built only if some key describes a frame. */
typedef struct {
  const Stacks *stacks;
  ReportKeys keys;
  ARRAY(FrameGroup) list;
  Map ids;
  uint32_t *of_frame, *of_line; /* caches of groups, with NO_ID for unknown; NULL without frame_groups_remember */
} FrameGroups;

/* Allocates the caches. They speed up lookups, but cost a pass over all frames. */
int frame_groups_remember(FrameGroups *groups);
void frame_groups_free(FrameGroups *groups);

/* The group of the samples that have no stack. */
int frame_groups_find_unknown(FrameGroups *groups, uint32_t *id);

/* The slow part of frame_groups_find. */
int frame_groups_look_up(FrameGroups *groups, StackWalk step, uint32_t *id);

static inline int frame_groups_find(FrameGroups *groups, const StackWalk *step, uint32_t *id) {
  if (!groups->of_frame) return frame_groups_look_up(groups, *step, id);
  uint32_t *known = step->line == NO_ID ? &groups->of_frame[step->frame] : &groups->of_line[step->line];
  if (*known == NO_ID) TRY(frame_groups_look_up(groups, *step, known));
  *id = *known;
  return SQLITE_OK;
}
