#include "vtab/base/shortage.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>

#include "vtab/base/file.h"

enum { SPARE_DESCRIPTORS = 12 };

bool errno_is_shortage(int cause) { return cause == EMFILE || cause == ENFILE || cause == ENOMEM; }

static void note(Shortage *shortage, const char *path, int cause) {
  int none = 0;
  if (shortage && atomic_compare_exchange_strong(&shortage->cause, &none, cause))
    shortage->path = sqlite3_mprintf("%s", path);
}

int file_open_optional(const char *path, const Job *job) {
  int fd = file_open_regular(path), cause = errno;
  if (fd < 0 && errno_is_shortage(cause)) note(job->shortage, path, cause);
  errno = cause;
  return fd;
}

int shortage_fail(Job *job, const char *path, int cause) {
  note(job->shortage, path, cause);
  const char *remedy = cause == EMFILE   ? "close some files or raise the limit with ulimit -n"
                       : cause == ENFILE ? "end some programs or raise the sysctl fs.file-max"
                                         : "free some memory";
  return job_fail(job, "cannot open '%s': %s; %s, and try again", path, errno_text(cause), remedy);
}

int shortage_settle(Job *job, int rc) {
  Shortage *shortage = job->shortage;
  if (shortage->cause && (rc == SQLITE_OK || rc == SQLITE_ERROR))
    rc = shortage->path ? shortage_fail(job, shortage->path, shortage->cause) : SQLITE_NOMEM;
  sqlite3_free(shortage->path);
  shortage->path = NULL;
  shortage->cause = 0;
  return rc;
}

int shortage_rule_out(Job *job, const char *name) {
  int held[SPARE_DESCRIPTORS], count = 0;
  while (count < SPARE_DESCRIPTORS && (held[count] = open("/", O_PATH | O_CLOEXEC)) >= 0) count++;
  int cause = count < SPARE_DESCRIPTORS ? errno : 0;
  while (count) file_close(&held[--count]);
  return errno_is_shortage(cause) ? shortage_fail(job, name, cause) : SQLITE_OK;
}
