/* The chain of threads that a thread waited for. */
#pragma once

#include "vtab/analysis/sched/child_exits.h"

/* Each thread's states, and the exits that may have ended its sleeps. */
typedef struct {
  const Schedule *schedule;
  uint32_t *ids;   /* thread after thread, each one's in time order */
  uint32_t *first; /* for each thread, and one more: its first place in `ids` */
  const Threads *threads;
  ChildExits exits;
} StatesByThread;

int states_by_thread_build(StatesByThread *states, const Model *model, const Scheduling *scheduling, Job *job);
void states_by_thread_free(StatesByThread *states);

typedef struct {
  int64_t ts, dur;
  uint32_t state;
} Piece;

typedef CHUNKED(Piece) Pieces;

/* Appends the pieces of [start, end) in time order. */
int critical_path(const StatesByThread *states, uint32_t utid, int64_t start, int64_t end, Pieces *pieces, Job *job);
