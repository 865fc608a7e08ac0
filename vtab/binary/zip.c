#include "vtab/binary/zip.h"

#include <errno.h>
#include <sys/stat.h>

#include "vtab/base/bytes.h"
#include "vtab/base/file.h"
#include "vtab/base/shortage.h"

enum {
  END_SIZE = 22,
  LOCATOR_SIZE = 20,
  END64_SIZE = 56,
  LOCAL_HEADER_SIZE = 30,
  LONGEST_TAIL = LOCATOR_SIZE + END_SIZE + UINT16_MAX,
  LARGEST_DIRECTORY = 256 << 20,
  LARGEST_LIBRARY = INT32_MAX - 4096,
  ZIP64_FIELD = 1,
  IS_ENCRYPTED = 1,
};

typedef struct {
  int fd;
  uint64_t file_size;
  uint64_t prefix_size; /* of a script or the like that was put before the archive */
  uint8_t *bytes;       /* owned */
  Bytes entries;        /* those not read yet */
} Directory;

typedef struct {
  Bytes name;
  uint64_t header_offset, size;
  bool is_stored;
} Entry;

static Bytes bytes_of(const uint8_t *bytes, size_t size) {
  return (Bytes){bytes, size, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__};
}

static bool read_whole(int fd, void *into, size_t size, uint64_t offset) {
  return offset <= INT64_MAX - size && file_read_at(fd, into, size, offset) == (ssize_t)size;
}

static bool take_signature(Bytes *in, const char *signature) {
  return in->left >= 4 && !memcmp(in->at, signature, 4) && bytes_skip(in, 4);
}

/* Finds the central directory from the record at the end of the archive, which only a comment may follow. */
static bool locate(Directory *directory, Bytes tail, uint64_t *offset, uint64_t *size) {
  for (size_t left = END_SIZE; left <= tail.left; left++) {
    Bytes in = bytes_of(tail.at + tail.left - left, left);
    if (!take_signature(&in, "PK\5\6")) continue;
    uint64_t end = directory->file_size - left;
    bytes_skip(&in, 8); /* disks and counts */
    *size = bytes_u32(&in);
    *offset = bytes_u32(&in);
    if (bytes_u16(&in) != in.left) continue;
    uint8_t record[END64_SIZE] = {0};
    in = bytes_of(record, sizeof record);
    if (tail.left - left >= LOCATOR_SIZE && !memcmp(tail.at + tail.left - left - LOCATOR_SIZE, "PK\6\7", 4)) {
      end -= LOCATOR_SIZE + END64_SIZE;
      if (!read_whole(directory->fd, record, sizeof record, end) || !take_signature(&in, "PK\6\6")) return false;
      bytes_skip(&in, 36); /* size, versions, disks and counts */
      *size = bytes_u64(&in);
      *offset = bytes_u64(&in);
    }
    if (*size > MIN(end, LARGEST_DIRECTORY) || *offset > end - *size) return false;
    directory->prefix_size = end - *size - *offset;
    *offset += directory->prefix_size;
    return true;
  }
  return false;
}

/* Leaves `entries` failed if the file is no archive. */
static int directory_read(Directory *directory, int fd) {
  struct stat status;
  *directory = (Directory){fd, fstat(fd, &status) ? 0 : (uint64_t)status.st_size, .entries.failed = true};
  size_t tail_size = MIN(directory->file_size, LONGEST_TAIL);
  uint8_t *tail = items_new(tail_size, 1);
  if (!tail) return SQLITE_NOMEM;
  uint64_t offset, size;
  bool is_archive = read_whole(fd, tail, tail_size, directory->file_size - tail_size) &&
                    locate(directory, bytes_of(tail, tail_size), &offset, &size);
  sqlite3_free(tail);
  if (!is_archive) return SQLITE_OK;
  if (!(directory->bytes = items_new(size, 1))) return SQLITE_NOMEM;
  if (read_whole(fd, directory->bytes, size, offset)) directory->entries = bytes_of(directory->bytes, size);
  return SQLITE_OK;
}

static bool directory_next(Directory *directory, Entry *entry) {
  Bytes *in = &directory->entries;
  if (!take_signature(in, "PK\1\2")) return false;
  bytes_skip(in, 4); /* versions */
  uint16_t flags = bytes_u16(in);
  uint16_t method = bytes_u16(in);
  bytes_skip(in, 8); /* time and checksum */
  uint64_t packed_size = bytes_u32(in);
  entry->size = bytes_u32(in);
  uint16_t name_size = bytes_u16(in);
  uint16_t extra_size = bytes_u16(in);
  uint16_t comment_size = bytes_u16(in);
  bytes_skip(in, 8); /* disk and attributes */
  entry->header_offset = bytes_u32(in);
  entry->name = bytes_take(in, name_size, 1);
  for (Bytes extra = bytes_take(in, extra_size, 1); extra.left;) {
    uint16_t kind = bytes_u16(&extra);
    Bytes field = bytes_take(&extra, bytes_u16(&extra), 1);
    if (kind != ZIP64_FIELD) continue;
    if (entry->size == UINT32_MAX) entry->size = bytes_u64(&field);
    if (packed_size == UINT32_MAX) packed_size = bytes_u64(&field);
    if (entry->header_offset == UINT32_MAX) entry->header_offset = bytes_u64(&field);
  }
  entry->header_offset += directory->prefix_size;
  entry->is_stored = !method && !(flags & IS_ENCRYPTED) && packed_size == entry->size;
  return bytes_skip(in, comment_size) && !in->failed;
}

static bool is_elf_at(int fd, uint64_t offset) {
  char magic[SELFMAG];
  return read_whole(fd, magic, sizeof magic, offset) && !memcmp(magic, ELFMAG, SELFMAG);
}

/* The padding that aligns a library is in its own header, and not in the directory. */
static bool find_library(const Directory *directory, const Entry *entry, uint64_t *offset) {
  uint8_t header[LOCAL_HEADER_SIZE] = {0};
  Bytes in = bytes_of(header, sizeof header);
  if (!entry->is_stored || entry->size < EI_NIDENT || entry->size > LARGEST_LIBRARY ||
      !read_whole(directory->fd, header, sizeof header, entry->header_offset) || !take_signature(&in, "PK\3\4"))
    return false;
  bytes_skip(&in, 22);
  *offset = entry->header_offset + sizeof header + bytes_u16(&in);
  *offset += bytes_u16(&in);
  return *offset + entry->size <= directory->file_size && is_elf_at(directory->fd, *offset);
}

static int compare_offsets(const void *a, const void *b) {
  return COMPARE(((const ZipLibrary *)a)->offset, ((const ZipLibrary *)b)->offset);
}

static int list_libraries(Directory *directory, Strings *strings, ZipLibraries *libraries, const Job *job) {
  for (Entry entry; directory_next(directory, &entry);) {
    ZipLibrary library = {.size = entry.size};
    TRY(job_poll(job));
    if (!find_library(directory, &entry, &library.offset)) continue;
    TRY(strings_intern_path(strings, (const char *)entry.name.at, entry.name.left, &library.name));
    TRY(array_push(libraries, library));
  }
  array_sort(libraries, compare_offsets);
  return SQLITE_OK;
}

int zip_list_libraries(int fd, Strings *strings, ZipLibraries *libraries, const Job *job) {
  if (is_elf_at(fd, 0)) return SQLITE_OK;
  Directory directory;
  int rc = directory_read(&directory, fd);
  if (!rc) rc = list_libraries(&directory, strings, libraries, job);
  sqlite3_free(directory.bytes);
  return rc;
}

/* If two entries have the name, neither is used. */
static int read_library(Directory *directory, const char *name, ElfFile *file, Problem *problem, const Job *job) {
  Entry wanted = {0};
  uint64_t count = 0, step = 0, offset;
  for (Entry entry; directory_next(directory, &entry);) {
    TRY(job_poll_at(job, step++));
    if (entry.name.left != strlen(name) || memcmp(entry.name.at, name, entry.name.left) != 0) continue;
    wanted = entry;
    count++;
  }
  *problem = count || directory->entries.failed ? PROBLEM_DAMAGED : PROBLEM_MISSING;
  if (count != 1 || !find_library(directory, &wanted, &offset)) return SQLITE_OK;
  void *image = items_new(wanted.size, 1);
  if (!image) return SQLITE_NOMEM;
  if (read_whole(directory->fd, image, wanted.size, offset)) {
    elf_file_adopt(file, image, wanted.size);
  } else {
    sqlite3_free(image);
  }
  return SQLITE_OK;
}

char *zip_archive_path(const char *path) {
  const char *mark = strstr(path, MEMBER_MARK);
  return sqlite3_mprintf("%.*s", (int)(mark ? (size_t)(mark - path) : strlen(path)), path);
}

int zip_open_library(ElfFile *file, const char *path, Problem *problem, const Job *job) {
  *file = (ElfFile){0};
  char *archive = zip_archive_path(path);
  if (!archive) return SQLITE_NOMEM;
  const char *name = path + strlen(archive) + strlen(MEMBER_MARK);
  int fd = file_open_optional(archive, job);
  *problem = fd < 0 && errno == EACCES ? PROBLEM_UNREADABLE : PROBLEM_MISSING;
  sqlite3_free(archive);
  if (fd < 0) return SQLITE_OK;
  Directory directory;
  int rc = directory_read(&directory, fd);
  if (!rc) rc = read_library(&directory, name, file, problem, job);
  sqlite3_free(directory.bytes);
  if (file->elf) {
    file->fd = fd;
  } else {
    file_close(&fd);
  }
  return rc;
}
