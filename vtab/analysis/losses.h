/* Whether records may have been lost between two samples. A thread can move to any CPU, so a loss on one of them
 * counts for its whole run. */
#pragma once

#include "vtab/model/model.h"

typedef struct {
  uint32_t run;
  int64_t until;
  int64_t earliest; /* the earliest start among this loss and the later ones of its run */
} RunLoss;

/* In the order of their runs, and then of their ends. Zero-initialise, and free with array_free whatever happens. */
typedef ARRAY(RunLoss) Losses;

int losses_gather(Losses *losses, const Model *model);

/* The slow part of losses_between. */
bool losses_search(const Losses *losses, const Model *model, uint32_t first, uint32_t last);

/* The two samples must belong to one run, and `first` must be the earlier. */
static inline bool losses_between(const Losses *losses, const Model *model, uint32_t first, uint32_t last) {
  return losses->count && losses_search(losses, model, first, last);
}
