#include "vtab/profile/sources.h"

#include <math.h>

#include "vtab/base/shortage.h"
#include "vtab/import/folded/importer.h"
#include "vtab/import/perf/importer.h"
#include "vtab/import/pprof/importer.h"
#include "vtab/import/saved/importer.h"
#include "vtab/import/script/importer.h"
#include "vtab/profile/patterns.h"

/* The first importer that recognizes a file gets it, so the formats that other files most easily look like come
 * last. */
static const Importer *const importers[] = {
    &saved_importer, &perf_importer, &pprof_importer, &script_importer, &folded_importer,
};

static int add_file(Sources *sources, const char *path) {
  TRY(array_push(sources, (SourceFile){0}));
  return input_init(&array_last(sources)->input, path);
}

int sources_add(Sources *sources, const char *path, const Options *options, Job *job) {
  if (!options->merge) return add_file(sources, path);
  Matches matches = {0};
  int rc = patterns_match(path, &matches, job);
  for (uint32_t i = 0; !rc && i < matches.count; i++) rc = add_file(sources, matches.items[i].path);
  matches_free(&matches);
  return rc;
}

int sources_add_schema(Sources *sources, const char *schema, Job *job) {
  TRY(add_file(sources, ""));
  return saved_use_schema(array_last(sources), job->db, schema);
}

static const Importer *importer_by_magic(const Input *input) {
  for (size_t i = 0; i < COUNT_OF(importers); i++) {
    if (importers[i]->recognizes && importers[i]->recognizes(input)) return importers[i];
  }
  return NULL;
}

/* Leaves *importer NULL if none recognizes the file. */
static int find_importer(const Input *input, const Importer **importer, Job *job) {
  if ((*importer = importer_by_magic(input)) || input->is_directory) return SQLITE_OK;
  Head head;
  int rc = input_read_head(input, &head, job);
  for (size_t i = 0; !rc && !*importer && i < COUNT_OF(importers); i++) {
    bool is_own = false;
    if (importers[i]->recognizes_head) rc = importers[i]->recognizes_head(&head, &is_own);
    if (is_own) *importer = importers[i];
  }
  sqlite3_free(head.text);
  return rc;
}

static int describe_file(SourceFile *file, const Import *import) {
  if (!file->importer) {
    const Importer *importer;
    TRY(input_open(&file->input, import->job));
    TRY(find_importer(&file->input, &importer, import->job));
    TRY(input_end_stream(&file->input, importer, import->job));
    if (!importer) importer = &perf_importer; /* it says what is wrong with the file */
    if (!(file->state = items_new_filled(1, importer->state_size, 0))) return SQLITE_NOMEM;
    file->importer = importer;
  }
  return file->importer->describe(file, import);
}

static int pass_over_file(SourceFile *file, const Import *import) {
  File refused = {.is_refused = true};
  TRY(import_pass_over(import, file));
  TRY(strings_intern(import->builder->model->strings, file->input.path, SIZE_MAX, &refused.path));
  return builder_add_file(import->builder, refused, &(uint32_t){0});
}

static uint32_t readable_count(const Sources *sources) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < sources->count; i++) count += !sources->items[i].refusal;
  return count;
}

static int require_readable(const Sources *sources, Job *job) {
  return readable_count(sources) ? SQLITE_OK
                                 : job_fail(job, "none of the files can be read: %s", sources->items[0].refusal);
}

/* Fills `own` with the importer's files, and counts them. */
static uint32_t files_of(const Sources *sources, const Importer *importer, SourceFile **own) {
  uint32_t count = 0;
  for (SourceFile *file = sources->items; file < sources->items + sources->count; file++) {
    if (file->importer == importer && !file->refusal) own[count++] = file;
  }
  return count;
}

static int end_descriptions(const Sources *sources, const Import *import) {
  SourceFile **own = items_new(sources->count, sizeof *own);
  int rc = own ? SQLITE_OK : SQLITE_NOMEM;
  for (size_t i = 0; !rc && i < COUNT_OF(importers); i++) {
    if (importers[i]->end_description)
      rc = importers[i]->end_description(own, files_of(sources, importers[i], own), import);
  }
  sqlite3_free(own);
  return rc;
}

static int describe_files(Sources *sources, const Import *import) {
  for (uint32_t i = 0; i < sources->count; i++) {
    SourceFile *file = &sources->items[i];
    TRY(job_poll(import->job));
    if (import->has_many_files) progress_show(import->job->progress, "opening files", i, sources->count);
    int rc = describe_file(file, import);
    if (import->has_many_files) input_rest(&file->input);
    TRY(import_may_pass_over(import, rc) ? pass_over_file(file, import) : rc);
  }
  TRY(require_readable(sources, import->job));
  TRY(end_descriptions(sources, import));
  return builder_end_description(import->builder);
}

int sources_describe(Sources *sources, Model *model, const Options *options, Job *job) {
  Builder builder = {model, job};
  int rc = describe_files(sources, &(Import){&builder, options, sources->count > 1, .job = job});
  builder_free(&builder);
  return rc;
}

static int report_refusals(const Sources *sources, Builder *builder) {
  for (const SourceFile *file = sources->items; file < sources->items + sources->count; file++) {
    if (!file->refusal) continue;
    Finding finding = {"truncated", .samples = NO_VALUE, .pct = NAN};
    TRY(strings_intern(builder->model->strings, file->input.path, SIZE_MAX, &finding.subject));
    TRY(builder_add_finding(builder, finding, "The whole file was left out: %s.", file->refusal));
  }
  return SQLITE_OK;
}

/* Stops early if an importer leaves a file out. Part of that file may be in the model, so sources_read starts again. */
static int read_files(Sources *sources, const Import *import, SourceFile **own) {
  uint32_t readable = readable_count(sources);
  for (size_t i = 0; i < COUNT_OF(importers); i++) {
    uint32_t count = files_of(sources, importers[i], own);
    if (count) TRY(importers[i]->read(own, count, import));
    if (readable_count(sources) < readable) return SQLITE_OK;
  }
  TRY(report_refusals(sources, import->builder));
  return builder_end_contents(import->builder);
}

static void release_importer(SourceFile *file) {
  if (file->importer && file->importer->clear) file->importer->clear(file->state);
  sqlite3_free(file->state);
  file->importer = file->state = NULL;
}

static int name_passed_limit(const Model *model, int rc, Job *job) {
  static const char remedy[] = "open fewer files at once, or record with a lower -F or for a shorter time";
  rc = job_blame_full_array(job, rc, &model->callsites, "callsites", remedy);
  return job_blame_full_array(job, rc, &model->frames, "frames", remedy);
}

int sources_read(Sources *sources, Model *model, const Options *options, KernelLookahead *lookahead, Job *job) {
  for (uint32_t readable = NO_ID; readable != readable_count(sources);) {
    readable = readable_count(sources);
    model_free_contents(model);
    TRY(require_readable(sources, job));
    Builder builder = {model, job};
    SourceFile **own = items_new(sources->count, sizeof *own);
    int rc = own ? read_files(sources, &(Import){&builder, options, readable > 1, lookahead, job}, own) : SQLITE_NOMEM;
    sqlite3_free(own);
    builder_free(&builder);
    /* Any failure must show now, since a file cannot be read again once it is released. */
    TRY(shortage_settle(job, name_passed_limit(model, rc, job)));
  }
  for (uint32_t i = 0; i < sources->count; i++) {
    release_importer(&sources->items[i]);
    input_close(&sources->items[i].input);
  }
  return SQLITE_OK;
}

mode_t sources_permissions(const Sources *sources) {
  mode_t permissions = DEFFILEMODE;
  for (uint32_t i = 0; i < sources->count; i++) {
    if (!sources->items[i].refusal) permissions &= sources->items[i].input.status.st_mode;
  }
  return permissions;
}

void sources_forget(Sources *sources) {
  for (uint32_t i = 0; i < sources->count; i++) {
    release_importer(&sources->items[i]);
    sources->items[i].refusal = NULL;
  }
}

void sources_free(Sources *sources) {
  sources_forget(sources);
  for (uint32_t i = 0; i < sources->count; i++) {
    input_close(&sources->items[i].input);
    sqlite3_free(sources->items[i].input.path);
  }
  array_free(sources);
}
