/* What each feature adds to a connection, by the file that defines it. Only the entry point reads this list. */
#pragma once

#include "ext/core/function.h"

extern const SqlFunction attach_functions[];       /* attach/attach.c */
extern const SqlFunction profile_functions[];      /* lookup/profile_functions.c */
extern const SqlFunction sample_functions[];       /* lookup/samples.c */
extern const SqlFunction symbol_functions[];       /* lookup/symbol_function.c */
extern const SqlFunction arg_functions[];          /* lookup/arg_function.c */
extern const SqlFunction counter_functions[];      /* lookup/counter_functions.c */
extern const SqlFunction perfetto_functions[];     /* perfetto/perfetto_functions.c */
extern const SqlFunction graph_functions[];        /* graph/graph_functions.c */
extern const SqlFunction tree_functions[];         /* graph/tree_totals.c */
extern const SqlFunction partition_functions[];    /* graph/tree_partition.c */
extern const SqlFunction scan_functions[];         /* graph/scan_functions.c */
extern const SqlFunction interval_functions[];     /* interval/interval_set.c */
extern const SqlFunction flamegraph_functions[];   /* export/flamegraph/flamegraph.c */
extern const SqlFunction pprof_functions[];        /* export/pprof/from_stacks.c */
extern const SqlFunction export_functions[];       /* export/export.c */
extern const SqlFunction chrome_trace_functions[]; /* export/chrome_trace.c */
extern const SqlFunction save_functions[];         /* save/save.c */

/* The general functions. */
extern const SqlFunction text_functions[];      /* functions/text_functions.c */
extern const SqlFunction regex_functions[];     /* functions/regex_functions.c */
extern const SqlFunction demangle_functions[];  /* functions/demangle_function.c */
extern const SqlFunction aggregate_functions[]; /* functions/aggregates.c */
extern const SqlFunction layout_functions[];    /* functions/layout.c */
extern const SqlFunction clock_functions[];     /* functions/clock_functions.c */

/* The table functions that belong to no profile. */
extern const Table dfs_table, bfs_table, bounded_dfs_table; /* graph/graph_functions.c */
extern const Table dominators_table;                        /* graph/graph_functions.c */
extern const Table tree_partition_table;                    /* graph/tree_partition.c */
extern const Table tree_totals_table;                       /* graph/tree_totals.c */
extern const Table intersect_table;                         /* interval/intersect_table.c */
extern const Table diff_table;                              /* compare/diff_table.c */
extern const Table stream_diff_table;                       /* compare/stream_diff_table.c */

/* Tables that share state of their own. */
int graph_scans_register(sqlite3 *db); /* graph/scan_functions.c */
