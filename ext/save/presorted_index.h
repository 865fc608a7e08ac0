/* Builds a large index from entries that are sorted in memory, which is quicker than SQLite's sorter. */
#pragma once

#include "vtab/engine/table.h"

/* Describes an index on one integer column. The table's primary key is `key`, alone or together with that column.
 * `source` has the table's rows under the same column names, in the order of that key, and neither column may need a
 * stage. */
typedef struct {
  const char *name, *table, *column, *key;
  const Table *source;
} PresortedIndex;

/* Has the same effect as CREATE INDEX on the writer's connection, where no statement may be running. `rows` gives the
 * dataset and the host of the source, and `caller` is polled. */
int presorted_index_create(const PresortedIndex *index, Rows rows, Job *writer, const Job *caller);
