/* Builds a large index from entries that are sorted in memory, which is quicker than SQLite's sorter. */
#pragma once

#include "vtab/engine/table.h"

/* An index on one integer column of a table whose key is `key` and perhaps that column. */
typedef struct {
  const char *name, *table, *column, *key;
  const Table
      *source; /* has the table's rows, in the order of its key, under the same names; neither column has needs */
} PresortedIndex;

/* Has the same effect as CREATE INDEX on the writer's connection, where no statement may be running. `rows` gives the
 * dataset and the host of the source, and `caller` is polled. */
int presorted_index_create(const PresortedIndex *index, Rows rows, Job *writer, const Job *caller);
