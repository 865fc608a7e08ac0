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

/* The head of a file: enough of its start to tell the formats without a magic number apart. A NUL follows the text. */
typedef struct {
  char *text; /* owned */
  size_t size;
  bool is_whole; /* otherwise its last line may be cut */
} Head;

/* Opens nothing yet. */
int input_init(Input *input, const char *path);

/* Opens the file. Of a stream, only the head is copied for now, since a stream such as /dev/zero never ends. After a
 * failure this may be called again, and no byte of a stream is lost. */
int input_open(Input *input, Job *job);

/* The caller frees the text whatever happens. */
int input_read_head(const Input *input, Head *head, Job *job);

/* Copies the rest of a stream if `is_wanted`, and otherwise closes the stream. Does nothing to a regular file. */
int input_end_stream(Input *input, bool is_wanted, Job *job);

/* Closes the file until input_resume, so that many inputs need few descriptors. The copy of a stream stays open. */
void input_rest(Input *input);

/* Opens the file again after input_rest. Fails if it has changed or been replaced meanwhile. */
int input_resume(Input *input, Job *job);

int input_fail_as_changed(const Input *input, Job *job);

/* Closes the descriptors for good. The path and the status stay valid. */
void input_close(Input *input);
