#include "vtab/engine/narrowing.h"

#include "vtab/base/map.h"
#include "vtab/engine/grouping.h"
#include "vtab/engine/indexes.h"
#include "vtab/engine/keys.h"
#include "vtab/engine/plan.h"

/* Up to this many rows, it is faster to check each than to use an index. */
enum { FEW_ROWS = 8 };

/* A list of rows is copied and sorted only if it is this many times shorter than the candidates. */
enum { WORTH_COPYING = 16 };

/* A query that may stop at its first row must not pay for a long list each time. */
enum { LONGEST_ORDERED_LIST = 64 };

/* An index is built once its absence has cost this many scans of the table. A single scan is enough for a plan's most
 * promising index, while the others are built only for a loop. */
#define FIRST_PATIENCE 0.5
#define LATER_PATIENCE 2.0

typedef struct {
  Candidates *candidates;
  Rows *rows;
  int plan_bits;
  Collations *collations;
  Job *job;
  RowRange window; /* the rows that the conditions on sorted columns leave */
  uint32_t count;  /* the number of candidates, or the work to find them */
  double patience;
} Narrowing;

static void choose_range(Narrowing *narrowing, RowRange range) {
  candidates_reset(narrowing->candidates, narrowing->rows, narrowing->candidates->backwards);
  narrowing->candidates->range = range;
  narrowing->count = range_size(range);
}

/* index->list is NULL if it is not worth building yet. */
static int find_index(Narrowing *narrowing, const Column *column, RowRange *index) {
  double patience = narrowing->patience;
  narrowing->patience = LATER_PATIENCE;
  return index_get_if_due(narrowing->rows, column, BY_KEY, narrowing->count, patience, index, narrowing->job);
}

/* *found is the whole window if only a scan can tell. */
static int look_up(const Narrowing *narrowing, const Column *column, RowRange index, sqlite3_value *value,
                   RowRange *found) {
  uint64_t key;
  bool has_key;
  *found = narrowing->window;
  if (column->flags & SORTED) {
    rows_narrow(narrowing->rows, column, SQLITE_INDEX_CONSTRAINT_EQ, value, found);
    return SQLITE_OK;
  }
  TRY(value_key(column, value, &key, &has_key));
  if (has_key) *found = range_within(index_between(index, key, key), narrowing->window);
  return SQLITE_OK;
}

static int narrow_by_key(Narrowing *narrowing, const Column *column, sqlite3_value *value) {
  RowRange index, found;
  TRY(find_index(narrowing, column, &index));
  if (!index.list) return SQLITE_OK;
  TRY(look_up(narrowing, column, index, value, &found));
  if (range_size(found) < narrowing->count) choose_range(narrowing, found);
  return SQLITE_OK;
}

/* SQLite does not say which collation an IN uses, and keys allow only for the built-in ones. So the connection must
 * have no others, except the two that the sqlite3 shell always adds for text that holds numbers. */
static int check_collations(Collations *collations, sqlite3 *db) {
  static const char *const harmless[] = {"BINARY", "NOCASE", "RTRIM", "decimal", "uint", NULL};
  if (*collations != COLLATIONS_UNCHECKED) return SQLITE_OK;
  sqlite3_stmt *list;
  int rc = sqlite3_prepare_v2(db, "PRAGMA collation_list", -1, &list, NULL);
  while (list && (rc = sqlite3_step(list)) == SQLITE_ROW) {
    const char *name = (const char *)sqlite3_column_text(list, 1);
    if (!name || !text_is_one_of(name, harmless)) break;
  }
  sqlite3_finalize(list);
  if (rc == SQLITE_NOMEM || rc == SQLITE_INTERRUPT) return rc;
  *collations = rc == SQLITE_DONE ? COLLATIONS_BUILT_IN : COLLATIONS_OF_USER;
  return SQLITE_OK;
}

/* Advances *value, which starts as NULL, to the next value of an IN list, or to NULL at the end. SQL NULLs are skipped,
 * since they equal nothing. */
static int next_in_list(sqlite3_value *list, sqlite3_value **value) {
  int rc = *value ? sqlite3_vtab_in_next(list, value) : sqlite3_vtab_in_first(list, value);
  while (!rc && sqlite3_value_type(*value) == SQLITE_NULL) rc = sqlite3_vtab_in_next(list, value);
  if (rc) *value = NULL;
  return rc == SQLITE_DONE ? SQLITE_OK : rc;
}

/* Looks up each value of an IN list, and adds its rows to *work. It stops once *work reaches the present number of
 * candidates, since the list is then no better. */
static int look_up_list(const Narrowing *narrowing, const Column *column, RowRange index, sqlite3_value *list,
                        RowRanges *ranges, uint64_t *work) {
  bool must_be_short = narrowing->plan_bits & PLAN_ORDERED && narrowing->count < narrowing->rows->count;
  sqlite3_value *value = NULL;
  for (uint32_t length = 0; *work < narrowing->count; length++) {
    RowRange found;
    TRY(job_poll_at(narrowing->job, length));
    TRY(next_in_list(list, &value));
    if (!value) break;
    TRY(look_up(narrowing, column, index, value, &found));
    if (range_size(found)) TRY(array_push(ranges, found));
    *work += must_be_short && length == LONGEST_ORDERED_LIST ? narrowing->count : MAX(range_size(found), 1);
  }
  return SQLITE_OK;
}

static int narrow_by_list(Narrowing *narrowing, const Column *column, sqlite3_value *list) {
  RowRange index = {0};
  if (!(column->flags & SORTED)) TRY(find_index(narrowing, column, &index));
  if (!(column->flags & SORTED) && !index.list) return SQLITE_OK;
  RowRanges ranges = {0};
  uint64_t work = 0;
  int rc = look_up_list(narrowing, column, index, list, &ranges, &work);
  if (!rc && work < narrowing->count) {
    choose_range(narrowing, ranges.count == 1 ? ranges.items[0] : (RowRange){0});
    narrowing->count = (uint32_t)work;
    RowRanges spare = narrowing->candidates->merged;
    if (ranges.count > 1) {
      narrowing->candidates->merged = ranges;
      ranges = spare;
    }
  }
  array_free(&ranges);
  return rc;
}

static int search_value(const Narrowing *narrowing, const Column *column, bool is_exact, sqlite3_value *value,
                        Map *sought, int64_t *budget, KeyedColumn *matches) {
  uint64_t key;
  bool has_key;
  TRY(value_key(column, value, &key, &has_key));
  *budget = has_key ? *budget - !is_exact : -1;
  if (*budget < 0 || map_get(sought, (Key){key}) != NO_ID) return SQLITE_OK;
  TRY(map_put(sought, (Key){key}, 0));
  Cell text = value_cell(value);
  return column->search->find(narrowing->rows, key, is_exact ? &text : NULL, budget, matches);
}

static int search_values(const Narrowing *narrowing, const Column *column, char operation, sqlite3_value *value,
                         Map *sought, int64_t *budget, KeyedColumn *matches) {
  if (operation != PLAN_IN)
    return search_value(narrowing, column, operation == PLAN_EXACT, value, sought, budget, matches);
  for (sqlite3_value *item = NULL; *budget >= 0;) {
    TRY(next_in_list(value, &item));
    if (!item) break;
    TRY(search_value(narrowing, column, false, item, sought, budget, matches));
  }
  return SQLITE_OK;
}

static int narrow_by_search(Narrowing *narrowing, const Column *column, char operation, sqlite3_value *value) {
  Candidates *candidates = narrowing->candidates;
  Map sought = {0};
  KeyedColumn matches = {0};
  int64_t budget = operation == PLAN_EXACT ? INT64_MAX : narrowing->count;
  int rc = search_values(narrowing, column, operation, value, &sought, &budget, &matches);
  map_free(&sought);
  if (!rc && budget >= 0) rc = keyed_column_sort(&matches);
  if (rc || budget < 0) {
    chunked_free(&matches);
    return rc;
  }
  candidates_adopt(candidates, matches);
  candidates->range.first = keyed_column_count_below(&matches, narrowing->window.first);
  candidates->range.end = keyed_column_count_below(&matches, narrowing->window.end);
  candidates->search = column->search;
  candidates->rows_of_match = narrowing->plan_bits & PLAN_DISTINCT ? 1 : NO_ID;
  narrowing->count = range_size(candidates->range);
  return SQLITE_OK;
}

static int copy_in_row_order(Narrowing *narrowing, RowRange found, KeyedColumn *list) {
  for (uint32_t i = found.first; i < found.end; i++) {
    uint32_t row = range_row(&found, i);
    if (row >= narrowing->window.first && row < narrowing->window.end) TRY(chunked_push(list, (Keyed){row, row}));
  }
  return keyed_column_sort(list);
}

/* Between two bounds on an unsorted column, the index by value may give far fewer rows than the candidates. */
static int narrow_by_values(Narrowing *narrowing, const Column *column, int64_t low, int64_t high) {
  RowRange index;
  TRY(index_get_if_due(narrowing->rows, column, BY_VALUE, narrowing->count, LATER_PATIENCE, &index, narrowing->job));
  if (!index.list) return SQLITE_OK;
  RowRange found = index_between(index, sort_key_of(low), sort_key_of(high));
  if (range_size(found) >= narrowing->count / WORTH_COPYING) return SQLITE_OK;
  KeyedColumn list = {0};
  int rc = copy_in_row_order(narrowing, found, &list);
  candidates_adopt(narrowing->candidates, list);
  narrowing->count = list.count;
  return rc;
}

static int add_leap(Narrowing *narrowing, const Column *column, bool is_upper, int64_t bound) {
  Candidates *candidates = narrowing->candidates;
  const KeyedColumn *list = candidates->range.list;
  if (candidates->merged.count || list == &candidates->own || candidates->leap_count == MOST_LEAPS) return SQLITE_OK;
  Leap leap = {.height = is_upper ? ~bound : bound};
  TRY(peaks_get_if_due(narrowing->rows, (Peaks){list, column, is_upper}, narrowing->count, LATER_PATIENCE, &leap.peaks,
                       narrowing->job));
  if (leap.peaks) candidates->leaps[candidates->leap_count++] = leap;
  return SQLITE_OK;
}

/* `plan` and `values` are the steps after this bound. They may hold the opposite bound on the same column. */
static int narrow_by_bound(Narrowing *narrowing, PlanStep step, sqlite3_value *value, const char *plan,
                           sqlite3_value **values) {
  const Column *column = &narrowing->rows->table->columns[step.number];
  bool is_upper = plan_is_upper_bound(step.operation);
  int64_t bound = number_floor(value_number(value));
  for (PlanStep other; plan_next(&plan, &other) && !plan_is_grouping(other.operation); values++) {
    if (other.number != step.number || is_upper == plan_is_upper_bound(other.operation) ||
        sqlite3_value_type(*values) == SQLITE_NULL)
      continue;
    int64_t opposite = number_floor(value_number(*values));
    TRY(narrow_by_values(narrowing, column, is_upper ? opposite : bound, is_upper ? bound : opposite));
  }
  return add_leap(narrowing, column, is_upper, bound);
}

static int apply_step(Narrowing *narrowing, PlanStep step, const char *rest, sqlite3_value **values) {
  const Column *column = &narrowing->rows->table->columns[step.number];
  if (column->flags & UNINDEXED) return SQLITE_OK; /* a table may set this flag as it opens, after planning */
  if (column->flags & SORTED && step.operation != PLAN_IN) {
    TRY(rows_prepare(narrowing->rows, column->needs, narrowing->job));
    rows_narrow(narrowing->rows, column, plan_comparison(step.operation), *values, &narrowing->window);
    choose_range(narrowing, narrowing->window);
    return SQLITE_OK;
  }
  if (narrowing->count <= FEW_ROWS && step.operation != PLAN_EXACT) return SQLITE_OK;
  TRY(rows_prepare(narrowing->rows, column->needs, narrowing->job));
  if (step.operation == PLAN_IN && column_is_text(column)) {
    TRY(check_collations(narrowing->collations, narrowing->job->db));
    if (*narrowing->collations == COLLATIONS_OF_USER) return SQLITE_OK;
  }
  if (step.operation != PLAN_IN && step.operation != PLAN_IS && sqlite3_value_type(*values) == SQLITE_NULL) {
    choose_range(narrowing, (RowRange){0});
    return SQLITE_OK;
  }
  if (plan_is_bound(step.operation)) return narrow_by_bound(narrowing, step, *values, rest, values + 1);
  if (column->search) return narrow_by_search(narrowing, column, step.operation, *values);
  return (step.operation == PLAN_IN ? narrow_by_list : narrow_by_key)(narrowing, column, *values);
}

static int group(Candidates *candidates, const GroupingTerm *terms, int count, Job *job) {
  RowRange all;
  KeyedColumn grouped = {0};
  TRY(candidates_gather(candidates, &all, job));
  int rc = rows_group(candidates->rows, all, terms, count, &grouped, job);
  candidates_adopt(candidates, grouped);
  return rc;
}

/* Gives the rows of the range key's value in the column's order, or all rows if that value cannot be looked up. */
static int narrow_by_range_index(Candidates *candidates, const char *plan, sqlite3_value **values, Job *job) {
  Rows *rows = candidates->rows;
  PlanStep step = {0};
  plan_next(&plan, &step);
  const Column *column = &rows->table->columns[step.number];
  uint64_t key;
  bool has_key = false;
  if (step.operation == PLAN_RANGE_KEY) TRY(value_key(column->range_key, *values, &key, &has_key));
  TRY(index_get(rows, column, has_key ? BY_RANGE : BY_VALUE, &candidates->range, job));
  if (has_key) candidates->range = index_between(candidates->range, key, key);
  do {
    if (step.operation != PLAN_RANGE_KEY)
      rows_narrow(rows, column, plan_comparison(step.operation), *values, &candidates->range);
    values++;
  } while (plan_next(&plan, &step));
  return SQLITE_OK;
}

int candidates_narrow(Candidates *candidates, int plan_bits, const char *plan, sqlite3_value **values,
                      Collations *collations, Job *job) {
  if (plan_bits & PLAN_BY_RANGE_INDEX) return narrow_by_range_index(candidates, plan, values, job);
  Rows *rows = candidates->rows;
  Narrowing narrowing = {candidates, rows, plan_bits, collations, job, candidates->range, rows->count, FIRST_PATIENCE};
  GroupingTerm grouping[MAX_GROUPING_COLUMNS];
  int grouping_count = 0;
  for (PlanStep step; plan_next(&plan, &step);) {
    if (!plan_is_grouping(step.operation)) {
      TRY(apply_step(&narrowing, step, plan, values++));
      continue;
    }
    grouping[grouping_count] =
        (GroupingTerm){&rows->table->columns[step.number], step.operation == PLAN_GROUP_DESCENDING};
    TRY(rows_prepare(rows, grouping[grouping_count++].column->needs, job));
  }
  return grouping_count ? group(candidates, grouping, grouping_count, job) : SQLITE_OK;
}
