/* The line that progress=1 keeps on stderr during a long load: the only thing that perfsql ever prints. */
#pragma once

#include "vtab/base/base.h"

/* Start with only `is_wanted` set. */
typedef struct {
  bool is_wanted, is_shown;
  int64_t next_ms; /* when to write again */
} Progress;

/* `progress` may be NULL. If the total is unknown, pass 0, and a number of bytes in `done`. */
void progress_show(Progress *progress, const char *activity, uint64_t done, uint64_t total);
void progress_end(Progress *progress);
