/* Turns the path that a user names into a file that can be read more than once. */
#pragma once

#include "vtab/base/job.h"

typedef struct {
  char *path;        /* absolute; owned */
  bool is_directory; /* then `fd` is the file "data" in it */
  int fd;            /* for a FIFO, an unlinked temporary copy */
  int stream;        /* the FIFO, until all of it is copied */
  uint64_t size;
  unsigned permissions;
  int64_t modified; /* Unix seconds */
} Input;

/* Opens nothing yet. */
int input_init(Input *input, const char *path);

/* May be called again after a failure, and then loses nothing of a stream. */
int input_open(Input *input, Job *job);

/* Closes the descriptors and keeps the rest. */
void input_close(Input *input);
