/* Completes the call chains whose user frames are not in the sample's own chain. Those frames come from a later record
 * (a deferred chain), from the CPU's stack of calls (LBR), or from unwinding a copy of the stack. */
#pragma once

#include "vtab/import/perf/survey.h"

enum { REGISTERS_OF_64_BITS = 2 };

typedef enum { USER_FRAMES_IN_CHAIN, USER_FRAMES_DEFERRED, USER_FRAMES_IN_BRANCHES, USER_FRAMES_IN_COPY } UserFrames;

UserFrames user_frames_of(const Attr *attr, const Sample *sample);

static inline bool chain_is_deferred(Bytes chain) {
  return chain.left >= 16 && (int64_t)load_u64(chain.at + chain.left - 16, chain.swap) == CONTEXT_USER_DEFERRED;
}

/* The size in bytes of the chain before its user frames. */
size_t chain_kernel_size(Bytes chain);

/* These two replace the chain with a completed one, which they build in the buffer. They add to *flaws. */
int chain_join_deferred(const Survey *survey, uint32_t run, int32_t tid, Bytes *chain, Buffer *joined,
                        StackFlaws *flaws);
int chain_add_open_calls(const Recording *recording, Sample *sample, Buffer *chain, StackFlaws *flaws);
