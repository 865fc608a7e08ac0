#include "ext/attach/vfs.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>

#include "ext/core/schema_file.h"
#include "vtab/base/file.h"
#include "vtab/base/shortage.h"

/* Room for the default VFS's own file, since other files are passed on to it. */
enum { FILE_STRUCT_SIZE = 1024 };

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter" /* SQLite fixes these signatures */

static const char *const sqlite_parameters[] = {"vfs", "mode", "cache", "immutable", "nolock", "psow", "modeof", NULL};

/* xOpen cannot give a message, so a bad option or pattern is kept for the first query to report. */
static int configure(Profile *profile, const char *name) {
  Job job = {0};
  int rc = SQLITE_OK;
  const char *key;
  for (int i = 0; !rc && (key = sqlite3_uri_key(name, i)); i++) {
    if (!text_is_one_of(key, sqlite_parameters))
      rc = options_set(&profile->options, key, sqlite3_uri_parameter(name, key), &job);
  }
  if (!rc) rc = sources_add(&profile->sources, name, &profile->options, &job);
  profile->refusal = job.message;
  return profile->refusal ? SQLITE_OK : rc;
}

static sqlite3_vfs *system_vfs(void) { return sqlite3_vfs_find("unix"); }

/* Finds out whether the path is a database, or a file that SQLite could make one of. The file is read through SQLite,
 * because closing a descriptor of our own would drop the locks that other connections of this process hold on it. */
static int check_database(const char *path, bool *is_database) {
  static const char magic[] = "SQLite format 3";
  struct stat status;
  bool exists = stat(path, &status) == 0;
  *is_database = exists ? S_ISREG(status.st_mode) && !status.st_size : errno == ENOENT;
  if (!exists || !S_ISREG(status.st_mode) || !status.st_size) return SQLITE_OK;
  sqlite3 *db;
  sqlite3_file *file;
  char start[sizeof magic];
  int rc = sqlite3_open_v2(path, &db, SQLITE_OPEN_READONLY | SQLITE_OPEN_PRIVATECACHE, system_vfs()->zName);
  if (!rc) rc = sqlite3_file_control(db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
  if (!rc) rc = file->pMethods->xRead(file, start, sizeof start, 0);
  *is_database = !rc && !memcmp(start, magic, sizeof magic);
  bool cannot_tell = rc == SQLITE_NOMEM || (rc == SQLITE_CANTOPEN && errno_is_shortage(sqlite3_system_errno(db)));
  sqlite3_close(db);
  return cannot_tell ? rc : SQLITE_OK;
}

static bool asks_for_profile(const char *name) {
  const char *key;
  for (int i = 0; (key = sqlite3_uri_key(name, i)); i++) {
    if (!strcmp(key, "vfs") || !text_is_one_of(key, sqlite_parameters)) return true;
  }
  return false;
}

/* Whether this is SQLite's name for the journal or the write-ahead log of a profile's schema. A real file of that name
 * must be left alone, since it may belong to a saved profile that another connection is writing. */
static bool is_beside_profile(const char *name) {
  bool is_companion = text_ends_with(name, "-journal")
                          ? sqlite3_filename_journal(name) == name
                          : text_ends_with(name, "-wal") && sqlite3_filename_wal(name) == name;
  return is_companion && file_is_schema(sqlite3_database_file_object(name));
}

static int vfs_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *base, int flags, int *out_flags) {
  base->pMethods = NULL;
  /* The journal is in memory unless PRAGMA journal_mode asks for a file, which is then a nameless one. */
  if (flags & SQLITE_OPEN_MAIN_JOURNAL && name && is_beside_profile(name)) {
    name = NULL;
    flags = SQLITE_OPEN_TEMP_JOURNAL | SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_EXCLUSIVE |
            SQLITE_OPEN_DELETEONCLOSE;
  }
  /* When a profile is the main database, every file of the connection is opened through this VFS, including the
   * ordinary databases that it attaches. */
  bool is_plain = !name || !(flags & SQLITE_OPEN_MAIN_DB);
  if (!is_plain && !asks_for_profile(name)) TRY(check_database(name, &is_plain));
  if (is_plain) {
    sqlite3_vfs *system = system_vfs();
    return system && system->szOsFile <= FILE_STRUCT_SIZE ? system->xOpen(system, name, base, flags, out_flags)
                                                          : SQLITE_CANTOPEN;
  }
  Profile *profile = profile_new();
  SchemaFile *file;
  int rc = profile ? configure(profile, name) : SQLITE_NOMEM;
  if (!rc) rc = schema_file_new(profile, "UTF-8", &file);
  if (!rc) schema_file_install(file, base, NULL);
  profile_release(profile);
  if (out_flags) *out_flags = flags | SQLITE_OPEN_MEMORY;
  return rc;
}

static int vfs_delete(sqlite3_vfs *vfs, const char *name, int sync) {
  return is_beside_profile(name) ? SQLITE_OK : system_vfs()->xDelete(system_vfs(), name, sync);
}

static int vfs_access(sqlite3_vfs *vfs, const char *name, int flags, int *exists) {
  *exists = false;
  if (flags == SQLITE_ACCESS_EXISTS && is_beside_profile(name)) return SQLITE_OK;
  return system_vfs()->xAccess(system_vfs(), name, flags, exists);
}

static int vfs_full_path(sqlite3_vfs *vfs, const char *name, int size, char *out) {
  char *path = path_absolute(name);
  struct stat status;
  bool is_linked_database = false; /* a database's journal belongs beside the link's target */
  int rc = !path ? SQLITE_NOMEM : strlen(path) >= (size_t)size ? SQLITE_CANTOPEN : SQLITE_OK;
  if (!rc && lstat(path, &status) == 0 && S_ISLNK(status.st_mode)) rc = check_database(path, &is_linked_database);
  if (!rc) sqlite3_snprintf(size, out, "%s", path);
  if (is_linked_database) rc = system_vfs()->xFullPathname(system_vfs(), path, size, out);
  sqlite3_free(path);
  return rc;
}

static void *vfs_load(sqlite3_vfs *vfs, const char *path) { return system_vfs()->xDlOpen(system_vfs(), path); }
static void vfs_load_error(sqlite3_vfs *vfs, int size, char *out) { system_vfs()->xDlError(system_vfs(), size, out); }
static void (*vfs_symbol(sqlite3_vfs *vfs, void *library, const char *name))(void) {
  return system_vfs()->xDlSym(system_vfs(), library, name);
}
static void vfs_unload(sqlite3_vfs *vfs, void *library) { system_vfs()->xDlClose(system_vfs(), library); }
static int vfs_randomness(sqlite3_vfs *vfs, int size, char *out) {
  return system_vfs()->xRandomness(system_vfs(), size, out);
}
static int vfs_sleep(sqlite3_vfs *vfs, int microseconds) { return system_vfs()->xSleep(system_vfs(), microseconds); }
static int vfs_time(sqlite3_vfs *vfs, double *days) { return system_vfs()->xCurrentTime(system_vfs(), days); }
// NOLINTEND(misc-unused-parameters)

/* Not const only because SQLite links its VFSes into a list, under its own mutex. */
static sqlite3_vfs profile_vfs = {
    .iVersion = 1,
    .szOsFile = FILE_STRUCT_SIZE,
    .mxPathname = PATH_MAX,
    .zName = "perf",
    .xOpen = vfs_open,
    .xDelete = vfs_delete,
    .xAccess = vfs_access,
    .xFullPathname = vfs_full_path,
    .xDlOpen = vfs_load,
    .xDlError = vfs_load_error,
    .xDlSym = vfs_symbol,
    .xDlClose = vfs_unload,
    .xRandomness = vfs_randomness,
    .xSleep = vfs_sleep,
    .xCurrentTime = vfs_time,
};

int vfs_register(void) { return sqlite3_vfs_register(&profile_vfs, false); }
