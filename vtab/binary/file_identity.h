/* Decides which file a process really mapped. perf lists build ids by path, and reads them when the recording ends,
 * from whatever file is at the path by then. The inode in a mapping's record can show that a different file ran. */
#pragma once

#include <time.h>

#include "vtab/binary/sources.h"

typedef struct {
  uint64_t device; /* its major number is the upper half */
  uint64_t inode;
  uint64_t generation; /* tells the inode from an earlier one with the same number; 0 if not known */
} FileIdentity;

/* What to put in the file's Binary. */
typedef struct {
  const char *build_id, *found_path;
  FileDoubt doubt;
  bool is_given; /* if false, the path and the build id that perf listed for it are right */
} FileVerdict;

/* One file that was mapped from a path. Times are Unix nanoseconds. */
typedef struct {
  FileIdentity identity;
  uint64_t text_offset, text_size; /* of its largest mapping of code */
  /* The latest time at which it can have been first mapped. INT64_MAX unless it was recorded on this machine during
   * this boot. */
  int64_t mapped_by;
  int64_t last_ts; /* of its last mapping, on perf's clock */
  bool is_old;     /* it was mapped when the recording began */
  bool is_in_use;  /* the process that mapped it last outlived the recording */
  bool is_idle;    /* it cannot have samples */

  /* The results. */
  FileVerdict verdict;
  int64_t rewritten_at; /* if it was overwritten in place, when that happened; otherwise 0 */
  FileVerdict earlier;  /* the verdict on its contents before that time */
} MappedFile;

/* All that one recording says of a path. */
typedef struct {
  const char *path;
  ARRAY(MappedFile) files;       /* in the order of their first mappings */
  ARRAY(const char *) build_ids; /* as listed, with repeats */
} MappedPath;

/* An inode's number without its highest bits, in which overlayfs may put the number of a layer. */
static inline uint64_t inode_number(uint64_t inode) { return inode << 16 >> 16; }

bool identities_agree(FileIdentity a, FileIdentity b);

/* Fills in the results of each of the path's files. `recorded_at` is when the recording was written. */
int path_identify_files(const SymbolSources *sources, const Host *host, int64_t recorded_at, MappedPath *path);

static inline int64_t nanoseconds_of(struct timespec time) {
  return MAX(MIN(time.tv_sec, INT64_MAX / 2000000000), 0) * 1000000000 + time.tv_nsec;
}
