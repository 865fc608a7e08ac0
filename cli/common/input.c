#include "cli/common/input.h"

#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/common/connection.h"
#include "cli/common/fail.h"
#include "cli/common/pipe_writer.h"
#include "cli/common/text.h"

enum { MAGIC_SIZE = 8, PEEK_SIZE = 64 << 10, RECHECK_MS = 200 };

static ssize_t peek_pipe(char *bytes) {
  int copy[2];
  if (pipe(copy)) return -1;
  ssize_t size = tee(STDIN_FILENO, copy[1], PEEK_SIZE, SPLICE_F_NONBLOCK);
  if (size > 0) size = read(copy[0], bytes, PEEK_SIZE);
  close(copy[0]);
  close(copy[1]);
  return size;
}

/* Copies the next bytes of standard input without consuming them or waiting for them. */
static ssize_t peek(mode_t kind, char *bytes) {
  if (S_ISFIFO(kind)) return peek_pipe(bytes);
  if (S_ISSOCK(kind)) return recv(STDIN_FILENO, bytes, PEEK_SIZE, MSG_PEEK | MSG_DONTWAIT);
  return S_ISREG(kind) ? pread(STDIN_FILENO, bytes, PEEK_SIZE, lseek(STDIN_FILENO, 0, SEEK_CUR)) : -1;
}

/* A machine of the other byte order writes the magic number backwards. */
static bool begins_recording(const char *bytes, ssize_t size) {
  return size >= MAGIC_SIZE && (!memcmp(bytes, "PERFILE2", MAGIC_SIZE) || !memcmp(bytes, "2ELIFREP", MAGIC_SIZE));
}

/* Only the extension knows the other formats, so it is given a copy of the first bytes. Loading such a fragment may
 * fail, but only an unknown format fails with the message that is tested here. */
static bool extension_recognizes(const char *bytes, size_t size) {
  int copy = memfd_create("start", MFD_CLOEXEC);
  if (copy < 0 || write(copy, bytes, size) != (ssize_t)size) fail("cannot look at standard input; give -i FILE");
  sqlite3 *db = connection_open();
  const char *sql = connection_attach_sql(text_format("/proc/self/fd/%d", copy), "start", NULL);
  bool is_known =
      !sqlite3_exec(db, sql, NULL, NULL, NULL) || !strstr(sqlite3_errmsg(db), "does not start with PERFILE2");
  sqlite3_close(db);
  close(copy);
  return is_known;
}

/* The input of a "while read" loop may hold words and numbers, which look like folded stacks. Text that is shared with
 * the parent process must therefore also have a ';' or a ':'. */
static bool begins_other_profile(const char *bytes, ssize_t size) {
  if (size <= 0) return false;
  bool is_text = !memchr(bytes, '\0', (size_t)size);
  if (is_text && pipe_is_inherited() && !strpbrk(bytes, ";:")) return false;
  const char *last_break = is_text ? strrchr(bytes, '\n') : NULL;
  return extension_recognizes(bytes, last_break ? (size_t)(last_break + 1 - bytes) : (size_t)size);
}

static bool has_bytes_or_ended(int timeout_ms) {
  return poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, timeout_ms) != 0;
}

/* Waits for input only while perf, or the previous command of a pipeline, holds the other end. Other pipes may stay
 * open and idle forever, as those of ssh and CI do. */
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
  static char bytes[PEEK_SIZE + 1];
  ssize_t size = peek(status.st_mode, bytes);
  if (size == 0 && writer == WRITER_PERF)
    fail("perf ended without writing to the pipe; see whether it reported an error, and give perf record -o -");
  if (begins_recording(bytes, size) || (!has_other_use && begins_other_profile(bytes, size))) return "/dev/stdin";
  if (!S_ISFIFO(status.st_mode) || has_other_use) return "perf.data";
  /* A perf that failed at once leaves only an empty pipe behind. */
  if (size == 0 && pipe_was_made_by_shell()) {
    warn("reading perf.data, since the pipe is empty; did the command before this one fail?");
  } else if (size > 0 && (pipe_was_made_by_shell() || (isatty(STDERR_FILENO) && !pipe_is_inherited()))) {
    warn("reading perf.data, since the pipe holds no profile; give -i - to read the pipe anyway");
  }
  return "perf.data";
}

const char *input_default(void) { return choose(false); }

const char *input_default_beside_text(void) { return choose(true); }
