#include "vtab/reader/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "vtab/base/file.h"
#include "vtab/reader/file_header.h"

enum { COPY_CHUNK = 256 << 10, WAIT_MS = 100 };

int input_init(Input *input, const char *path) {
  *input = (Input){.path = path_absolute(path), .fd = -1, .stream = -1};
  return input->path ? SQLITE_OK : SQLITE_NOMEM;
}

void input_close(Input *input) {
  file_close(&input->fd);
  file_close(&input->stream);
}

static int fail_to_open(Job *job, const char *path) {
  int cause = errno;
  const char *remedy = cause == EACCES ? "perf record lets only its owner read it, so chown it or use sudo"
                                       : "check the path, or make a recording with perf record -g";
  return job_fail(job, "cannot open '%s': %s; %s", path, errno_text(cause), remedy);
}

static int fail_to_copy(const Input *input, Job *job) {
  return job_fail(job, "cannot keep a temporary copy of the stream '%s': %s; set TMPDIR to a folder with room",
                  input->path, errno_text(errno));
}

static int open_directory(Input *input, Job *job) {
  char *path = sqlite3_mprintf("%s/data", input->path);
  if (!path) return SQLITE_NOMEM;
  input->is_directory = true;
  input->fd = file_open_regular(path);
  int rc = SQLITE_OK;
  if (input->fd < 0 && errno == ENOENT) {
    rc = job_fail(job,
                  "'%s' is a directory but not a perf.data one, which holds a file named data; "
                  "give the path that perf record wrote",
                  input->path);
  } else if (input->fd < 0) {
    rc = fail_to_open(job, path);
  }
  sqlite3_free(path);
  return rc;
}

static int open_stream(Input *input, Job *job) {
  if (input->stream < 0) input->stream = open(input->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  if (input->stream < 0) return fail_to_open(job, input->path);
  const char *folder = secure_getenv("TMPDIR");
  char *name = sqlite3_mprintf("%s/perfsql-XXXXXX", folder && *folder ? folder : "/tmp");
  if (!name) return SQLITE_NOMEM;
  input->fd = mkostemp(name, O_CLOEXEC);
  int rc = input->fd < 0 || unlink(name) ? fail_to_copy(input, job) : SQLITE_OK;
  sqlite3_free(name);
  return rc;
}

static int copy_stream(Input *input, uint8_t *chunk, Job *job) {
  struct pollfd wait = {.fd = input->stream, .events = POLLIN};
  for (;;) {
    TRY(job_poll(job));
    progress_show(job->progress, "reading the stream", input->size, 0);
    ssize_t got = read(input->stream, chunk, COPY_CHUNK);
    if (got < 0 && errno != EAGAIN && errno != EINTR) return fail_to_open(job, input->path);
    /* A FIFO also reads as ended while it waits for its first writer. */
    if (got == 0 && (input->size || wait.revents)) return SQLITE_OK;
    if (got <= 0) {
      poll(&wait, 1, WAIT_MS);
      continue;
    }
    if (!file_write(input->fd, chunk, (size_t)got)) {
      int rc = fail_to_copy(input, job);
      input_close(input); /* the copy has a hole, so it must not be resumed */
      return rc;
    }
    bool is_first = input->size == 0;
    input->size += (uint64_t)got;
    /* What is no recording may never end, as /dev/zero does not. Its header will be refused. */
    if (is_first && got >= MAGIC_SIZE && !magic_is_perf(chunk)) return SQLITE_OK;
  }
}

int input_open(Input *input, Job *job) {
  struct stat status;
  if (input->fd < 0) {
    input->size = 0;
    if (stat(input->path, &status)) return fail_to_open(job, input->path);
    if (S_ISDIR(status.st_mode)) {
      TRY(open_directory(input, job));
    } else if (S_ISREG(status.st_mode)) {
      input->fd = file_open_regular(input->path);
    } else {
      TRY(open_stream(input, job));
    }
  }
  if (input->stream >= 0) {
    uint8_t *chunk = sqlite3_malloc(COPY_CHUNK);
    int rc = chunk ? copy_stream(input, chunk, job) : SQLITE_NOMEM;
    sqlite3_free(chunk);
    TRY(rc);
    file_close(&input->stream);
  }
  if (input->fd < 0 || fstat(input->fd, &status)) return fail_to_open(job, input->path);
  input->size = (uint64_t)status.st_size;
  input->permissions = status.st_mode & DEFFILEMODE;
  input->modified = status.st_mtime;
  return SQLITE_OK;
}
