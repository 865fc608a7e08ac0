/* With merge=1, a profile's path is a list of names and patterns. This finds the files that they match. */
#pragma once

#include <sys/types.h>

#include "vtab/base/array.h"
#include "vtab/base/job.h"

enum { MAX_FILES = 100000 };

typedef struct {
  char *path; /* absolute; owned */
  dev_t device;
  ino_t inode;
} Match;

typedef ARRAY(Match) Matches;

/* Each line is a file's name, or else a glob(3) pattern. Gives each file once, in the order of the paths. The caller
 * zeroes `matches` and frees them whatever happens. */
int patterns_match(const char *lines, Matches *matches, Job *job);
void matches_free(Matches *matches);
