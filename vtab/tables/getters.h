/* Getters that several tables share. Each is written for the row that its name starts with; a column of another table
 * reaches that row with `via`. */
#pragma once

#include "vtab/tables/table.h"

Cell get_sample_ts(const At *at);
Cell get_sample_cpu(const At *at);
Cell get_sample_cgroup_id(const At *at);

Cell get_event_unit(const At *at);
Cell get_event_label(const At *at);
Cell get_event_group(const At *at);

Cell get_thread_tid(const At *at);
Cell get_thread_upid(const At *at);
Cell get_thread_is_idle(const At *at);

/* These need STAGE_SYMBOLS. */
Cell get_callsite_function(const At *at);
Cell get_callsite_module(const At *at);
Cell get_callsite_user_function(const At *at);
Cell get_callsite_stack(const At *at);
Cell get_callsite_stack_hash(const At *at); /* keeps hashes in Rows.owned */

/* These need STAGE_LINES. */
Cell get_callsite_source_file(const At *at);
Cell get_callsite_line(const At *at);

static inline Cell cell_source_file(const SourceLine *source) { return cell_text(source ? source->file : NULL); }
static inline Cell cell_line(const SourceLine *source) { return cell_id(source ? source->line : NO_ID); }

/* file:line */
Cell cell_source(Rows *rows, const SourceLine *source);

/* For the rows that perf_branch and perf_stream open, in branch_tables.c. */
uint32_t branch_to_source_frame(const At *at);
uint32_t branch_to_target_frame(const At *at);
Cell get_stream_text(const At *at);
Cell get_stream_hits_pct(const At *at);
