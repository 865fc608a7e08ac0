#include "vtab/import/importer.h"

int import_pass_over(const Import *import, SourceFile *file) {
  Job *job = import->job;
  int rc = strings_format(import->builder->model->strings, &file->refusal, "%s", job_cause(job));
  sqlite3_free(job->message);
  job->message = NULL;
  return rc;
}

int import_add_named_file(const Import *import, const SourceFile *source, File file, uint32_t *id) {
  Builder *builder = import->builder;
  file.has_inlines = import->options->inlines;
  file.is_checked = true;
  TRY(strings_intern(builder->model->strings, source->input.path, SIZE_MAX, &file.path));
  TRY(builder_add_file(builder, file, id));
  TRY(builder_add_fact(builder, (Fact){"path", file.path, NO_VALUE}));
  return file.has_inlines ? builder_add_fact(builder, (Fact){"inlines", .number = 1}) : SQLITE_OK;
}

int import_begin_named_run(const Import *import, uint32_t file, uint32_t *run) {
  TRY(builder_add_run(import->builder, (Run){0}, (Binary){0}, run));
  builder_join_run(import->builder, file, *run);
  return builder_add_idle_task(import->builder, *run);
}

int import_read_each(SourceFile *const *files, uint32_t count, const Import *import,
                     int (*read_file)(const SourceFile *file, const Import *import)) {
  for (uint32_t i = 0; i < count; i++) {
    int rc = input_resume(&files[i]->input, import->job);
    if (!rc) rc = read_file(files[i], import);
    if (import->has_many_files) input_rest(&files[i]->input);
    TRY(import_may_pass_over(import, rc) ? import_pass_over(import, files[i]) : rc);
  }
  return SQLITE_OK;
}
