/* Facts about a profile's files: the samples that each adds, and whether all belong to one run. */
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

/* Fails unless all files belong to one run. `what` names the table or function that needs this, for the message. */
int require_one_run(const Model *model, const char *what, Job *job);
