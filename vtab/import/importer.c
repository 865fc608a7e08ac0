#include "vtab/import/importer.h"

int import_pass_over(const Import *import, SourceFile *file) {
  Job *job = import->job;
  int rc = strings_format(import->builder->model->strings, &file->refusal, "%s", job_cause(job));
  sqlite3_free(job->message);
  job->message = NULL;
  return rc;
}
