/* Reading files. Nothing is ever mapped: a mapped file that shrinks kills the process with SIGBUS. */
#pragma once

#include <sys/types.h>

#include "vtab/base/array.h"

/* A descriptor, or -1 with errno set. Paths come from recordings, so anything but a regular file is left unopened:
 * a FIFO would block, and opening a device can have effects. */
int file_open_regular(const char *path);

/* Closes *fd unless it is -1, and makes it -1. */
void file_close(int *fd);

/* The number of bytes read, which is short only at the end of the file; or -1 with errno set. */
ssize_t file_read_at(int fd, void *into, size_t size, uint64_t offset);

/* Returns false, with errno set, unless all the bytes were written. */
bool file_write(int fd, const void *bytes, size_t size);

/* Makes a path absolute. The caller frees the result, which is NULL when out of memory. Links are not resolved, since
 * /dev/stdin may lead to something without a name. */
char *path_absolute(const char *path);

const char *path_base_name(const char *path);

/* The words for an errno value, in storage that lasts to the end of the caller's block. */
#define errno_text(number) strerror_r(number, (char[128]){0}, 128)

/* Reads a text file a line at a time. Start with only `fd` set, which stays the caller's. */
typedef struct {
  int fd;
  Buffer window;
  uint32_t next;
  bool started, ended;
  bool cut; /* the line just given ended with the file, not with a line break */
} LineReader;

/* Sets *line to the next line, without a byte order mark or line break, or to NULL at the end. The caller may change
 * the line until the next call. A read error or a line of over 16 MiB ends the file. */
int line_reader_next(LineReader *reader, char **line);
void line_reader_free(LineReader *reader);
