#include "vtab/engine/peaks.h"

#include "vtab/engine/keys.h"

static int fill_leaves(const Peaks *peaks, int64_t *leaves, Rows *rows, RowRange all, Job *job) {
  for (uint32_t i = 0; i < peaks->leaves; i++) leaves[i] = INT64_MIN;
  for (uint32_t i = 0; i < all.end; i++) {
    TRY(job_poll_at(job, i));
    Cell cell = rows_cell(rows, peaks->column, range_row(&all, i));
    if (cell.kind == CELL_NO_MEMORY) return SQLITE_NOMEM;
    if (cell.kind == CELL_NULL) continue;
    int64_t height = peaks->is_inverted ? ~cell_floor(cell) : cell_floor(cell);
    leaves[i / PEAK_BLOCK] = MAX(leaves[i / PEAK_BLOCK], height);
  }
  return SQLITE_OK;
}

int peaks_build(Peaks *peaks, Rows *rows, Job *job) {
  RowRange all = {peaks->list, 0, peaks->list ? peaks->list->count : rows->count};
  for (peaks->leaves = 1; (uint64_t)peaks->leaves * PEAK_BLOCK < all.end;) peaks->leaves *= 2;
  int64_t *tree = items_new(2 * (uint64_t)peaks->leaves, sizeof *tree);
  int rc = tree ? fill_leaves(peaks, tree + peaks->leaves, rows, all, job) : SQLITE_NOMEM;
  if (rc) {
    sqlite3_free(tree);
    return rc;
  }
  for (size_t node = peaks->leaves; node-- > 1;) tree[node] = MAX(tree[2 * node], tree[2 * node + 1]);
  peaks->tree = tree;
  return SQLITE_OK;
}

uint32_t peaks_next(const Peaks *peaks, uint32_t block, int64_t height, bool backwards) {
  uint32_t node = peaks->leaves + block;
  while (peaks->tree[node] < height) {
    while (node > 1 && node % 2 != backwards) node /= 2; /* up, while it is the last child in this direction */
    if (node == 1) return NO_ID;
    node ^= 1;
  }
  while (node < peaks->leaves) {
    node = 2 * node + backwards;
    if (peaks->tree[node] < height) node ^= 1;
  }
  return node - peaks->leaves;
}
