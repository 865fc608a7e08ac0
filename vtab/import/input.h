/* Turns the path that a user names into a file that can be read more than once. */
#pragma once

#include <sys/stat.h>

#include "vtab/base/job.h"

enum { INPUT_START_SIZE = 128, INPUT_HEAD_SIZE = 4 << 20 };

typedef struct {
  char *path;        /* absolute; owned */
  bool is_directory; /* then `fd` is the file "data" in it */
  bool is_copy;      /* `fd` is an unlinked temporary copy of a FIFO */
  int fd;
  int stream; /* the FIFO, until all of it is copied */
  uint64_t size;
  struct stat status;
  uint8_t start[INPUT_START_SIZE + 1]; /* the first bytes, and then zeros */
} Input;

/* Enough of a file's start to tell formats of text apart. A NUL follows it. */
typedef struct {
  char *text; /* owned */
  size_t size;
  bool is_whole; /* otherwise its last line may be cut */
} Head;

/* Opens nothing yet. */
int input_init(Input *input, const char *path);

/* May be called again after a failure, and then loses nothing of a stream. A stream may never end, as /dev/zero does
 * not, so only its head is copied yet. */
int input_open(Input *input, Job *job);

/* The caller frees the text whatever happens. */
int input_read_head(const Input *input, Head *head, Job *job);

/* Copies the rest of a stream, or with `is_wanted` false gives it up. Does nothing to a file. */
int input_end_stream(Input *input, bool is_wanted, Job *job);

/* Closes a file that can be opened again, so that many inputs need few descriptors. */
void input_rest(Input *input);

/* Fails if the file is no longer the one that was opened. */
int input_resume(Input *input, Job *job);

int input_fail_as_changed(const Input *input, Job *job);

/* Closes the descriptors and keeps the rest. */
void input_close(Input *input);
