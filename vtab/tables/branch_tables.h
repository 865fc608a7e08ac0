/* The parts of perf_branch and perf_stream that perf_save also uses, to write its own form of these tables. */
#pragma once

#include "vtab/analysis/streams.h"
#include "vtab/engine/table.h"

/* The state of perf_branch. That of perf_stream is a Streams. */
typedef struct {
  uint32_t *first_row; /* for each sample, and one more */
  uint32_t sample;     /* of the last row read */
} BranchRows;

int open_branches(Rows *rows);
void clear_branches(void *state);
int open_streams(Rows *rows);
void clear_streams(void *state);
uint32_t branch_to_source_frame(const At *at);
uint32_t branch_to_target_frame(const At *at);
Cell get_stream_text(const At *at);
Cell get_stream_hits_pct(const At *at);
