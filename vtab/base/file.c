#include "vtab/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINE_CHUNK = 64 << 10, LONGEST_LINE = 16 << 20 };

int file_open_regular(const char *path) {
  struct stat status;
  if (stat(path, &status)) return -1;
  if (!S_ISREG(status.st_mode)) {
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return -1;
  }
  return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

void file_close(int *fd) {
  if (*fd >= 0) close(*fd);
  *fd = -1;
}

ssize_t file_read_at(int fd, void *into, size_t size, uint64_t offset) {
  size_t done = 0;
  while (done < size) {
    ssize_t got = pread(fd, (char *)into + done, size - done, (off_t)(offset + done));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return -1;
    if (got > 0) done += (size_t)got;
  }
  return (ssize_t)done;
}

bool file_write(int fd, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t put = write(fd, (const char *)bytes + done, size - done);
    if (put < 0 && errno != EINTR) return false;
    if (put > 0) done += (size_t)put;
  }
  return true;
}

char *path_absolute(const char *path) {
  char directory[PATH_MAX];
  if (path[0] == '/' || !path[0] || !getcwd(directory, sizeof directory)) return sqlite3_mprintf("%s", path);
  return sqlite3_mprintf("%s/%s", directory[1] ? directory : "", path);
}

const char *path_base_name(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? slash + 1 : path;
}

/* Drops the lines already given and reads on, leaving room for a NUL. */
static int lines_refill(LineReader *reader) {
  Buffer *window = &reader->window;
  window->count -= reader->next;
  if (reader->next) memmove(window->items, window->items + reader->next, window->count);
  reader->next = 0;
  TRY(array_reserve(window, window->count + LINE_CHUNK + 1));
  ssize_t got = TEMP_FAILURE_RETRY(read(reader->fd, window->items + window->count, LINE_CHUNK));
  reader->ended = got <= 0 || window->count > LONGEST_LINE;
  if (!reader->ended) window->count += (uint32_t)got;
  return SQLITE_OK;
}

int line_reader_next(LineReader *reader, char **line) {
  *line = NULL;
  char *start, *end;
  for (;;) {
    size_t left = reader->window.count - reader->next;
    start = left ? (char *)reader->window.items + reader->next : NULL;
    end = start ? memchr(start, '\n', left) : NULL;
    reader->cut = !end;
    if (end) break;
    if (reader->ended) {
      if (!start) return SQLITE_OK;
      end = start + left;
      break;
    }
    TRY(lines_refill(reader));
  }
  reader->next += (uint32_t)(end - start) + !reader->cut;
  if (end > start && end[-1] == '\r') end--;
  *end = '\0';
  *line = !reader->started && text_starts_with(start, "\xef\xbb\xbf") ? start + 3 : start;
  reader->started = true;
  return SQLITE_OK;
}

void line_reader_free(LineReader *reader) { array_free(&reader->window); }
