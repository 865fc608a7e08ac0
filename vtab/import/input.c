#include "vtab/import/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "vtab/base/file.h"
#include "vtab/base/shortage.h"

enum { OPEN_FLAGS = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY };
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
  if (errno_is_shortage(cause)) return shortage_fail(job, path, cause);
  const char *remedy = cause == EACCES ? "perf record lets only its owner read it, so chown it or use sudo"
                                       : "check the path, or make a recording with perf record -g";
  return job_fail(job, "cannot open '%s': %s; %s", path, errno_text(cause), remedy);
}

static int fail_to_copy(const Input *input, Job *job) {
  if (errno_is_shortage(errno)) return shortage_fail(job, input->path, errno);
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
  if (input->stream < 0) input->stream = open(input->path, OPEN_FLAGS);
  if (input->stream < 0) return fail_to_open(job, input->path);
  const char *folder = secure_getenv("TMPDIR");
  char *name = sqlite3_mprintf("%s/perfsql-XXXXXX", folder && *folder ? folder : "/tmp");
  if (!name) return SQLITE_NOMEM;
  input->is_copy = true;
  input->fd = mkostemp(name, O_CLOEXEC);
  int rc = input->fd < 0 || unlink(name) ? fail_to_copy(input, job) : SQLITE_OK;
  sqlite3_free(name);
  return rc;
}

static int copy_stream(Input *input, uint8_t *chunk, uint64_t enough, Job *job) {
  struct pollfd wait = {.fd = input->stream, .events = POLLIN};
  while (input->size < enough) {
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
    input->size += (uint64_t)got;
  }
  return SQLITE_OK;
}

/* Copies a stream until it ends or `enough` of it is there, and then notes the size and the first bytes. */
static int take_in(Input *input, uint64_t enough, Job *job) {
  if (input->stream >= 0) {
    uint8_t *chunk = sqlite3_malloc(COPY_CHUNK);
    int rc = chunk ? copy_stream(input, chunk, enough, job) : SQLITE_NOMEM;
    sqlite3_free(chunk);
    TRY(rc);
    if (input->size < enough) file_close(&input->stream);
  }
  if (input->fd < 0 || fstat(input->fd, &input->status)) return fail_to_open(job, input->path);
  input->size = (uint64_t)input->status.st_size;
  return file_read_at(input->fd, input->start, MIN(input->size, INPUT_START_SIZE), 0) < 0
             ? fail_to_open(job, input->path)
             : SQLITE_OK;
}

int input_open(Input *input, Job *job) {
  struct stat status;
  if (input->fd < 0) {
    *input = (Input){input->path, .fd = -1, .stream = input->stream};
    if (stat(input->path, &status)) return fail_to_open(job, input->path);
    if (S_ISDIR(status.st_mode)) {
      TRY(open_directory(input, job));
    } else if (S_ISREG(status.st_mode)) {
      input->fd = open(input->path, OPEN_FLAGS);
    } else {
      TRY(open_stream(input, job));
    }
  }
  return take_in(input, INPUT_HEAD_SIZE + 1, job);
}

int input_read_head(const Input *input, Head *head, Job *job) {
  size_t size = MIN(input->size, INPUT_HEAD_SIZE);
  *head = (Head){items_new(size + 1, 1), .is_whole = size == input->size};
  if (!head->text) return SQLITE_NOMEM;
  ssize_t got = file_read_at(input->fd, head->text, size, 0);
  if (got < 0) return fail_to_open(job, input->path);
  head->text[head->size = (size_t)got] = '\0';
  return SQLITE_OK;
}

int input_end_stream(Input *input, bool is_wanted, Job *job) {
  if (!is_wanted) file_close(&input->stream);
  return input->stream < 0 ? SQLITE_OK : take_in(input, UINT64_MAX, job);
}

void input_rest(Input *input) {
  if (!input->is_copy) file_close(&input->fd);
}

int input_fail_as_changed(const Input *input, Job *job) {
  return job_fail(job, "'%s' changed while it was read; attach it again once perf record has ended", input->path);
}

static bool is_unchanged(const struct stat *a, const struct stat *b) {
  return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
         a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

int input_resume(Input *input, Job *job) {
  if (input->fd >= 0) return SQLITE_OK;
  if (input->is_directory) {
    TRY(open_directory(input, job));
  } else if ((input->fd = file_open_regular(input->path)) < 0) {
    return fail_to_open(job, input->path);
  }
  struct stat status;
  if (!fstat(input->fd, &status) && is_unchanged(&status, &input->status)) return SQLITE_OK;
  file_close(&input->fd);
  return input_fail_as_changed(input, job);
}
