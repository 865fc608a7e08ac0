/* A callsite's stack as users see it: functions rather than addresses. Needs STAGE_SYMBOLS. */
#pragma once

#include "vtab/profile/profile.h"

#define KERNEL_MARK "_[k]"

/* Goes from the innermost function outwards. Start with only `profile` and `next` set; `next` may be NO_ID. */
typedef struct {
  const Profile *profile;
  uint32_t next; /* a callsite */
  const Frame *frame;
  uint32_t function;
  const SourceLine *source; /* only with inlines */
} StackWalk;

/* The innermost function at a frame. Walking on from it gives only those that it was inlined into. */
static inline StackWalk stack_walk_at(const Profile *profile, const Frame *frame) {
  const SourceLine *source = profile->options.inlines ? frame_source(profile, frame) : NULL;
  return (StackWalk){profile, NO_ID, frame, source ? source->function : frame->function, source};
}

static inline bool stack_walk_is_inlined(const StackWalk *walk) { return walk->source && walk->source->inlined; }

static inline bool stack_walk_next(StackWalk *walk) {
  if (stack_walk_is_inlined(walk)) {
    walk->function = (++walk->source)->function;
    return true;
  }
  if (walk->next == NO_ID) return false;
  const Callsite *callsite = &walk->profile->callsites.items[walk->next];
  *walk = stack_walk_at(walk->profile, &walk->profile->frames.items[callsite->frame]);
  walk->next = callsite->parent;
  return true;
}

/* Its file and line, or NULL. Needs STAGE_LINES. */
static inline const SourceLine *stack_walk_source(const StackWalk *walk) {
  return walk->source ? walk->source : frame_source(walk->profile, walk->frame);
}

static inline const Function *stack_walk_function(const StackWalk *walk) {
  return &walk->profile->functions.items[walk->function];
}

static inline bool stack_walk_in_kernel(const StackWalk *walk) {
  return frame_binary(walk->profile, walk->frame)->is_kernel;
}

/* Replaces `text` with the steps, outermost first, joined by ';'. No NUL ends it. */
int stack_text(const Profile *profile, uint32_t callsite, Buffer *text);
