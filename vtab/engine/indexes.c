#include "vtab/engine/indexes.h"

#include "vtab/base/map.h"
#include "vtab/engine/keys.h"

enum { SAMPLE_SIZE = 1024 };

typedef struct {
  KeyedColumn rows;
  bool is_built;
  uint64_t scanned;
} Index;

typedef struct KeptPeaks {
  Peaks peaks;
  uint64_t scanned;
  struct KeptPeaks *next;
} KeptPeaks;

/* One for each column. */
typedef struct Indexes {
  Index of_kind[INDEX_KINDS];
  KeptPeaks *peaks;
  KeySample *sample;
} Indexes;

static int indexes_of(Rows *rows, const Column *column, Indexes **indexes) {
  if (!rows->indexes) rows->indexes = items_new_filled((uint64_t)table_column_count(rows->table), sizeof(Indexes), 0);
  if (!rows->indexes) return SQLITE_NOMEM;
  *indexes = &rows->indexes[column - rows->table->columns];
  return SQLITE_OK;
}

/* Keys the listed rows by a column and sorts them. Neighbouring rows often point to the same CELL_TEXT, whose key is
 * then computed only once. */
static int sort_by(Rows *rows, const Column *column, bool by_value, KeyedColumn *list, Job *job) {
  uint32_t kept = 0;
  const char *last_text = NULL;
  uint64_t key = 0;
  for (uint32_t i = 0; i < list->count; i++) {
    TRY(job_poll_at(job, i));
    uint32_t row = chunked_at(list, i)->id;
    Cell cell = rows_cell(rows, column, row);
    if (cell.kind == CELL_NO_MEMORY) return SQLITE_NOMEM;
    if (cell.kind == CELL_NULL && by_value) continue;
    if (cell.kind != CELL_TEXT || cell.text != last_text)
      key = by_value ? sort_key_of(cell_floor(cell)) : cell_key(cell);
    last_text = cell.kind == CELL_TEXT ? cell.text : NULL;
    *chunked_at(list, kept) = (Keyed){key, row};
    kept++;
  }
  list->count = kept;
  return keyed_column_sort(list);
}

static int build_index(Rows *rows, const Column *column, IndexKind kind, KeyedColumn *index, Job *job) {
  TRY(chunked_resize(index, rows->count));
  for (uint32_t row = 0; row < rows->count; row++) chunked_at(index, row)->id = row;
  TRY(sort_by(rows, column, kind != BY_KEY, index, job));
  return kind == BY_RANGE ? sort_by(rows, column->range_key, false, index, job) : SQLITE_OK;
}

int index_get(Rows *rows, const Column *column, IndexKind kind, RowRange *all, Job *job) {
  return index_get_if_due(rows, column, kind, 0, 0, all, job);
}

int index_get_if_due(Rows *rows, const Column *column, IndexKind kind, uint32_t scanned, double patience, RowRange *all,
                     Job *job) {
  Indexes *indexes;
  *all = (RowRange){0};
  TRY(indexes_of(rows, column, &indexes));
  Index *index = &indexes->of_kind[kind];
  if (!index->is_built) {
    if ((double)(index->scanned += scanned) < patience * rows->count) return SQLITE_OK;
    int rc = build_index(rows, column, kind, &index->rows, job);
    if (rc) chunked_free(&index->rows);
    TRY(rc);
    index->is_built = true;
  }
  *all = (RowRange){&index->rows, 0, index->rows.count};
  return SQLITE_OK;
}

RowRange index_between(RowRange all, uint64_t low, uint64_t high) {
  all.first = keyed_column_count_below(all.list, low);
  if (high < UINT64_MAX) all.end = MAX(all.first, keyed_column_count_below(all.list, high + 1));
  return all;
}

int peaks_get_if_due(Rows *rows, Peaks wanted, uint32_t scanned, double patience, const Peaks **peaks, Job *job) {
  Indexes *indexes;
  *peaks = NULL;
  TRY(indexes_of(rows, wanted.column, &indexes));
  KeptPeaks *kept = indexes->peaks;
  while (kept && (kept->peaks.list != wanted.list || kept->peaks.is_inverted != wanted.is_inverted)) kept = kept->next;
  if (!kept) {
    if (!(kept = sqlite3_malloc(sizeof *kept))) return SQLITE_NOMEM;
    *kept = (KeptPeaks){wanted, 0, indexes->peaks};
    indexes->peaks = kept;
  }
  if (!kept->peaks.tree && (double)(kept->scanned += scanned) >= patience * rows->count)
    TRY(peaks_build(&kept->peaks, rows, job));
  if (kept->peaks.tree) *peaks = &kept->peaks;
  return SQLITE_OK;
}

/* Takes one row from each of many equal stretches. Its place in the stretch varies, since rows may repeat in a
 * pattern. */
static int fill_sample(Rows *rows, const Column *column, KeySample *sample) {
  for (uint64_t i = 0; i < sample->rows; i++) {
    uint64_t row = i * rows->count / sample->rows + hash_mix(i) % (rows->count / sample->rows);
    Cell cell = rows_cell(rows, column, (uint32_t)row);
    if (cell.kind == CELL_NO_MEMORY) return SQLITE_NOMEM;
    if (cell.kind != CELL_NULL) sample->keys[sample->count++] = (Keyed){cell_key(cell)};
  }
  return keyed_sort(sample->keys, sample->count);
}

int key_sample_get(Rows *rows, const Column *column, const KeySample **sample) {
  Indexes *indexes;
  TRY(indexes_of(rows, column, &indexes));
  if (!indexes->sample) {
    uint32_t size = MIN(rows->count, SAMPLE_SIZE);
    KeySample *taken = items_new(1, sizeof *taken + size * sizeof(Keyed));
    if (taken) *taken = (KeySample){size};
    int rc = taken ? fill_sample(rows, column, taken) : SQLITE_NOMEM;
    if (rc) sqlite3_free(taken);
    TRY(rc);
    indexes->sample = taken;
  }
  *sample = indexes->sample;
  return SQLITE_OK;
}

void indexes_free(Rows *rows) {
  for (int column = rows->indexes ? table_column_count(rows->table) : 0; column-- > 0;) {
    Indexes *indexes = &rows->indexes[column];
    for (int kind = 0; kind < INDEX_KINDS; kind++) chunked_free(&indexes->of_kind[kind].rows);
    for (KeptPeaks *kept = indexes->peaks, *next; kept; kept = next) {
      next = kept->next;
      sqlite3_free(kept->peaks.tree);
      sqlite3_free(kept);
    }
    sqlite3_free(indexes->sample);
  }
  sqlite3_free(rows->indexes);
}
