/* The tables that every profile has. */
#pragma once

#include "vtab/engine/table.h"
#include "vtab/profile/profile.h"

extern const Table sample_table, script_table;                                            /* sample_tables.c */
extern const Table callsite_table, frame_table, mapping_table, symbol_table, stack_table; /* stack_tables.c */
extern const Table stack_frame_table;                                                     /* stack_frame_table.c */
extern const Table thread_table, process_table;                                           /* task_tables.c */
extern const Table event_table, session_table, metadata_table, bounds_table;              /* file_tables.c */
extern const Table health_table, file_table;                                              /* file_tables.c */
extern const Table report_table, call_table, report_by_table;                             /* report_tables.c */
extern const Table callees_table, callers_table;                                          /* tree_tables.c */
extern const Table annotate_table, source_table;                                          /* annotate_tables.c */
extern const Table counter_table, track_table, cgroup_table;                              /* counter_tables.c */
extern const Table any_track_table, cpu_track_table;                                      /* counter_tables.c */
extern const Table slice_table;                                                           /* slice_table.c */
extern const Table cpu_table;                                                             /* cpu_table.c */
extern const Table stat_table;                                                            /* stat_table.c */
extern const Table stay_table, state_table, path_table, thread_report_table;              /* sched_tables.c */
extern const Table branch_table, stream_table;                                            /* branch_tables.c */
extern const Table syscall_table;                                                         /* syscall_table.c */
extern const Table memory_table, cache_line_table;                                        /* memory_tables.c */
extern const Table span_table;                                                            /* span_table.c */

/* Ends with NULL. */
extern const Table *const catalog[];

const Table *catalog_find(const char *name);

/* Wraps a profile as the engine's Dataset. The `needs` of its tables are Stage bits. */
Dataset profile_dataset(Profile *profile);
