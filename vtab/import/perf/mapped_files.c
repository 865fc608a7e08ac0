#include "vtab/import/perf/mapped_files.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include "vtab/base/file.h"

#define MILLISECOND INT64_C(1000000)
#define CLOCK_TOLERANCE (60000 * MILLISECOND) /* for perf's clock to drift, and for perf to finish its file */
#define FILE_TIME_LAG (10 * MILLISECOND)

/* Relates a recording's times to those of files. perf's times count from the boot, and perf finishes its file just
 * after the last of them. So the file's modification time gives the time of the boot. */
typedef struct RecordingClock {
  int64_t first_ts;
  int64_t boot;     /* Unix nanoseconds, a little too late; NO_VALUE unless it is this machine's last boot */
  int64_t ended_at; /* Unix nanoseconds */
} RecordingClock;

typedef struct {
  MappedFiles *mapped;
  const SurveyedFile *file;
  Map active, exited; /* pids */
} Scan;

static int64_t now_on(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return nanoseconds_of(now);
}

/* perf creates its file before it records. A file that was created and written in much less time than the recording
 * lasted is therefore a later copy. */
static bool is_later_copy(const Input *input, int64_t duration) {
  struct statx status;
  if (statx(AT_FDCWD, input->path, 0, STATX_BTIME, &status) || !(status.stx_mask & STATX_BTIME)) return false;
  int64_t writing_time = nanoseconds_of(input->status.st_mtim) -
                         nanoseconds_of((struct timespec){status.stx_btime.tv_sec, status.stx_btime.tv_nsec});
  return writing_time >= 0 && writing_time < duration / 2;
}

/* The clock's `boot` is set only for a recording of this machine's current boot, since inodes and file times mean
 * nothing elsewhere. The host's name is not enough to show that, since clones of a machine share it. */
static RecordingClock clock_of(const Survey *survey, const SurveyedFile *file, const Host *host) {
  const Input *input = file->recording->input;
  int64_t last_ts = MAX(file->last_ts, 0), written_at = nanoseconds_of(input->status.st_mtim);
  for (uint32_t i = file->start.changes; i < file->end.changes; i++)
    last_ts = MAX(last_ts, survey->changes.items[i].change.time);
  RecordingClock clock = {MAX(MIN(file->first_ts, last_ts), 0), written_at - last_ts + FILE_TIME_LAG, written_at};
  int64_t own_boot = now_on(CLOCK_REALTIME) - now_on(CLOCK_MONOTONIC);
  struct utsname running;
  if (!host->name || uname(&running) || strcmp(host->name, running.nodename) != 0 || !release_is_running(host) ||
      clock.boot < own_boot - CLOCK_TOLERANCE || clock.boot > own_boot + CLOCK_TOLERANCE) {
    clock.boot = NO_VALUE;
  } else if (is_later_copy(input, last_ts - clock.first_ts)) {
    clock.ended_at = MIN(written_at, own_boot + last_ts);
  }
  return clock;
}

/* The Unix time by which the file had been mapped; INT64_MAX if that cannot be told. */
static int64_t mapped_by(const MappedFiles *mapped, const Recording *recording, const TaskChange *change) {
  const RecordingClock *clock = &mapped->clocks.items[map_get(&mapped->clock_by_recording, key_of_pointer(recording))];
  if (clock->boot == NO_VALUE || change->time < 0) return INT64_MAX;
  return clock->boot + (change_predates_recording(change) ? clock->first_ts : change->time);
}

static Key key_of_path(const Recording *recording, const char *path) { return (Key){(uintptr_t)path, recording->file}; }

static FileIdentity identity_of(const TaskChange *change) {
  return (FileIdentity){change->device, change->inode, change->generation};
}

static Key key_of_identity(uint32_t path, FileIdentity identity) {
  return key_join((Key){path}, key_of_bytes(&identity, sizeof identity));
}

static int note_processes(Scan *scan) {
  const Survey *survey = scan->mapped->survey;
  for (uint32_t i = scan->file->start.sampled; i < scan->file->end.sampled; i++)
    TRY(map_put(&scan->active, key_of_pid(survey->sampled.items[i].pid), 0));
  for (uint32_t i = scan->file->start.changes; i < scan->file->end.changes; i++) {
    const TaskChange *change = &survey->changes.items[i].change;
    if (change->kind == CHANGE_FORK && !change->synthesized)
      TRY(map_put(&scan->active, key_of_pid(change->parent_pid), 0));
    if (change->kind == CHANGE_EXIT && change->pid == change->tid)
      TRY(map_put(&scan->exited, key_of_pid(change->pid), 0));
  }
  return SQLITE_OK;
}

/* One file may show with several devices, and with or without its generation. */
static int find_file(MappedFiles *mapped, uint32_t path_id, FileIdentity identity, MappedFile **file) {
  MappedPath *path = &mapped->paths.items[path_id];
  Key exact = key_of_identity(path_id, identity), number = {inode_number(identity.inode), path_id};
  uint32_t id = map_get(&mapped->file_by_inode, exact);
  if (id == NO_ID) {
    id = map_get(&mapped->file_by_inode, number);
    if (id == NO_ID || !identities_agree(path->files.items[id].identity, identity)) {
      TRY(array_push(&path->files, (MappedFile){identity, .mapped_by = INT64_MAX, .is_idle = true}));
      TRY(map_put(&mapped->file_by_inode, number, id = path->files.count - 1));
    }
    if (identity.generation) path->files.items[id].identity = identity;
    TRY(map_put(&mapped->file_by_inode, exact, id));
  }
  *file = &path->files.items[id];
  return SQLITE_OK;
}

static int note_mapping(Scan *scan, const TaskChange *change) {
  MappedFiles *mapped = scan->mapped;
  const Recording *recording = scan->file->recording;
  uint32_t path;
  MappedFile *file;
  TRY(map_intern(&mapped->path_by_name, key_of_path(recording, change->name), &mapped->paths, &path,
                 (MappedPath){change->name}));
  TRY(find_file(mapped, path, identity_of(change), &file));
  if (change->size > file->text_size) {
    file->text_offset = change->pgoff;
    file->text_size = change->size;
  }
  file->mapped_by = MIN(file->mapped_by, mapped_by(mapped, recording, change));
  file->is_old |= change_predates_recording(change);
  if (change->time >= file->last_ts) {
    file->last_ts = change->time;
    file->is_in_use = map_get(&scan->exited, key_of_pid(change->pid)) == NO_ID;
  }
  file->is_idle &= change_predates_recording(change) && scan->active.count &&
                   map_get(&scan->active, key_of_pid(change->pid)) == NO_ID;
  return SQLITE_OK;
}

static int scan_recording(Scan *scan, const Host *host) {
  MappedFiles *mapped = scan->mapped;
  const Survey *survey = mapped->survey;
  const Recording *recording = scan->file->recording;
  uint32_t first_path = mapped->paths.count, id;
  TRY(map_intern(&mapped->clock_by_recording, key_of_pointer(recording), &mapped->clocks, &id,
                 clock_of(survey, scan->file, host)));
  TRY(note_processes(scan));
  for (uint32_t i = scan->file->start.changes; i < scan->file->end.changes; i++) {
    const TaskChange *change = &survey->changes.items[i].change;
    TRY(job_poll_at(survey->import->job, i));
    if (change->kind == CHANGE_MAP && change->mode == MODE_USER && change->inode && *change->name == '/' &&
        !change->is_data)
      TRY(note_mapping(scan, change));
  }
  for (uint32_t i = 0; i < recording->build_ids.count; i++) {
    const FileBuildId *listed = &recording->build_ids.items[i];
    id = map_get(&mapped->path_by_name, key_of_path(recording, listed->path));
    if (id != NO_ID && listed->build_id) TRY(array_push(&mapped->paths.items[id].build_ids, listed->build_id));
  }
  for (id = first_path; id < mapped->paths.count; id++) {
    TRY(job_poll(survey->import->job));
    TRY(path_identify_files(survey->sources, host, array_last(&mapped->clocks)->ended_at, &mapped->paths.items[id]));
  }
  return SQLITE_OK;
}

int mapped_files_survey(MappedFiles *mapped, const Survey *survey, const SurveyedFile *files, uint32_t count,
                        const Host *host) {
  mapped->survey = survey;
  for (uint32_t i = 0; i < count; i++) {
    Scan scan = {mapped, &files[i]};
    int rc = scan_recording(&scan, host);
    map_free(&scan.active);
    map_free(&scan.exited);
    TRY(rc);
  }
  return SQLITE_OK;
}

/* Gives the binary what path_identify_files found out about the file that this change mapped. */
static void apply_verdict(const MappedFiles *mapped, const Recording *recording, const TaskChange *change,
                          Binary *binary) {
  uint32_t path = map_get(&mapped->path_by_name, key_of_path(recording, change->name));
  uint32_t id = path == NO_ID ? NO_ID : map_get(&mapped->file_by_inode, key_of_identity(path, identity_of(change)));
  if (id == NO_ID) return;
  const MappedFile *file = &mapped->paths.items[path].files.items[id];
  const FileVerdict *verdict =
      mapped_by(mapped, recording, change) < file->rewritten_at ? &file->earlier : &file->verdict;
  if (!verdict->is_given) return;
  binary->build_id = verdict->build_id;
  binary->found_path = verdict->found_path;
  binary->doubt = verdict->doubt;
}

int mapped_files_resolve(MappedFiles *mapped, const Recording *recording, const TaskChange *change, MappedPart whole) {
  bool is_searched_for = whole.binary.kind == BINARY_FILE && !whole.binary.list;
  if (is_searched_for) apply_verdict(mapped, recording, change, &whole.binary);
  mapped->parts.count = 0;
  if (!is_searched_for || change->is_data) return array_push(&mapped->parts, whole);
  return archives_split(&mapped->archives, mapped->survey->sources, whole, &mapped->parts);
}

void mapped_files_free(MappedFiles *mapped) {
  for (uint32_t i = 0; i < mapped->paths.count; i++) {
    array_free(&mapped->paths.items[i].files);
    array_free(&mapped->paths.items[i].build_ids);
  }
  array_free(&mapped->paths);
  array_free(&mapped->parts);
  array_free(&mapped->clocks);
  archives_free(&mapped->archives);
  map_free(&mapped->path_by_name);
  map_free(&mapped->file_by_inode);
  map_free(&mapped->clock_by_recording);
}
