/* Adds up samples by event and stack. */
#pragma once

#include "vtab/analysis/sample_groups.h"
#include "vtab/analysis/sample_walk.h"

typedef struct {
  Weight period;
  int64_t samples;
  /* The sum of the squared periods, which estimates the variance of `period`. NaN if a row of the source is the sum of
   * an unknown number of samples. */
  double squares;
} Tally;

static inline Tally tally_of(Weight period) { return (Tally){period, 1, (double)period * (double)period}; }

static inline void tally_add(Tally *sum, Tally more) {
  sum->period += more.period;
  sum->samples += more.samples;
  sum->squares += more.squares;
}

typedef struct {
  Tally tally;
  uint32_t event;    /* or the sampler or the group, if the samples were counted by those */
  uint32_t callsite; /* NO_ID for samples without a stack */
} StackTally;

typedef struct {
  ARRAY(StackTally) stacks;
  Tally *events;
} StackTallies;

/* Tallies the samples that sample_walk gives. The caller zeroes `out` and frees it whatever happens. */
int stacks_tally(const Shown *shown, const Selection *selection, Counting counting, StackTallies *out, Job *job);

/* Like stacks_tally, but by group instead of event. Stacks are told apart only if some key describes a frame. */
int stacks_tally_groups(const Shown *shown, const Selection *selection, SampleGroups *groups, StackTallies *out,
                        Job *job);
void stack_tallies_free(StackTallies *tallies);

/* Whether a pass over all callsites costs little beside the work on this many stacks. */
static inline bool is_much_of_the_tree(const Model *model, uint32_t stacks) {
  return stacks > model->callsites.count / 32;
}
