/* The table function interval_intersect. A row stores only the index of one interval in each set, and its columns are
 * computed from those intervals. */
#include "ext/core/function.h"
#include "ext/interval/interval_set.h"

typedef struct {
  IntervalSet sets[MAX_SETS];
  int set_count;
  Partitions partitions;
  IdArray members;
} Intersection;

static int open_intersection(Rows *rows) {
  Intersection *result = rows->state;
  while (result->set_count < MAX_SETS && rows->arguments[result->set_count]) {
    int index = result->set_count++;
    TRY(interval_set_read(rows, index, &result->partitions, &result->sets[index]));
  }
  TRY(intervals_intersect(result->sets, result->set_count, &result->members, rows->job));
  rows->items = result->members.items;
  rows->item_size = result->set_count * sizeof(uint32_t);
  rows->count = result->members.count / MAX(result->set_count, 1);
  return SQLITE_OK;
}

static void clear_intersection(void *state) {
  Intersection *result = state;
  for (int i = 0; i < result->set_count; i++) sqlite3_free(result->sets[i].partitions);
  map_free(&result->partitions.by_tuple);
  array_free(&result->partitions.cells);
  array_free(&result->members);
}

static const Intersection *intersection(const At *at) { return at->rows->state; }

static Interval member(const At *at, size_t set) {
  return interval_at(&intersection(at)->sets[set], ((const uint32_t *)at_item(at))[set]);
}

static Cell get_ts(const At *at) {
  int64_t ts = INT64_MIN;
  for (int i = 0; i < intersection(at)->set_count; i++) ts = MAX(ts, member(at, i).ts);
  return cell_integer(ts);
}

static Cell get_dur(const At *at) {
  int64_t ts = INT64_MIN, last = INT64_MAX;
  for (int i = 0; i < intersection(at)->set_count; i++) {
    Interval interval = member(at, i);
    if (!interval.dur) return cell_integer(0);
    ts = MAX(ts, interval.ts);
    last = MIN(last, interval_last(interval));
  }
  return cell_integer(last == INT64_MAX ? -1 : last - ts + 1);
}

static Cell get_id(const At *at) {
  size_t set = at->column->parameter;
  return set < (size_t)intersection(at)->set_count ? cell_integer(member(at, set).id) : cell_null();
}

static Cell get_key(const At *at) {
  const Partitions *partitions = &intersection(at)->partitions;
  if (at->column->parameter >= partitions->key_count) return cell_null();
  size_t partition = intersection(at)->sets[0].partitions[*(const uint32_t *)at_item(at)];
  return partitions->cells.items[partition * partitions->key_count + at->column->parameter];
}

// clang-format off
#define ID(n) {"id_" #n, "INTEGER", get_id, n}
#define KEY(n) {"key_" #n, "", get_key, n, UNINDEXED}

static const Column columns[] = {
    {"ts", "INTEGER", get_ts},
    {"dur", "INTEGER", get_dur, .flags = COMMON},
    ID(0), ID(1), ID(2), ID(3), ID(4), ID(5), ID(6), ID(7),
    ID(8), ID(9), ID(10), ID(11), ID(12), ID(13), ID(14), ID(15),
    KEY(0), KEY(1), KEY(2), KEY(3), KEY(4), KEY(5), KEY(6), KEY(7),
    {0},
};

const Table intersect_table = {
    "interval_intersect", columns, .typical_rows = 100000, open_intersection, sizeof(Intersection), clear_intersection,
    .arguments = {"set_0", "set_1", "set_2", "set_3", "set_4", "set_5", "set_6", "set_7",
                  "set_8", "set_9", "set_10", "set_11", "set_12", "set_13", "set_14", "set_15"},
    .required_arguments = 2};
// clang-format on
