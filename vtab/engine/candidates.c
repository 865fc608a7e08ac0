#include "vtab/engine/candidates.h"

void candidates_reset(Candidates *candidates, Rows *rows, bool backwards) {
  candidates->rows = rows;
  candidates->backwards = backwards;
  candidates->range = (RowRange){.end = rows->count};
  candidates->leap_count = 0;
  candidates->merged.count = 0;
  candidates->is_heap = false;
  candidates->last_row = NO_ID;
  candidates->search = NULL;
}

void candidates_adopt(Candidates *candidates, KeyedColumn list) {
  candidates_reset(candidates, candidates->rows, candidates->backwards);
  chunked_free(&candidates->own);
  candidates->own = list;
  candidates->range = (RowRange){&candidates->own, 0, list.count};
}

static uint32_t head_position(RowRange range, bool backwards) { return backwards ? range.end - 1 : range.first; }

/* Takes up to `count` positions off the range's head. */
static RowRange take(RowRange *range, uint32_t count, bool backwards) {
  RowRange taken = *range;
  count = MIN(count, range_size(*range));
  if (backwards) {
    taken.first = range->end -= count;
  } else {
    taken.end = range->first += count;
  }
  return taken;
}

static RowRange next_block(Candidates *candidates) {
  RowRange *range = &candidates->range;
  bool backwards = candidates->backwards;
  while (range_size(*range)) {
    uint32_t head = head_position(*range, backwards), block = head / PEAK_BLOCK, found = block;
    for (int i = 0; i < candidates->leap_count && found == block; i++)
      found = peaks_next(candidates->leaps[i].peaks, block, candidates->leaps[i].height, backwards);
    if (found == block)
      return take(range, backwards ? head % PEAK_BLOCK + 1 : PEAK_BLOCK - head % PEAK_BLOCK, backwards);
    take(range,
         found == NO_ID ? NO_ID
         : backwards    ? head + 1 - (found + 1) * PEAK_BLOCK
                        : found * PEAK_BLOCK - head,
         backwards);
  }
  return *range;
}

/* Lower for the range whose next row comes sooner. */
static uint32_t urgency(const RowRange *range, bool backwards) {
  uint32_t row = range_row(range, head_position(*range, backwards));
  return backwards ? ~row : row;
}

static void sift_down(RowRanges *heap, uint32_t at, bool backwards) {
  RowRange *items = heap->items, moved = items[at];
  uint32_t own = urgency(&moved, backwards);
  for (uint32_t child; (child = 2 * at + 1) < heap->count; at = child) {
    child += child + 1 < heap->count && urgency(&items[child + 1], backwards) < urgency(&items[child], backwards);
    if (urgency(&items[child], backwards) >= own) break;
    items[at] = items[child];
  }
  items[at] = moved;
}

static RowRange next_merged(Candidates *candidates) {
  RowRanges *heap = &candidates->merged;
  bool backwards = candidates->backwards;
  for (uint32_t at = candidates->is_heap ? 0 : heap->count / 2; at-- > 0;) sift_down(heap, at, backwards);
  candidates->is_heap = true;
  while (heap->count) {
    RowRange one = take(heap->items, 1, backwards);
    if (!range_size(heap->items[0])) heap->items[0] = heap->items[--heap->count];
    if (heap->count) sift_down(heap, 0, backwards);
    uint32_t row = range_row(&one, one.first);
    if (row == candidates->last_row) continue;
    candidates->last_row = row;
    return one;
  }
  return (RowRange){0};
}

static int next_match(Candidates *candidates, RowRange *stretch) {
  *stretch = take(&candidates->range, 1, candidates->backwards);
  if (!range_size(*stretch)) return SQLITE_OK;
  Keyed match = *chunked_at(stretch->list, stretch->first);
  *stretch = (RowRange){0};
  TRY(candidates->search->expand(candidates->rows, match, candidates->rows_of_match, &candidates->expanded));
  *stretch = (RowRange){&candidates->expanded, 0, candidates->expanded.count};
  return SQLITE_OK;
}

int candidates_next(Candidates *candidates, RowRange *stretch) {
  if (candidates->search) return next_match(candidates, stretch);
  *stretch = candidates->merged.count ? next_merged(candidates)
             : candidates->leap_count ? next_block(candidates)
                                      : take(&candidates->range, NO_ID, candidates->backwards);
  return SQLITE_OK;
}

static int append_rest(Candidates *candidates, KeyedColumn *list, Job *job) {
  for (RowRange stretch;;) {
    TRY(candidates_next(candidates, &stretch));
    if (!range_size(stretch)) return SQLITE_OK;
    for (uint32_t i = stretch.first; i < stretch.end; i++) {
      TRY(job_poll_at(job, list->count));
      TRY(chunked_push(list, (Keyed){.id = range_row(&stretch, i)}));
    }
  }
}

int candidates_gather(Candidates *candidates, RowRange *all, Job *job) {
  int rc = SQLITE_OK;
  if (candidates->search || candidates->merged.count || candidates->leap_count) {
    KeyedColumn list = {0};
    rc = append_rest(candidates, &list, job);
    candidates_adopt(candidates, list);
  }
  *all = candidates->range;
  return rc;
}

void candidates_free(Candidates *candidates) {
  chunked_free(&candidates->own);
  chunked_free(&candidates->expanded);
  array_free(&candidates->merged);
}
