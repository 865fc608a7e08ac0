#include "vtab/analysis/files.h"

int files_summarize(const Model *model, FileSummaries *files, Job *job) {
  for (const File *file = model->files.items; file < model->files.items + model->files.count; file++)
    TRY(array_push(files, (FileSummary){file->path, file->hostname, NO_VALUE, NO_VALUE}));
  for (uint32_t sample = 0; sample < model->samples.count; sample++) {
    TRY(job_poll_at(job, sample));
    FileSummary *file = &files->items[sample_context(model, sample)->file];
    file->samples++;
    file->end_ts = sample_ts(model, sample);
    if (file->start_ts == NO_VALUE) file->start_ts = file->end_ts;
  }
  return SQLITE_OK;
}

int require_one_run(const Model *model, const char *what, Job *job) {
  const File *first = NULL;
  for (uint32_t i = 0; model->runs.count > 1 && i < model->files.count; i++) {
    const File *file = &model->files.items[i];
    if (file->run == NO_ID) continue;
    if (!first) first = file;
    if (file->run == first->run) continue;
    return job_fail(job,
                    "%s needs the threads and the clock of one run, but '%s' and '%s' are of unrelated runs; attach "
                    "one alone, or merge only the files of one perf record --switch-output",
                    what, first->path, file->path);
  }
  return SQLITE_OK;
}
