/* perf_export: a profile as a file for another program. */
#include "ext/export/export.h"

#include "ext/core/profiles.h"

static const struct {
  const char *name;
  FormatWriter *write;
} formats[] = {
    {"firefox", firefox_write},
    {"pprof", pprof_write},
};

int export_check_size(uint64_t size, Job *job) {
  /* The margin lets a buffer take its next item without meeting the limit of one allocation. */
  int limit = MIN(sqlite3_limit(job->db, SQLITE_LIMIT_LENGTH, -1), MAX_ALLOCATION - MAX_ALLOCATION / 16);
  if (size <= (uint64_t)limit) return SQLITE_OK;
  return job_fail(job, "the export is larger than %d bytes, which is SQLite's limit for one value; select fewer rows",
                  limit);
}

const SourceLine *export_source_line(const StackWalk *step) {
  const SourceLine *source = stack_walk_source(step);
  while (source && step->line == NO_ID && source->inlined) source++;
  return source;
}

static int find_writer(Call *call, FormatWriter **write) {
  const char *name;
  TRY(call_text(call, 0, "format", NULL, &name));
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    *write = formats[i].write;
    if (!sqlite3_stricmp(name, formats[i].name)) return SQLITE_OK;
  }
  return job_fail(&call->job,
                  "perf_export has no format '%s'; use 'firefox' or 'pprof', or perf_trace_json for Chrome's traces",
                  name);
}

static int export_run(Call *call) {
  FormatWriter *write;
  TRY(find_writer(call, &write));
  bool has_selection = call->count == 3 || (call->count == 2 && sqlite3_value_type(call->arguments[1]) != SQLITE_TEXT);
  Profile *profile;
  TRY(call_profile(call, 1 + has_selection, STAGE_SHOWN | STAGE_STACKS, &profile));
  Selection storage, *selection;
  TRY(selection_decode(has_selection ? call->arguments[1] : NULL, profile->model.samples.count, call->function->name,
                       &storage, &selection, &call->job));
  Buffer file = {0};
  int rc = write(profile, selection, &file, &call->job);
  if (!rc) rc = export_check_size(file.count, &call->job);
  return call_return_blob(call, rc, &file);
}

const SqlFunction export_functions[] = {
    {"perf_export", 1, 3, DIRECT, export_run, .yields = true},
    {0},
};
