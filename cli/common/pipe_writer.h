/* Finds out from /proc which process is at the other end of the pipe on standard input. */
#pragma once

#include <stdbool.h>

typedef enum {
  WRITER_UNRELATED, /* such as sshd, or the program that started this one */
  WRITER_PIPELINE,  /* the command before this one, for which the user's shell waits anyway */
  WRITER_PERF,      /* perf, told to write a recording to its output, perhaps through sudo or ssh */
} PipeWriter;

PipeWriter pipe_writer(void);

/* Whether the parent reads the same pipe, as a script or a "while read" loop does. */
bool pipe_is_inherited(void);

/* Whether the user wrote "... | perfsql", even if the writer has already gone. */
bool pipe_was_made_by_shell(void);
