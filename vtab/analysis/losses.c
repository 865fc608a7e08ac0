#include "vtab/analysis/losses.h"

static int compare_losses(const void *left, const void *right) {
  const RunLoss *a = left, *b = right;
  return a->run != b->run ? COMPARE(a->run, b->run) : COMPARE(a->until, b->until);
}

int losses_gather(Losses *losses, const Model *model) {
  for (uint32_t i = 0; i < model->losses.count; i++) {
    const Loss *loss = &model->losses.items[i];
    TRY(array_push(losses, (RunLoss){model->files.items[loss->file].run, loss->until, loss->since}));
  }
  array_sort(losses, compare_losses);
  for (uint32_t i = losses->count; i-- > 1;) {
    RunLoss *later = &losses->items[i], *loss = later - 1;
    if (loss->run == later->run) loss->earliest = MIN(loss->earliest, later->earliest);
  }
  return SQLITE_OK;
}

bool losses_search(const Losses *losses, const Model *model, uint32_t first, uint32_t last) {
  RunLoss start = {sample_file(model, first)->run, sample_ts(model, first)};
  uint32_t low = 0, high = losses->count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (compare_losses(&losses->items[middle], &start) <= 0)
      low = middle + 1;
    else
      high = middle;
  }
  if (low == losses->count || losses->items[low].run != start.run) return false;
  /* A loss may start at the very time of the sample before it, so the first test is strict. A loss that ends at a
   * sample's time always precedes that sample, so the second is not. */
  const RunLoss *next = &losses->items[low];
  return next->earliest < sample_ts(model, last) || next->until <= sample_ts(model, last);
}
