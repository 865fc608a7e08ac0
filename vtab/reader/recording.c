#include "vtab/reader/recording.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "vtab/base/file.h"
#include "vtab/reader/cgroup_option.h"
#include "vtab/reader/file_header.h"
#include "vtab/reader/pipe_header.h"

int recording_damaged(Recording *recording, Job *job, uint64_t dropped_bytes, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *fault = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  if (!fault) return SQLITE_NOMEM;
  int rc = SQLITE_OK;
  if (!recording->salvage) {
    rc = job_fail(job, "'%s' %s; copy or record it again, or attach it with salvage=1 to read what is whole",
                  recording->input->path, fault);
  } else if (!recording->damage) {
    rc = strings_intern(recording->strings, fault, strlen(fault), &recording->damage);
  }
  recording->dropped_bytes += dropped_bytes;
  sqlite3_free(fault);
  return rc;
}

int recording_read(const Recording *recording, int fd, void *into, size_t size, uint64_t offset, Job *job) {
  ssize_t got = file_read_at(fd, into, size, offset);
  if (got == (ssize_t)size) return SQLITE_OK;
  return job_fail(job, "reading '%s' at byte %" PRIu64 ": %s; attach it again once it is complete and readable",
                  recording->input->path, offset, got < 0 ? errno_text(errno) : "the file shrank while it was read");
}

int recording_add_event(Recording *recording, Bytes attr, Bytes ids, Job *job) {
  if (recording->events.count == MAX_EVENTS) {
    return job_fail(job, "'%s' has more than %d events, which is the limit; record fewer at a time",
                    recording->input->path, MAX_EVENTS);
  }
  while (ids.left >= 8) TRY(map_put(&recording->event_by_id, (Key){bytes_u64(&ids), 0}, recording->events.count));
  return array_push(&recording->events, (RecordedEvent){.attr = attr_parse(attr), .group = NO_ID});
}

/* Opens data.N, and says whether it exists. */
static int open_part_file(Recording *recording, uint32_t number, bool *exists, Job *job) {
  const Input *input = recording->input;
  char *path = sqlite3_mprintf("%s%s.%u", input->path, input->is_directory ? "/data" : "", number);
  if (!path) return SQLITE_NOMEM;
  struct stat status;
  Part part = {.fd = file_open_regular(path)};
  int rc = SQLITE_OK;
  *exists = part.fd >= 0 && fstat(part.fd, &status) == 0;
  if (*exists) {
    part.end = (uint64_t)status.st_size;
    rc = array_push(&recording->parts, part);
  } else if (errno != ENOENT) {
    rc = job_fail(job, "cannot open '%s': %s; every file of the directory must be readable", path, errno_text(errno));
  }
  if (rc) file_close(&part.fd);
  sqlite3_free(path);
  return rc;
}

static int open_part_files(Recording *recording, Job *job) {
  bool exists = true;
  for (uint32_t number = 0; exists; number++) TRY(open_part_file(recording, number, &exists, job));
  if (recording->parts.count > 1 || !recording->has_part_files) return SQLITE_OK;
  return recording_damaged(recording, job, 0, "lacks the files data.0, data.1, ... that perf record --threads wrote");
}

int recording_open(Recording *recording, Job *job) {
  TRY(file_header_read(recording, job));
  if (recording->is_pipe) TRY(pipe_header_read(recording, job));
  if (!recording->events.count) {
    return job_fail(job,
                    "'%s' is truncated before it describes any event, so even salvage=1 finds nothing; "
                    "record it again",
                    recording->input->path);
  }
  TRY(cgroup_option_apply(recording));
  /* An unfinished directory has no features to say what it is. */
  return recording->has_part_files || recording->input->is_directory ? open_part_files(recording, job) : SQLITE_OK;
}

void recording_close_parts(Recording *recording) {
  for (uint32_t i = 1; i < recording->parts.count; i++) file_close(&recording->parts.items[i].fd);
  array_free(&recording->parts);
}

void recording_free(Recording *recording) {
  recording_close_parts(recording);
  array_free(&recording->events);
  array_free(&recording->build_ids);
  array_free(&recording->arguments);
  map_free(&recording->event_by_id);
  trace_formats_free(&recording->trace_formats);
  embedded_free(&recording->embedded);
  map_free(&recording->build_id_by_path);
}
