/* A table or view as one side of a span join: finding its columns, and reading its rows. */
#pragma once

#include "ext/interval/module_arguments.h"
#include "ext/interval/span_join.h"
#include "vtab/engine/runtime_table.h"

typedef struct {
  SideName name;
  const char *selected; /* SQL for ts, dur, the partition if there is one, and the carried columns */
  bool has_dur;
  uint32_t first_column, column_count; /* those that it carries into the join's table */
} SpanSource;

/* A side's carried columns are all but ts, dur and the partition. These are their values, row after row. */
typedef struct {
  CHUNKED(Cell) cells;
  Arena texts;
} Carried;

/* Completes a source that has only its name. Adds its carried columns to the table, each as a copy of `model` whose
 * parameter is the column's number within the side. */
int span_source_describe(SpanSource *source, RuntimeTable *table, Column model, Job *job);

/* Gives the spans sorted. The caller frees them and the values, even after a failure. */
int span_source_read(const SpanSource *source, RuntimeTable *table, SpanColumn *spans, Carried *carried, Job *job);
