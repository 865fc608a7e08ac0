/* The chain of threads that a thread waited for. */
#pragma once

#include "vtab/profile/profile.h"

typedef struct {
  int64_t ts, dur;
  uint32_t state;
} Piece;

typedef ARRAY(Piece) Pieces;

/* The stage that lists each thread's states. */
int states_by_thread_build(Profile *profile, Job *job);
void states_by_thread_clear(Profile *profile);

/* Appends the pieces of [start, end) in time order. */
int critical_path(const Profile *profile, uint32_t utid, int64_t start, int64_t end, Pieces *pieces, Job *job);
