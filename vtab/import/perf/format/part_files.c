#include "vtab/import/perf/format/part_files.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>

#include "vtab/base/file.h"
#include "vtab/base/shortage.h"

enum { MOST_DIGITS = 9 };

int part_file_open(const Recording *recording, uint32_t part, int *fd, Job *job) {
  const Input *input = recording->input;
  char *path =
      sqlite3_mprintf("%s%s.%u", input->path, input->is_directory ? "/data" : "", recording->parts.items[part].number);
  *fd = path ? file_open_regular(path) : -1;
  int rc = !path                         ? SQLITE_NOMEM
           : *fd >= 0 || errno == ENOENT ? SQLITE_OK
           : errno_is_shortage(errno)
               ? shortage_fail(job, path, errno)
               : job_fail(job, "cannot open '%s': %s; every file of the directory must be readable", path,
                          errno_text(errno));
  sqlite3_free(path);
  return rc;
}

/* NO_ID unless the name is `stem`, a dot and a number as perf writes it. */
static uint32_t number_in_name(const char *name, const char *stem) {
  if (!text_starts_with(name, stem) || name[strlen(stem)] != '.') return NO_ID;
  const char *digits = name + strlen(stem) + 1;
  size_t size = strspn(digits, "0123456789");
  if (!size || size > MOST_DIGITS || digits[size] || (*digits == '0' && size > 1)) return NO_ID;
  return (uint32_t)strtoul(digits, NULL, 10);
}

static int add_parts_in(Recording *recording, const char *folder, const char *stem, Job *job) {
  DIR *listing = opendir(folder);
  if (!listing && errno_is_shortage(errno)) return shortage_fail(job, folder, errno);
  if (!listing) {
    return job_fail(job, "cannot list '%s': %s; the directory of a recording must be readable", folder,
                    errno_text(errno));
  }
  int rc = SQLITE_OK;
  for (const struct dirent *entry; !rc && (entry = readdir(listing));) {
    uint32_t number = number_in_name(entry->d_name, stem);
    if (number != NO_ID) rc = array_push(&recording->parts, (Part){.number = number});
  }
  closedir(listing);
  return rc;
}

/* The user may name the directory, or the file "data" in it. */
static int list_parts(Recording *recording, Job *job) {
  const char *path = recording->input->path, *base = path_base_name(path);
  if (recording->input->is_directory) return add_parts_in(recording, path, "data", job);
  char *folder = sqlite3_mprintf("%.*s", (int)(base - path), path);
  int rc = folder ? add_parts_in(recording, folder, base, job) : SQLITE_NOMEM;
  sqlite3_free(folder);
  return rc;
}

static int compare_numbers(const void *a, const void *b) {
  return COMPARE(((const Part *)a)->number, ((const Part *)b)->number);
}

static int measure_part(Recording *recording, uint32_t part, Job *job) {
  int fd;
  struct stat status;
  TRY(part_file_open(recording, part, &fd, job));
  bool exists = fd >= 0 && fstat(fd, &status) == 0;
  file_close(&fd);
  if (!exists) {
    return job_fail(job, "cannot open the file data.%u of '%s'; if it is a link, restore what it points to",
                    recording->parts.items[part].number, recording->input->path);
  }
  recording->parts.items[part].end = (uint64_t)status.st_size;
  return SQLITE_OK;
}

/* Many of the files are empty, and some ways of copying leave those out. So a gap is no reason to refuse the rest. */
static int note_gap(Recording *recording, uint32_t number) {
  if (recording->damage.fault) return SQLITE_OK;
  recording->damage.remedy = "copy the whole directory; if the missing files were empty, nothing was lost";
  return strings_format(recording->strings, &recording->damage.fault, "lacks its part data.%u", number);
}

int part_files_find(Recording *recording, Job *job) {
  TRY(list_parts(recording, job));
  qsort(recording->parts.items + 1, recording->parts.count - 1, sizeof(Part), compare_numbers);
  for (uint32_t part = 1; part < recording->parts.count; part++) {
    TRY(measure_part(recording, part, job));
    if (recording->parts.items[part].number != part - 1) TRY(note_gap(recording, part - 1));
  }
  if (recording->parts.count > 1 || !recording->has_part_files) return SQLITE_OK;
  return recording_damaged(recording, job, 0, "lacks the files data.0, data.1, ... that perf record --threads wrote");
}
