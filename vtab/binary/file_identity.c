#include "vtab/binary/file_identity.h"

#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "vtab/base/file.h"
#include "vtab/base/shortage.h"
#include "vtab/binary/elf_segments.h"

/* With more builds than this at one path, files are identified only by their inodes. */
enum { MOST_BUILDS = 64 };

/* A file that exists on this machine now. */
typedef struct {
  const char *path; /* pooled; NULL if there is no such file */
  const char *build_id;
  FileIdentity identity;
  int64_t written_at, moved_at;
} PresentFile;

typedef struct {
  const SymbolSources *sources;
  const Host *host;
  int64_t recorded_at;
  MappedPath *path;
  PresentFile given, local;   /* under symfs, and at the path itself */
  ARRAY(const char *) builds; /* the listed ids, once each */
} Inquiry;

/* Overlayfs and btrfs have no major number, and one file there shows with several devices. */
static bool is_on_a_disk(FileIdentity identity) { return identity.device >> 32; }

bool identities_agree(FileIdentity a, FileIdentity b) {
  return inode_number(a.inode) == inode_number(b.inode) &&
         (a.device == b.device || !is_on_a_disk(a) || !is_on_a_disk(b)) &&
         (a.generation == b.generation || !a.generation || !b.generation);
}

static void describe(PresentFile *file, int fd) {
  struct stat status = {0};
  union {
    long room;
    uint32_t value;
  } generation = {0};
  if (fstat(fd, &status) || ioctl(fd, FS_IOC_GETVERSION, &generation)) generation.value = 0;
  file->identity =
      (FileIdentity){(uint64_t)major(status.st_dev) << 32 | minor(status.st_dev), status.st_ino, generation.value};
  file->written_at = nanoseconds_of(status.st_mtim);
  file->moved_at = nanoseconds_of(status.st_ctim);
}

/* Takes ownership of `path`, which is NULL when out of memory. The build id is read later, since it is seldom
 * needed. */
static int look_at(const Inquiry *inquiry, char *path, PresentFile *file) {
  *file = (PresentFile){0};
  if (!path) return SQLITE_NOMEM;
  int fd = file_open_optional(path, inquiry->sources->job), rc = SQLITE_OK;
  if (fd >= 0) {
    describe(file, fd);
    rc = strings_intern_path(inquiry->sources->strings, path, SIZE_MAX, &file->path);
  }
  file_close(&fd);
  sqlite3_free(path);
  return rc;
}

static int read_build_id(const Inquiry *inquiry, PresentFile *present) {
  ElfFile file;
  char hex[BUILD_ID_TEXT_SIZE];
  if (!present->path || present->build_id || !elf_file_open(&file, present->path, &(Problem){0}, inquiry->sources->job))
    return SQLITE_OK;
  elf_build_id(&file, hex);
  elf_file_close(&file);
  return *hex ? strings_intern(inquiry->sources->strings, hex, SIZE_MAX, &present->build_id) : SQLITE_OK;
}

static int look_under_symfs(Inquiry *inquiry) {
  const char *root = inquiry->sources->symfs, *path = inquiry->path->path, *base = path_base_name(path);
  if (!root) return SQLITE_OK;
  TRY(look_at(inquiry, sqlite3_mprintf("%s%.*s", root, size_without_deleted_mark(path), path), &inquiry->given));
  if (!inquiry->given.path)
    TRY(look_at(inquiry, sqlite3_mprintf("%s/%.*s", root, size_without_deleted_mark(base), base), &inquiry->given));
  return read_build_id(inquiry, &inquiry->given);
}

static bool are_same_build(const char *a, const char *b) { return a && b && build_ids_match(a, b); }

static bool is_listed(const Inquiry *inquiry, const char *build_id) {
  for (uint32_t i = 0; i < inquiry->builds.count; i++) {
    if (are_same_build(inquiry->builds.items[i], build_id)) return true;
  }
  return false;
}

static FileVerdict verdict_for(const PresentFile *file, FileDoubt doubt) {
  return (FileVerdict){file->build_id, file->path, doubt, true};
}

static bool could_have_run(const char *path, const MappedFile *mapped, const Job *job) {
  ElfFile file;
  if (!elf_file_open(&file, path, &(Problem){0}, job)) return false;
  bool fits = elf_could_map(&file, mapped->text_offset, mapped->text_size);
  elf_file_close(&file);
  return fits;
}

/* The next functions deal with a path from which only one file was mapped. */

/* The file at the path is known not to be the one that ran, so the copy under symfs is used if there is one. It is in
 * doubt if it has the same build id as the wrong file. */
static FileVerdict verdict_on_replaced(const Inquiry *inquiry) {
  const PresentFile *given = &inquiry->given, *local = &inquiry->local;
  if (!given->path || identities_agree(given->identity, local->identity))
    return (FileVerdict){.doubt = DOUBT_REPLACED, .is_given = true};
  return verdict_for(given, are_same_build(given->build_id, local->build_id) ? DOUBT_OTHER_INODE : DOUBT_NONE);
}

static bool was_rewritten(const Inquiry *inquiry, const PresentFile *present, const MappedFile *file) {
  return present->written_at > file->mapped_by && present->written_at <= inquiry->recorded_at;
}

/* perf reads a build id in the mount namespace of the last process that mapped the file, or in its own namespace if
 * that process has ended. So a listed id that equals the local file's proves nothing about a mapped file with another
 * inode. */
static int check_sole_file(Inquiry *inquiry, MappedFile *file) {
  PresentFile *local = &inquiry->local;
  if (file->mapped_by == INT64_MAX || path_is_injected(inquiry->path->path)) return SQLITE_OK;
  TRY(look_at(inquiry, sqlite3_mprintf("%s", inquiry->path->path), local));
  if (!local->path) return SQLITE_OK;
  FileIdentity on_that_device = {file->identity.device, local->identity.inode, local->identity.generation};
  bool is_same = identities_agree(on_that_device, file->identity);
  bool is_other = !is_same && (is_on_a_disk(local->identity) || local->identity.device == file->identity.device);
  bool is_rewritten = was_rewritten(inquiry, local, file), is_newer = local->moved_at > inquiry->recorded_at;
  if (!is_rewritten && (!is_other || (is_newer && inquiry->builds.count))) return SQLITE_OK;
  TRY(read_build_id(inquiry, local));
  if (inquiry->builds.count && !is_listed(inquiry, local->build_id)) return SQLITE_OK;
  TRY(look_under_symfs(inquiry));
  if (!is_other) {
    file->rewritten_at = local->written_at;
    file->earlier = verdict_on_replaced(inquiry);
  } else if (inquiry->given.path && identities_agree(inquiry->given.identity, file->identity)) {
    file->verdict = verdict_for(&inquiry->given, DOUBT_NONE);
  } else if (is_newer) { /* no build id is listed here, so the file's age decides whether to trust it */
    file->verdict.is_given = !inquiry->given.path && local->written_at <= inquiry->recorded_at;
    file->verdict.doubt = DOUBT_OTHER_INODE;
  } else if (file->is_in_use && inquiry->builds.count && local->moved_at <= file->mapped_by &&
             could_have_run(local->path, file, inquiry->sources->job)) {
    file->verdict = verdict_for(local, DOUBT_OTHER_INODE);
  } else {
    file->verdict = verdict_on_replaced(inquiry);
  }
  return SQLITE_OK;
}

/* The next functions deal with a path from which several files were mapped. */

static bool is_open_question(const Inquiry *inquiry, const MappedFile *file) {
  return !file->verdict.is_given && (!file->is_idle || inquiry->builds.count > 1);
}

/* Finds the mapped file that has the present file's inode. An inode's number can be reused, and not every file system
 * reports generations, so the last file with the number is taken. */
static int identify_by_inode(Inquiry *inquiry, PresentFile *present) {
  MappedPath *path = inquiry->path;
  for (uint32_t i = path->files.count; present->path && i-- > 0;) {
    MappedFile *file = &path->files.items[i];
    if (!identities_agree(file->identity, present->identity)) continue;
    TRY(read_build_id(inquiry, present));
    if (file->verdict.is_given ||
        (present->written_at > inquiry->recorded_at && !is_listed(inquiry, present->build_id)))
      break;
    file->verdict = verdict_for(present, DOUBT_NONE);
    if (was_rewritten(inquiry, present, file)) file->rewritten_at = present->written_at;
    file->earlier = (FileVerdict){.doubt = DOUBT_REPLACED, .is_given = true};
    break;
  }
  return SQLITE_OK;
}

static int identify_by_inodes(Inquiry *inquiry) {
  TRY(look_at(inquiry, sqlite3_mprintf("%s", inquiry->path->path), &inquiry->local));
  TRY(read_build_id(inquiry, &inquiry->local));
  TRY(look_under_symfs(inquiry));
  TRY(identify_by_inode(inquiry, &inquiry->local));
  TRY(identify_by_inode(inquiry, &inquiry->given));
  for (uint32_t i = 0; i < inquiry->builds.count; i++) {
    PresentFile cached; /* perf's cache holds a hard link where it can */
    TRY(look_at(inquiry, build_id_cache_path(inquiry->builds.items[i], "/elf"), &cached));
    TRY(identify_by_inode(inquiry, &cached));
  }
  return SQLITE_OK;
}

static bool is_taken(const Inquiry *inquiry, const char *build_id) {
  for (uint32_t i = 0; i < inquiry->path->files.count; i++) {
    if (are_same_build(inquiry->path->files.items[i].verdict.build_id, build_id)) return true;
  }
  return false;
}

/* Sets the build's bit in suits[i] for each file i that could be of this build. If the build's code is not found, any
 * file could be. */
static int mark_suited(const Inquiry *inquiry, uint32_t build, uint64_t *suits) {
  const MappedPath *path = inquiry->path;
  Binary binary = {BINARY_FILE, .path = path->path, .build_id = inquiry->builds.items[build], .host = inquiry->host};
  ElfFile code = {0};
  int rc = elf_find_code(inquiry->sources, &binary, &code);
  for (uint32_t i = 0; i < path->files.count; i++) {
    const MappedFile *file = &path->files.items[i];
    if (is_open_question(inquiry, file) && (!code.elf || elf_could_map(&code, file->text_offset, file->text_size)))
      suits[i] |= UINT64_C(1) << build;
  }
  elf_file_close(&code);
  return rc;
}

/* Whether perf surely read each file through a process that had it, as it does for containers that keep running. */
static bool were_read_in_place(const Inquiry *inquiry) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < inquiry->path->files.count; i++) {
    const MappedFile *file = &inquiry->path->files.items[i];
    if (file->is_idle) continue;
    if (!file->is_old || !file->is_in_use) return false;
    count++;
  }
  return inquiry->path->build_ids.count >= count;
}

/* Assigns a listed build to a file if no other file could be of that build, or if the file must be of some listed build
 * and only one suits it. */
static void choose_builds(Inquiry *inquiry, const uint64_t *suits) {
  MappedPath *path = inquiry->path;
  uint64_t wanted = 0, barred = 0;
  for (uint32_t i = 0; i < path->files.count; i++) {
    barred |= wanted & suits[i];
    wanted |= suits[i];
  }
  for (uint32_t build = 0; build < inquiry->builds.count; build++)
    barred |= (uint64_t)is_taken(inquiry, inquiry->builds.items[build]) << build;
  bool are_all_listed = were_read_in_place(inquiry);
  for (uint32_t i = 0; i < path->files.count; i++) {
    uint64_t left = are_all_listed && __builtin_popcountll(suits[i]) == 1 ? suits[i] : suits[i] & ~barred;
    if (__builtin_popcountll(left) == 1)
      path->files.items[i].verdict = (FileVerdict){inquiry->builds.items[__builtin_ctzll(left)], .is_given = true};
  }
}

static int identify_by_builds(Inquiry *inquiry) {
  uint64_t *suits = items_new_filled(inquiry->path->files.count, sizeof *suits, 0);
  int rc = suits ? SQLITE_OK : SQLITE_NOMEM;
  for (uint32_t build = 0; !rc && build < inquiry->builds.count; build++) rc = mark_suited(inquiry, build, suits);
  if (!rc) choose_builds(inquiry, suits);
  sqlite3_free(suits);
  return rc;
}

/* Assigns the copy under symfs to the only undecided file that it could be, unless its build already belongs to another
 * file. */
static void identify_given(Inquiry *inquiry) {
  const PresentFile *given = &inquiry->given;
  if (!given->build_id || is_taken(inquiry, given->build_id)) return;
  MappedFile *only = NULL;
  for (MappedFile *file = inquiry->path->files.items; file <= array_last(&inquiry->path->files); file++) {
    if (!is_open_question(inquiry, file) || !could_have_run(given->path, file, inquiry->sources->job)) continue;
    if (only) return;
    only = file;
  }
  if (only) only->verdict = verdict_for(given, DOUBT_NONE);
}

static int tell_apart(Inquiry *inquiry) {
  TRY(identify_by_inodes(inquiry));
  if (inquiry->builds.count < MOST_BUILDS) TRY(identify_by_builds(inquiry));
  identify_given(inquiry);
  for (uint32_t i = 0; i < inquiry->path->files.count; i++) {
    MappedFile *file = &inquiry->path->files.items[i];
    if (!file->verdict.is_given) file->verdict = (FileVerdict){.doubt = DOUBT_SHARED_PATH, .is_given = true};
  }
  return SQLITE_OK;
}

static int inquire(Inquiry *inquiry) {
  MappedPath *path = inquiry->path;
  for (uint32_t i = 0; i < path->build_ids.count && inquiry->builds.count < MOST_BUILDS; i++) {
    if (!is_listed(inquiry, path->build_ids.items[i])) TRY(array_push(&inquiry->builds, path->build_ids.items[i]));
  }
  MappedFile *rival = NULL;
  for (uint32_t i = 0; i < path->files.count; i++) {
    if (!is_open_question(inquiry, &path->files.items[i])) continue;
    if (rival) return tell_apart(inquiry);
    rival = &path->files.items[i];
  }
  return rival && !rival->is_idle ? check_sole_file(inquiry, rival) : SQLITE_OK;
}

int path_identify_files(const SymbolSources *sources, const Host *host, int64_t recorded_at, MappedPath *path) {
  Inquiry inquiry = {sources, host, recorded_at, path};
  int rc = inquire(&inquiry);
  array_free(&inquiry.builds);
  return rc;
}
