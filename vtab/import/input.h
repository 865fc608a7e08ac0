/* Turns the path that a user names into a file that can be read more than once. */
#pragma once

#include <sys/stat.h>

#include "vtab/base/job.h"

enum { INPUT_START_SIZE = 128 };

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

/* Opens nothing yet. */
int input_init(Input *input, const char *path);

/* May be called again after a failure, and then loses nothing of a stream. A stream may never end, as /dev/zero does
 * not, so only the start is copied of one that `is_known` rejects. */
int input_open(Input *input, bool (*is_known)(const Input *), Job *job);

/* Closes a file that can be opened again, so that many inputs need few descriptors. */
void input_rest(Input *input);

/* Fails if the file is no longer the one that was opened. */
int input_resume(Input *input, Job *job);

int input_fail_as_changed(const Input *input, Job *job);

/* Closes the descriptors and keeps the rest. */
void input_close(Input *input);
