/* What each file adds to a profile. */
#pragma once

#include "vtab/base/job.h"
#include "vtab/model/model.h"

typedef struct {
  const char *path, *hostname;
  int64_t start_ts, end_ts; /* of its samples; NO_VALUE if none has a time */
  int64_t samples;
} FileSummary;

typedef ARRAY(FileSummary) FileSummaries;

/* The caller zeroes `files` and frees it whatever happens. */
int files_summarize(const Model *model, FileSummaries *files, Job *job);

/* An error unless all files are of one run. `what` names the thing that needs that. */
int require_one_run(const Model *model, const char *what, Job *job);
