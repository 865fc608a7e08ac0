#include "vtab/profile/patterns.h"

#include <glob.h>
#include <sys/stat.h>

#include "vtab/base/file.h"
#include "vtab/base/map.h"
#include "vtab/base/shortage.h"

static int add_match(Matches *matches, const char *path, const struct stat *status, Job *job) {
  if (matches->count == MAX_FILES)
    return job_fail(job, "merge=1 was given more than %d files, which is the limit; merge fewer", MAX_FILES);
  while (text_starts_with(path, "./") && path[2] && path[2] != '/') path += 2;
  TRY(array_push(matches, (Match){NULL, status->st_dev, status->st_ino}));
  return (array_last(matches)->path = path_absolute(path)) ? SQLITE_OK : SQLITE_NOMEM;
}

static int add_found(Matches *matches, const glob_t *found, Job *job) {
  for (size_t i = 0; i < found->gl_pathc; i++) {
    struct stat status = {0}; /* a file that is not there is reported when it is opened */
    stat(found->gl_pathv[i], &status);
    TRY(add_match(matches, found->gl_pathv[i], &status, job));
  }
  return job_poll(job);
}

/* Takes the current folder off the pattern's start. The path of a URI arrives with that folder before it, and the
 * folder's name may hold characters that are special in a pattern. */
static int shorten(const char **pattern) {
  char *folder = path_absolute(".");
  if (!folder) return SQLITE_NOMEM;
  size_t size = strlen(folder) - 1;
  if (!strncmp(*pattern, folder, size) && (*pattern)[size] && (*pattern)[size] != '/') *pattern += size;
  sqlite3_free(folder);
  return SQLITE_OK;
}

/* Stops glob when descriptors or memory run out, so that a folder that cannot be listed does not pass for empty. */
static int stops_search(const char *folder, int cause) {
  (void)folder;
  return errno_is_shortage(cause);
}

static int match_line(Matches *matches, char *line, Job *job) {
  struct stat status;
  if (!stat(line, &status)) return add_match(matches, line, &status, job);
  if (text_ends_with(line, "\r")) line[strlen(line) - 1] = '\0';
  if (!line[strspn(line, " \t")]) return SQLITE_OK;
  if (!stat(line, &status)) return add_match(matches, line, &status, job);
  const char *pattern = line;
  TRY(shorten(&pattern));
  glob_t found;
  int outcome = glob(pattern, GLOB_NOSORT, stops_search, &found);
  int rc = outcome == GLOB_NOSPACE ? SQLITE_NOMEM
           : outcome == GLOB_ABORTED
               ? job_fail(job,
                          "cannot list the files of '%s' for lack of descriptors or memory; close some files or raise "
                          "the limit with ulimit -n, and attach it again",
                          line)
           : outcome ? job_fail(job, "no file matches '%s'; check the pattern and the current folder", line)
                     : add_found(matches, &found, job);
  globfree(&found);
  return rc;
}

static int compare_paths(const void *a, const void *b) {
  return strcmp(((const Match *)a)->path, ((const Match *)b)->path);
}

static int drop_repeats(Matches *matches, Map *seen) {
  for (uint32_t i = 0; i < matches->count; i++) {
    Match *match = &matches->items[i];
    Key file = match->inode ? key_join((Key){match->device}, (Key){match->inode}) : key_of_text(match->path);
    if (map_get(seen, file) == NO_ID) {
      TRY(map_put(seen, file, i));
    } else {
      sqlite3_free(match->path);
      match->path = NULL;
    }
  }
  uint32_t kept = 0;
  for (uint32_t i = 0; i < matches->count; i++) {
    if (matches->items[i].path) matches->items[kept++] = matches->items[i];
  }
  matches->count = kept;
  return SQLITE_OK;
}

int patterns_match(const char *lines, Matches *matches, Job *job) {
  char *copy = sqlite3_mprintf("%s", lines + (text_starts_with(lines, "\xef\xbb\xbf") ? 3 : 0));
  int rc = copy ? SQLITE_OK : SQLITE_NOMEM;
  for (char *rest = copy; !rc && rest;) rc = match_line(matches, strsep(&rest, "\n"), job);
  sqlite3_free(copy);
  TRY(rc);
  if (!matches->count) return job_fail(job, "merge=1 was given no file; give names or patterns, one to a line");
  array_sort(matches, compare_paths);
  Map seen = {0};
  rc = drop_repeats(matches, &seen);
  map_free(&seen);
  return rc;
}

void matches_free(Matches *matches) {
  for (uint32_t i = 0; i < matches->count; i++) sqlite3_free(matches->items[i].path);
  array_free(matches);
}
