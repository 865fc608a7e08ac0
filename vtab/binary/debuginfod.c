#include "vtab/binary/debuginfod.h"

#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "vtab/base/file.h"
#include "vtab/base/library.h"
#include "vtab/base/shortage.h"

#define LIBRARY "libdebuginfod.so.1"
#define SERVERS "DEBUGINFOD_URLS"

enum { USUAL_TIMEOUT = 90 };

/* The library stays loaded once it has been, so any handle to it will do. */
static void *library_symbol(const char *name) {
  void *library = library_open(LIBRARY), *symbol = library ? dlsym(library, name) : NULL;
  library_close(library);
  return symbol;
}

#define IMPORT(name) ((__typeof__(&name))library_symbol(#name))

typedef struct {
  const Job *job;
  double timeout, attempt_start; /* seconds */
  bool has_begun, has_timed_out, is_cancelled;
} Download;

static double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* After a time-out the library tries twice more, which shows only in `done` starting from 1 again. This callback then
 * cancels the download. Setting a callback also keeps the library from printing its progress. */
static int poll_download(debuginfod_client *client, long done, long total) {
  Download *download = IMPORT(debuginfod_get_user_data)(client);
  if (download->has_begun && done == 1 && !total) {
    double now = seconds_now();
    download->has_timed_out |= download->timeout > 0 && now - download->attempt_start > 0.9 * download->timeout;
    download->attempt_start = now;
  }
  download->has_begun = true;
  return download->is_cancelled |= download->has_timed_out || job_poll(download->job);
}

/* Where the library keeps a file. NULL when out of memory. */
static char *cache_path(const char *build_id, Fetch what) {
  const char *given = secure_getenv("DEBUGINFOD_CACHE_PATH"), *home = secure_getenv("HOME");
  const char *caches = secure_getenv("XDG_CACHE_HOME"), *name = what == FETCH_CODE ? "executable" : "debuginfo";
  if (given) return sqlite3_mprintf("%s/%s/%s", given, build_id, name);
  char *old = sqlite3_mprintf("%s/.debuginfod_client_cache", home ? home : "");
  if (!old) return NULL;
  char *path = !access(old, F_OK) ? sqlite3_mprintf("%s/%s/%s", old, build_id, name)
               : caches && *caches
                   ? sqlite3_mprintf("%s/debuginfod_client/%s/%s", caches, build_id, name)
                   : sqlite3_mprintf("%s/.cache/debuginfod_client/%s/%s", home ? home : "", build_id, name);
  sqlite3_free(old);
  return path;
}

static int find_cached(const char *build_id, Fetch what, char **path) {
  struct stat status;
  if (!(*path = cache_path(build_id, what))) return SQLITE_NOMEM;
  if (!stat(*path, &status) && status.st_size) return SQLITE_OK;
  sqlite3_free(*path);
  *path = NULL;
  return SQLITE_OK;
}

/* The library takes a cancelled download for a file that no server has, and leaves an empty file to remember that. */
static int forget_cancelled(const char *build_id, Fetch what) {
  struct stat status;
  char *path = cache_path(build_id, what);
  if (!path) return SQLITE_NOMEM;
  if (!lstat(path, &status) && S_ISREG(status.st_mode) && !status.st_size) unlink(path);
  sqlite3_free(path);
  return SQLITE_OK;
}

/* Sets *path to the downloaded file, or else *error to an errno value. */
static int ask_servers(const char *build_id, Fetch what, char **path, int *error, Job *job) {
  TRY(shortage_rule_out(job, LIBRARY));
  if (!IMPORT(debuginfod_set_user_data)) {
    return job_fail(job, "option debuginfod needs " LIBRARY " from elfutils 0.179 or later; install libdebuginfod1");
  }
  debuginfod_client *client = IMPORT(debuginfod_begin)();
  if (!client) return SQLITE_NOMEM;
  const char *timeout = secure_getenv("DEBUGINFOD_TIMEOUT");
  Download download = {job, timeout ? (double)strtol(timeout, NULL, 10) : USUAL_TIMEOUT, seconds_now()};
  IMPORT(debuginfod_set_user_data)(client, &download);
  IMPORT(debuginfod_set_progressfn)(client, poll_download);
  __typeof__(&debuginfod_find_debuginfo) find =
      what == FETCH_CODE ? IMPORT(debuginfod_find_executable) : IMPORT(debuginfod_find_debuginfo);
  char *cached = NULL;
  int fd = find(client, (const unsigned char *)build_id, 0, &cached);
  IMPORT(debuginfod_end)(client);
  if (fd < 0) {
    *error = download.has_timed_out ? ETIME : -fd;
    if (download.is_cancelled) TRY(forget_cancelled(build_id, what));
    return job_poll(job);
  }
  file_close(&fd);
  *path = sqlite3_mprintf("%s", cached);
  free(cached);
  return *path ? SQLITE_OK : SQLITE_NOMEM;
}

static Problem problem_of(int error) {
  switch (error) {
    case ETIME:
    case ETIMEDOUT:
      return PROBLEM_SERVER_TIMEOUT;
    case ECONNREFUSED:
    case EHOSTUNREACH:
    case ENETUNREACH:
    case EINVAL:
      return PROBLEM_SERVER_UNREACHABLE;
    default:
      return PROBLEM_DOWNLOAD_FAILED;
  }
}

int debuginfod_fetch(const SymbolSources *sources, const char *build_id, Fetch what, char **path, bool *is_absent) {
  Debuginfod *servers = sources->servers;
  const char *addresses = secure_getenv(SERVERS);
  *path = NULL;
  if (!addresses || !*addresses) return sources_note(sources, SERVERS, PROBLEM_NO_SERVER);
  if (servers->is_given_up) {
    TRY(sources_note(sources, SERVERS, servers->failure));
    return find_cached(build_id, what, path);
  }
  int error = 0;
  TRY(ask_servers(build_id, what, path, &error, sources->job));
  if (errno_is_shortage(error)) return shortage_fail(sources->job, addresses, error);
  *is_absent = error == ENOENT;
  if (!error || *is_absent) return SQLITE_OK;
  servers->failure = problem_of(error);
  servers->is_given_up = servers->failure != PROBLEM_DOWNLOAD_FAILED;
  return sources_note(sources, SERVERS, servers->failure);
}
