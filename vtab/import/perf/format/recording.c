#include "vtab/import/perf/format/recording.h"

#include <errno.h>
#include <stdarg.h>

#include "vtab/base/file.h"
#include "vtab/import/perf/format/command_line.h"
#include "vtab/import/perf/format/file_header.h"
#include "vtab/import/perf/format/part_files.h"
#include "vtab/import/perf/format/pipe_header.h"

void recording_note_damage(Recording *recording, const char *fault, uint64_t dropped_bytes) {
  if (!recording->damage.fault) recording->damage = (Damage){fault, "record again and end perf with Ctrl-C"};
  recording->damage.dropped_bytes += dropped_bytes;
}

int recording_damaged(Recording *recording, Job *job, uint64_t dropped_bytes, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *fault = sqlite3_vmprintf(format, arguments);
  va_end(arguments);
  if (!fault) return SQLITE_NOMEM;
  const char *kept = NULL;
  int rc = SQLITE_OK;
  if (!recording->salvage) {
    rc = job_fail(job, "'%s' %s; copy or record it again, or attach it with salvage=1 to read what is whole",
                  recording->input->path, fault);
  } else if (!recording->damage.fault) {
    rc = strings_intern(recording->strings, fault, strlen(fault), &kept);
  }
  if (!rc) recording_note_damage(recording, kept, dropped_bytes);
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
  recording->events_key =
      key_join(recording->events_key, key_join(key_of_bytes(attr.at, attr.left), key_of_bytes(ids.at, ids.left)));
  while (ids.left >= 8) TRY(map_put(&recording->event_by_id, (Key){bytes_u64(&ids), 0}, recording->events.count));
  return array_push(&recording->events, (RecordedEvent){.attr = attr_parse(attr), .group = NO_ID});
}

int recording_add_build_id(Recording *recording, FileBuildId file) {
  TRY(array_push(&recording->build_ids, file));
  return map_put(&recording->build_id_by_path, key_of_pointer(file.path), recording->build_ids.count - 1);
}

static bool takes_no_samples(const Recording *recording) {
  for (uint32_t i = 0; i < recording->events.count; i++) {
    if (recording->events.items[i].attr.sample_period) return false;
  }
  return recording->events.count > 0;
}

int recording_open(Recording *recording, Job *job) {
  TRY(file_header_read(recording, job));
  if (recording->is_pipe || takes_no_samples(recording)) TRY(pipe_header_read(recording, job));
  if (!recording->events.count) {
    return job_fail(job,
                    "'%s' is truncated before it describes any event, so even salvage=1 finds nothing; "
                    "record it again",
                    recording->input->path);
  }
  TRY(command_line_apply(recording));
  /* An unfinished directory has no features to say what it is. */
  if (recording->has_part_files || recording->input->is_directory) TRY(part_files_find(recording, job));
  for (uint32_t i = 0; i < recording->parts.count; i++)
    recording->parts.items[i].whole_end = recording->parts.items[i].end;
  recording->header_damage = recording->damage;
  return SQLITE_OK;
}

void recording_rewind(Recording *recording) {
  recording->damage = recording->header_damage;
  map_free(&recording->event_by_late_id);
  for (uint32_t i = 0; i < recording->parts.count; i++)
    recording->parts.items[i].end = recording->parts.items[i].whole_end;
  for (uint32_t i = 0; i < recording->embedded.files.count; i++) recording->embedded.files.items[i].kept = NULL;
}

void recording_copy_features(Recording *recording) {
  const Recording *sibling = recording->sibling;
  for (uint32_t i = 0; i < MIN(recording->events.count, sibling->events.count); i++) {
    const RecordedEvent *known = &sibling->events.items[i];
    RecordedEvent *event = &recording->events.items[i];
    *event = (RecordedEvent){event->attr,   known->name,         known->group, known->is_leader,
                             known->cgroup, .unit = event->unit, event->scale};
  }
}

bool recording_rotates(const Recording *recording) {
  recording = recording_described_by(recording);
  for (uint32_t i = 0; i < recording->arguments.count; i++) {
    if (text_starts_with(recording->arguments.items[i], "--switch-o")) return true;
  }
  return false;
}

void recording_free(Recording *recording) {
  array_free(&recording->parts);
  array_free(&recording->events);
  array_free(&recording->build_ids);
  array_free(&recording->arguments);
  array_free(&recording->sockets);
  map_free(&recording->event_by_id);
  map_free(&recording->event_by_late_id);
  trace_formats_free(&recording->trace_formats);
  embedded_free(&recording->embedded);
  stack_table_free(&recording->stack_table);
  map_free(&recording->build_id_by_path);
}
