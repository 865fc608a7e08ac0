#include "vtab/import/options.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "vtab/base/file.h"
#include "vtab/base/option_text.h"
#include "vtab/binary/debuginfod.h"

static int set_count(uint32_t *count, const char *name, const char *value, Job *job) {
  unsigned long number = value[strspn(value, "0123456789")] ? 0 : strtoul(value, NULL, 10);
  *count = (uint32_t)MIN(number, UINT32_MAX);
  return number ? SQLITE_OK : job_fail(job, "option %s takes a whole number from 1 up, not '%s'", name, value);
}

/* A mistyped path would otherwise show only as unknown symbols. */
static int set_path(char **path, bool is_folder, const char *name, const char *value, Job *job) {
  struct stat status;
  if (stat(value, &status) || access(value, is_folder ? X_OK : R_OK)) {
    return job_fail(job, "option %s: cannot open '%s': %s; check the path", name, value, errno_text(errno));
  }
  if (is_folder ? !S_ISDIR(status.st_mode) : !S_ISREG(status.st_mode)) {
    return job_fail(job, "option %s: '%s' is not a %s; give one", name, value, is_folder ? "folder" : "regular file");
  }
  sqlite3_free(*path);
  *path = path_absolute(value);
  return *path ? SQLITE_OK : SQLITE_NOMEM;
}

static int set_debuginfod(Options *options, const char *name, const char *value, Job *job) {
  TRY(option_set_flag(&options->debuginfod, name, value, job));
  if (!options->servers) options->servers = items_new_filled(1, sizeof *options->servers, 0);
  return options->servers ? SQLITE_OK : SQLITE_NOMEM;
}

int options_set(Options *options, const char *name, const char *value, Job *job) {
  if (!strcmp(name, "symfs")) return set_path(&options->symfs, true, name, value, job);
  if (!strcmp(name, "kallsyms")) return set_path(&options->kallsyms, false, name, value, job);
  if (!strcmp(name, "source")) return set_path(&options->source, true, name, value, job);
  if (!strcmp(name, "salvage")) return option_set_flag(&options->salvage, name, value, job);
  if (!strcmp(name, "inlines")) return option_set_flag(&options->inlines, name, value, job);
  if (!strcmp(name, "debuginfod")) return set_debuginfod(options, name, value, job);
  if (!strcmp(name, "progress")) return option_set_flag(&options->progress, name, value, job);
  if (!strcmp(name, "merge")) return option_set_flag(&options->merge, name, value, job);
  if (!strcmp(name, "readonly")) return option_set_flag(&options->readonly, name, value, job);
  if (!strcmp(name, "threads")) return set_count(&options->threads, name, value, job);
  return job_fail(
      job,
      "unknown option '%s'; the options are symfs, kallsyms, salvage, inlines, debuginfod, progress, threads, "
      "source, merge and readonly",
      name);
}

static int set_option(void *options, const char *name, const char *value, Job *job) {
  return options_set(options, name, value, job);
}

int options_parse(Options *options, const char *query, Job *job) {
  return option_text_parse(query, set_option, options, job);
}

void options_free(Options *options) {
  sqlite3_free(options->symfs);
  sqlite3_free(options->kallsyms);
  sqlite3_free(options->source);
  sqlite3_free(options->servers);
}
