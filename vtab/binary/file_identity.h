/* Which file was it that a process mapped? perf lists build ids by path, and reads them when it ends, from whatever is
 * there by then. The inode in a mapping's record can show that this was another file. */
#pragma once

#include <time.h>

#include "vtab/binary/sources.h"

typedef struct {
  uint64_t device; /* its major number is the upper half */
  uint64_t inode;
  uint64_t generation; /* which tells an inode from one that had its number before; 0 if not known */
} FileIdentity;

/* What to put in the file's Binary. */
typedef struct {
  const char *build_id, *found_path;
  FileDoubt doubt;
  bool is_given; /* otherwise the path and its listed build id will do */
} FileVerdict;

/* Times are Unix nanoseconds. */
typedef struct {
  FileIdentity identity;
  uint64_t text_offset, text_size; /* of its largest mapping of code */
  int64_t mapped_by;               /* it was first mapped no later; INT64_MAX unless that was here, since the boot */
  int64_t last_ts;                 /* of its last mapping, on perf's clock */
  bool is_old;                     /* it was mapped when the recording began */
  bool is_in_use;                  /* the process that mapped it last outlived the recording */
  bool is_idle;                    /* it cannot have samples */

  /* The results. */
  FileVerdict verdict;
  int64_t rewritten_at; /* 0, or the time before which it had other contents, */
  FileVerdict earlier;  /* and the verdict on those */
} MappedFile;

/* All that one recording says of a path. */
typedef struct {
  const char *path;
  ARRAY(MappedFile) files;       /* in the order of their first mappings */
  ARRAY(const char *) build_ids; /* as listed, with repeats */
} MappedPath;

/* The bits of an inode's number that are the same however it is reached: overlayfs may put a layer's in the highest. */
static inline uint64_t inode_number(uint64_t inode) { return inode << 16 >> 16; }

bool identities_agree(FileIdentity a, FileIdentity b);

/* Gives each file its results. `recorded_at` is when the recording was written. */
int path_identify_files(const SymbolSources *sources, const Host *host, int64_t recorded_at, MappedPath *path);

static inline int64_t nanoseconds_of(struct timespec time) {
  return MAX(MIN(time.tv_sec, INT64_MAX / 2000000000), 0) * 1000000000 + time.tv_nsec;
}
