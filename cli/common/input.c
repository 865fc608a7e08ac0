#include "cli/common/input.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/fail.h"
#include "cli/common/pipe_writer.h"

enum { MAGIC_SIZE = 8, RECHECK_MS = 200 };

static ssize_t peek_pipe(char *bytes) {
  int copy[2];
  if (pipe(copy)) return -1;
  ssize_t size = tee(STDIN_FILENO, copy[1], MAGIC_SIZE, SPLICE_F_NONBLOCK);
  if (size > 0) size = read(copy[0], bytes, MAGIC_SIZE);
  close(copy[0]);
  close(copy[1]);
  return size;
}

/* Copies the next bytes without taking them or waiting for them. */
static ssize_t peek(mode_t kind, char *bytes) {
  if (S_ISFIFO(kind)) return peek_pipe(bytes);
  if (S_ISSOCK(kind)) return recv(STDIN_FILENO, bytes, MAGIC_SIZE, MSG_PEEK | MSG_DONTWAIT);
  return S_ISREG(kind) ? pread(STDIN_FILENO, bytes, MAGIC_SIZE, lseek(STDIN_FILENO, 0, SEEK_CUR)) : -1;
}

/* The second is how a machine of the other byte order begins a recording. */
static bool begins_recording(const char *bytes, ssize_t size) {
  return size == MAGIC_SIZE && (!memcmp(bytes, "PERFILE2", MAGIC_SIZE) || !memcmp(bytes, "2ELIFREP", MAGIC_SIZE));
}

static bool has_bytes_or_ended(int timeout_ms) {
  return poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, timeout_ms) != 0;
}

/* ssh and CI leave an idle pipe open forever, so only a writer that is meant for us is worth the wait. */
static PipeWriter await_writer(void) {
  PipeWriter seen = WRITER_UNRELATED, writer;
  for (int timeout_ms = 0; !has_bytes_or_ended(timeout_ms) && (writer = pipe_writer()); timeout_ms = RECHECK_MS)
    if (writer > seen) seen = writer;
  return seen;
}

static const char *choose(bool has_other_use) {
  struct stat status;
  if (fstat(STDIN_FILENO, &status)) return "perf.data";
  PipeWriter writer = S_ISFIFO(status.st_mode) ? await_writer() : WRITER_UNRELATED;
  char bytes[MAGIC_SIZE];
  ssize_t size = peek(status.st_mode, bytes);
  if (size == 0 && writer == WRITER_PERF)
    fail("perf ended without writing to the pipe; record with -o -, and see whether it reported an error");
  if (begins_recording(bytes, size)) return "/dev/stdin";
  if (!S_ISFIFO(status.st_mode) || has_other_use) return "perf.data";
  /* A perf that failed at once leaves only an empty pipe behind. */
  if (size == 0 && pipe_was_made_by_shell()) {
    warn("reading perf.data, since the pipe is empty; did the command before this one fail?");
  } else if (size > 0 && isatty(STDERR_FILENO) && !pipe_is_inherited()) {
    warn("reading perf.data, since the pipe holds no perf recording; give -i - to read the pipe anyway");
  }
  return "perf.data";
}

const char *input_default(void) { return choose(false); }

const char *input_default_beside_text(void) { return choose(true); }
