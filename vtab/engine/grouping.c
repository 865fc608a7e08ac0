#include "vtab/engine/grouping.h"

#include <stdlib.h>

#include "vtab/base/arena.h"
#include "vtab/base/map.h"

typedef struct {
  uint32_t id; /* in order of first appearance */
  uint32_t size;
} Group;

typedef struct {
  Rows *rows;
  const GroupingTerm *terms;
  int column_count;
  Map by_key;
  ARRAY(Group) groups;
  CHUNKED(Cell) cells; /* of each group's first row */
  Arena texts;
  IdColumn group_of_row;
  uint32_t *next_place;
} Grouper;

/* Rows with equal keys have equal cells. Equal cells need not have equal keys, so a costly cell can be keyed by the row
 * that its `via` leads to, without being computed. */
static inline int key_of_row(const Grouper *grouper, uint32_t row, Key *key) {
  *key = (Key){0};
  for (int i = 0; i < grouper->column_count; i++) {
    const Column *column = grouper->terms[i].column;
    At at = {grouper->rows, grouper->rows->dataset.data, column, row};
    Cell cell = column->via && column->needs ? cell_id(column->via(&at)) : rows_cell(grouper->rows, column, row);
    if (cell.kind == CELL_NO_MEMORY) return SQLITE_NOMEM;
    Key part = cell.kind >= CELL_SIZED_TEXT ? key_of_bytes(cell.text, cell.size) : (Key){(uint64_t)cell.integer, 0};
    part.narrow = (part.narrow << 3) + cell.kind;
    *key = i ? key_join(*key, part) : part;
  }
  return SQLITE_OK;
}

static int add_group(Grouper *grouper, uint32_t row, Key key, uint32_t *id) {
  for (int i = 0; i < grouper->column_count; i++) {
    Cell cell = rows_cell(grouper->rows, grouper->terms[i].column, row);
    if (cell.kind == CELL_NO_MEMORY) return SQLITE_NOMEM;
    if (cell.kind >= CELL_SIZED_TEXT && !(cell.text = arena_copy(&grouper->texts, cell.text, cell.size)))
      return SQLITE_NOMEM;
    if (cell.kind == CELL_TEXT) cell = (Cell){CELL_SIZED_TEXT, (uint32_t)strlen(cell.text), .text = cell.text};
    TRY(chunked_push(&grouper->cells, cell));
  }
  return map_intern(&grouper->by_key, key, &grouper->groups, id, (Group){grouper->groups.count});
}

/* In SQLite's order: NULL, numbers, text, blobs. */
static int compare_cells(Cell a, Cell b) {
  if (a.kind && b.kind && a.kind <= CELL_REAL && b.kind <= CELL_REAL) {
    return COMPARE(a.kind == CELL_REAL ? a.real : (long double)a.integer,
                   b.kind == CELL_REAL ? b.real : (long double)b.integer);
  }
  if (a.kind != b.kind || a.kind == CELL_NULL) return COMPARE(a.kind, b.kind);
  int order = memcmp(a.text, b.text, MIN(a.size, b.size));
  return order ? order : COMPARE(a.size, b.size);
}

static int compare_groups(const void *left, const void *right, void *context) {
  const Grouper *grouper = context;
  uint32_t a = ((const Group *)left)->id * grouper->column_count,
           b = ((const Group *)right)->id * grouper->column_count;
  int order = 0;
  for (int i = 0; !order && i < grouper->column_count; i++) {
    order = compare_cells(*chunked_at(&grouper->cells, a + i), *chunked_at(&grouper->cells, b + i));
    if (grouper->terms[i].is_descending) order = -order;
  }
  return order;
}

static int group(Grouper *grouper, RowRange range, KeyedColumn *ordered, Job *job) {
  uint32_t count = range.end - range.first;
  TRY(chunked_resize(&grouper->group_of_row, count));
  for (uint32_t i = 0; i < count; i++) {
    uint32_t row = range_row(&range, range.first + i);
    Key key;
    TRY(job_poll_at(job, i));
    rows_prefetch(grouper->rows, row + PREFETCH_DISTANCE);
    TRY(key_of_row(grouper, row, &key));
    uint32_t id = map_get(&grouper->by_key, key);
    if (id == NO_ID) TRY(add_group(grouper, row, key, &id));
    grouper->groups.items[id].size++;
    *chunked_at(&grouper->group_of_row, i) = id;
  }
  Group *groups = grouper->groups.items;
  if (grouper->groups.count > 1) qsort_r(groups, grouper->groups.count, sizeof *groups, compare_groups, grouper);

  /* Groups with different keys may have equal cells. They are merged, by sharing the counter of the first. */
  uint32_t *leader = grouper->next_place = items_new(2 * (uint64_t)grouper->groups.count, sizeof(uint32_t));
  if (!leader) return SQLITE_NOMEM;
  TRY(chunked_resize(ordered, count));
  uint32_t *next_place = leader + grouper->groups.count;
  for (uint32_t i = 0, place = 0; i < grouper->groups.count; place += groups[i++].size) {
    leader[groups[i].id] = i && !compare_groups(&groups[i - 1], &groups[i], grouper) ? leader[groups[i - 1].id] : i;
    next_place[i] = place;
  }
  for (uint32_t i = 0; i < count; i++) {
    uint32_t place = next_place[leader[*chunked_at(&grouper->group_of_row, i)]]++;
    chunked_at(ordered, place)->id = range_row(&range, range.first + i);
  }
  return SQLITE_OK;
}

int rows_group(Rows *rows, RowRange range, const GroupingTerm *terms, int column_count, KeyedColumn *ordered,
               Job *job) {
  Grouper grouper = {rows, terms, column_count};
  int rc = group(&grouper, range, ordered, job);
  map_free(&grouper.by_key);
  array_free(&grouper.groups);
  chunked_free(&grouper.cells);
  arena_free(&grouper.texts);
  chunked_free(&grouper.group_of_row);
  sqlite3_free(grouper.next_place);
  return rc;
}
