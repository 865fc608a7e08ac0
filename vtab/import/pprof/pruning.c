#include "vtab/import/pprof/pruning.h"

static int compile(PprofFile *file, uint32_t field, Regex **regex) {
  Job *job = file->import->job;
  const char *pattern;
  TRY(pprof_text(file, file->numbers[field], &pattern));
  if (!pattern) return SQLITE_OK;
  char *anchored = sqlite3_mprintf("^(?:%s)$", pattern);
  int rc = anchored ? regex_compile(anchored, strlen(anchored), false, regex, job) : SQLITE_NOMEM;
  sqlite3_free(anchored);
  if (rc != SQLITE_ERROR) return rc;
  char *cause = sqlite3_mprintf("%s", job_cause(job));
  rc = cause ? job_fail(job, "cannot apply the %s of '%s': %s", field == PROFILE_DROP ? "drop_frames" : "keep_frames",
                        file->input->path, cause)
             : SQLITE_NOMEM;
  sqlite3_free(cause);
  return rc;
}

int pruning_open(Pruning *pruning, PprofFile *file) {
  TRY(compile(file, PROFILE_DROP, &pruning->drop));
  return pruning->drop ? compile(file, PROFILE_KEEP, &pruning->keep) : SQLITE_OK;
}

/* pprof matches a name up to its first parenthesis, apart from two that are part of C++ names. */
static size_t size_to_match(const char *name) {
  for (const char *at = name;; at++) {
    at += strcspn(at, "(");
    bool is_operator =
        at - name >= (ptrdiff_t)strlen("operator") && text_starts_with(at - strlen("operator"), "operator()");
    if (!is_operator && !text_starts_with(at, "(anonymous namespace)")) return (size_t)(at - name);
  }
}

static int matches(Regex *regex, const char *name, bool *is_found, Job *job) {
  RegexMatch match = {0};
  const Buffer *subject;
  if (regex) {
    TRY(regex_set_subject(regex, name, size_to_match(name), &subject));
    TRY(regex_find(regex, 0, &match, job));
  }
  *is_found = match.is_found;
  return SQLITE_OK;
}

int pruning_drops(const Pruning *pruning, const char *name, bool *is_dropped, Job *job) {
  bool is_kept = false;
  name += *name == '.'; /* POWER's first ABI puts a dot before each function */
  TRY(matches(pruning->drop, name, is_dropped, job));
  if (*is_dropped) TRY(matches(pruning->keep, name, &is_kept, job));
  *is_dropped &= !is_kept;
  return SQLITE_OK;
}

void pruning_free(Pruning *pruning) {
  regex_free(pruning->drop);
  regex_free(pruning->keep);
}
