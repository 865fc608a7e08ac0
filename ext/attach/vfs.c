#include "ext/attach/vfs.h"

#include <limits.h>

#include "ext/attach/schema_image.h"
#include "vtab/base/file.h"

/* Room for the default VFS's own file, since temporary files are passed on to it. */
enum { FILE_STRUCT_SIZE = 1024 };

typedef struct {
  sqlite3_file base;
  Profile *profile;
  uint8_t *image;
  sqlite3_int64 size;
} ProfileFile;

// NOLINTBEGIN(misc-unused-parameters)
#pragma GCC diagnostic ignored "-Wunused-parameter" /* SQLite fixes these signatures */

static int image_close(sqlite3_file *base) {
  ProfileFile *file = (ProfileFile *)base;
  profile_release(file->profile);
  sqlite3_free(file->image);
  return SQLITE_OK;
}

static int image_read(sqlite3_file *base, void *into, int size, sqlite3_int64 offset) {
  const ProfileFile *file = (ProfileFile *)base;
  sqlite3_int64 available = offset < file->size ? MIN(file->size - offset, size) : 0;
  memset(into, 0, (size_t)size);
  if (available) memcpy(into, file->image + offset, (size_t)available);
  return available == size ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
}

static int image_size(sqlite3_file *base, sqlite3_int64 *size) {
  *size = ((ProfileFile *)base)->size;
  return SQLITE_OK;
}

static int image_write(sqlite3_file *base, const void *bytes, int size, sqlite3_int64 offset) {
  return SQLITE_READONLY;
}
static int image_truncate(sqlite3_file *base, sqlite3_int64 size) { return SQLITE_READONLY; }
static int image_do_nothing(sqlite3_file *base, int how) { return SQLITE_OK; }
static int image_control(sqlite3_file *base, int operation, void *argument) { return SQLITE_NOTFOUND; }
static int image_sector_size(sqlite3_file *base) { return 0; }
static int image_characteristics(sqlite3_file *base) { return SQLITE_IOCAP_IMMUTABLE; }

static int image_check_lock(sqlite3_file *base, int *is_reserved) {
  *is_reserved = false;
  return SQLITE_OK;
}

static const sqlite3_io_methods image_methods = {
    .iVersion = 1,
    .xClose = image_close,
    .xRead = image_read,
    .xWrite = image_write,
    .xTruncate = image_truncate,
    .xSync = image_do_nothing,
    .xFileSize = image_size,
    .xLock = image_do_nothing,
    .xUnlock = image_do_nothing,
    .xCheckReservedLock = image_check_lock,
    .xFileControl = image_control,
    .xSectorSize = image_sector_size,
    .xDeviceCharacteristics = image_characteristics,
};

/* xOpen cannot give a message, so a bad option is kept for the first query to report. */
static int set_options(Profile *profile, const char *name) {
  static const char *const sqlite_parameters[] = {"vfs",    "mode", "cache",  "immutable",
                                                  "nolock", "psow", "modeof", NULL};
  Job job = {0};
  int rc = SQLITE_OK;
  const char *key;
  for (int i = 0; !rc && (key = sqlite3_uri_key(name, i)); i++) {
    if (!text_is_one_of(key, sqlite_parameters))
      rc = options_set(&profile->options, key, sqlite3_uri_parameter(name, key), &job);
  }
  profile->refusal = job.message;
  return profile->refusal ? SQLITE_OK : rc;
}

static sqlite3_vfs *system_vfs(void) { return sqlite3_vfs_find("unix"); }

static int vfs_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *base, int flags, int *out_flags) {
  base->pMethods = NULL;
  /* When a profile is the main database, the connection's temporary files come here too. */
  if (!name || !(flags & SQLITE_OPEN_MAIN_DB)) {
    sqlite3_vfs *system = system_vfs();
    return system && system->szOsFile <= FILE_STRUCT_SIZE ? system->xOpen(system, name, base, flags, out_flags)
                                                          : SQLITE_CANTOPEN;
  }
  ProfileFile *file = (ProfileFile *)base;
  *file = (ProfileFile){{&image_methods}, .profile = profile_new(name)}; /* SQLite closes it even after a failure */
  if (!file->profile) return SQLITE_NOMEM;
  if (out_flags) *out_flags = SQLITE_OPEN_READONLY;
  TRY(set_options(file->profile, name));
  return schema_image_build("UTF-8", &file->image, &file->size);
}

static int vfs_delete(sqlite3_vfs *vfs, const char *name, int sync) { return SQLITE_IOERR_DELETE; }

static int vfs_access(sqlite3_vfs *vfs, const char *name, int flags, int *exists) {
  *exists = false; /* only journals are asked about */
  return SQLITE_OK;
}

static int vfs_full_path(sqlite3_vfs *vfs, const char *name, int size, char *out) {
  char *path = path_absolute(name);
  int rc = !path ? SQLITE_NOMEM : strlen(path) >= (size_t)size ? SQLITE_CANTOPEN : SQLITE_OK;
  if (!rc) sqlite3_snprintf(size, out, "%s", path);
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

Profile *vfs_profile(sqlite3 *db, const char *schema) {
  sqlite3_file *file = NULL;
  if (sqlite3_file_control(db, schema, SQLITE_FCNTL_FILE_POINTER, &file) || !file) return NULL;
  return file->pMethods == &image_methods ? ((ProfileFile *)file)->profile : NULL;
}
