#include "vtab/import/perf/format/records.h"

#include <zstd.h>
#include <zstd_errors.h>

#include "vtab/base/file.h"
#include "vtab/base/pool.h"
#include "vtab/import/perf/format/part_files.h"

/* A batch is small enough to stay in the CPU's cache between the kernel's copy and our reading. Compressed data is read
 * in smaller steps, since a little of it fills a batch, and the rest is read again. */
enum { BATCH_SIZE = 512 << 10, SMALL_READ_SIZE = 128 << 10, LEAST_ROOM = 2 * MAX_RECORD_SIZE };

/* The limits on what compressed data may unpack to: a free allowance, and a further amount for each byte of the file.
 * Copied stacks that hardly change shrink a few thousand times. Records cannot shrink as far, since each has its own
 * time. */
enum { FREE_BYTES = 256 << 20, BYTES_PER_BYTE = 4096, FREE_RECORDS = 1 << 20, RECORDS_PER_BYTE = 4 };

/* The filling of one batch. */
typedef struct {
  RecordReader *reader;
  Recording *recording;
  Part *part;
  RecordBatch *batch;
  Job *job;
} Pass;

/* Bytes on their way to becoming records; those from `next` to `size` are still to be cut. */
typedef struct {
  const uint8_t *bytes;
  size_t next, size;
} Window;

static size_t window_left(const Window *window) { return window->size - window->next; }

typedef enum { CUT_RECORD, CUT_NEEDS_MORE, CUT_BAD_SIZE } Cut;

static inline Cut window_cut(Window *window, bool swap, Record *record) {
  if (window_left(window) < RECORD_HEADER_SIZE) return CUT_NEEDS_MORE;
  const uint8_t *header = window->bytes + window->next;
  /* Each header gives the position of the next, so the CPU cannot prefetch by itself. */
  for (size_t ahead = 1024; ahead < 1024 + 256 && window_left(window) > 2048; ahead += 64)
    __builtin_prefetch(header + ahead);
  size_t size = load_u16(header + 6, swap);
  if (size < RECORD_HEADER_SIZE) return CUT_BAD_SIZE;
  if (size > window_left(window)) return CUT_NEEDS_MORE;
  record->type = load_u32(header, swap);
  record->misc = load_u16(header + 4, swap);
  record->body = (Bytes){header + RECORD_HEADER_SIZE, size - RECORD_HEADER_SIZE, swap, false};
  window->next += size;
  return CUT_RECORD;
}

/* Gives up on the part from `offset` on. */
static int stop_at(Pass *pass, uint64_t offset, const char *state, const char *fault) {
  uint64_t dropped = pass->part->end - offset;
  TRY(recording_damaged(pass->recording, pass->job, dropped, "is %s: the record at byte %" PRIu64 " %s", state, offset,
                        fault));
  pass->part->end = offset;
  return SQLITE_OK;
}

static int stop_as_truncated(Pass *pass, uint64_t offset) { return stop_at(pass, offset, "truncated", "is cut short"); }

static int stop_as_undersized(Pass *pass, uint64_t offset) {
  return stop_at(pass, offset, "damaged", "is smaller than its own header");
}

/* Takes the whole records among the unpacked bytes; the rest waits for more. */
static int cut_unpacked(Pass *pass, Window window, uint64_t offset) {
  RecordReader *reader = pass->reader;
  Recording *recording = pass->recording;
  Record record = {.offset = offset};
  Cut cut;
  while ((cut = window_cut(&window, recording->swap, &record)) == CUT_RECORD) {
    TRY(record_find_event(recording, &record));
    if (recording->continues_frame && garbling_shows(&reader->unpacking.garbling, recording, &record)) break;
    reader->unpacked_records++;
    TRY(array_push(&pass->batch->records, record));
  }
  reader->unpacking.is_broken |= cut != CUT_NEEDS_MORE;
  reader->unpacked_bytes += window.next;
  pass->batch->unpacked_size += window.next;
  if (reader->unpacked_bytes > FREE_BYTES + BYTES_PER_BYTE * reader->size ||
      reader->unpacked_records > FREE_RECORDS + RECORDS_PER_BYTE * reader->size) {
    return job_fail(pass->job,
                    "'%s' unpacks to more than %d bytes or %d records for each of its bytes, which is the limit; if "
                    "perf wrote it, unpack it with perf inject",
                    recording->input->path, BYTES_PER_BYTE, RECORDS_PER_BYTE);
  }
  reader->unfinished.count = 0;
  return buffer_append(&reader->unfinished, window.bytes + window.next, window_left(&window));
}

static int stop_as_continued(Pass *pass, uint64_t offset) {
  Recording *recording = pass->recording;
  const char *fault =
      "continues the compressed data of an earlier file of perf record -z --switch-output, or is damaged";
  const char *remedy = "give all of the run's files from its first on, and each whole, with merge=1";
  if (!recording->salvage) return job_fail(pass->job, "'%s' %s; %s", recording->input->path, fault, remedy);
  recording->damage = (Damage){fault, remedy, recording->damage.dropped_bytes + pass->part->end - offset};
  recording->is_cut_off = true;
  pass->part->end = offset;
  return SQLITE_OK;
}

/* Takes a part's first compressed record. Gives true if it starts a zstd frame, or continues one that is undamaged. */
static bool join_frame(Pass *pass, Bytes payload) {
  RecordReader *reader = pass->reader;
  Recording *recording = pass->recording;
  recording->continues_frame = payload.left >= 4 && memcmp(payload.at, "\x28\xb5\x2f\xfd", 4) != 0;
  if (recording->continues_frame) {
    if (reader->packer && reader->packer != recording && !reader->packer->damage.fault && !recording->is_cut_off)
      return true;
    reader->unfinished.count = 0;
    reader->packer = NULL;
    return false;
  }
  records_end(reader);
  ZSTD_DCtx_reset(reader->zstd, ZSTD_reset_session_only);
  return true;
}

/* Unpacks into the rest of the batch, and says whether the payload may have more. */
static int unpack_more(Pass *pass, Bytes payload, uint64_t offset, bool *has_more) {
  RecordReader *reader = pass->reader;
  RecordBatch *batch = pass->batch;
  ZSTD_inBuffer in = {payload.at, payload.left, reader->unpacking.bytes_taken};
  ZSTD_outBuffer out = {batch->unpacked + batch->unpacked_size, BATCH_SIZE - batch->unpacked_size,
                        reader->unfinished.count};
  if (out.pos) memcpy(out.dst, reader->unfinished.items, out.pos);
  size_t status = ZSTD_decompressStream(reader->zstd, &out, &in);
  if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) return SQLITE_NOMEM;
  reader->unpacking.is_broken = ZSTD_isError(status);
  reader->unpacking.bytes_taken = in.pos;
  *has_more = in.pos < in.size || out.pos == out.size;
  return cut_unpacked(pass, (Window){out.dst, 0, out.pos}, offset);
}

/* Ends the part after this record rather than before it, since the next pass must again see the records that it
 * yielded. */
static int stop_as_broken(Pass *pass, const Record *record) {
  if (pass->recording->continues_frame) return stop_as_continued(pass, record->offset);
  return stop_at(pass, record->offset + RECORD_HEADER_SIZE + record->body.left, "damaged",
                 "follows compressed data that does not unpack to records");
}

/* Leaves `unpacking.is_begun` set if the next batch must go on with this record. */
static int unpack(Pass *pass, const Record *record) {
  RecordReader *reader = pass->reader;
  RecordBatch *batch = pass->batch;
  if (!batch->unpacked) batch->unpacked = sqlite3_malloc(BATCH_SIZE);
  if (!reader->zstd) reader->zstd = ZSTD_createDCtx();
  if (!batch->unpacked || !reader->zstd) return SQLITE_NOMEM;
  Bytes payload = record->body;
  if (record->type == RECORD_COMPRESSED2) payload = bytes_take(&payload, bytes_u64(&payload), 1);
  if (!reader->has_unpacked && !join_frame(pass, payload)) return stop_as_continued(pass, record->offset);
  reader->has_unpacked = true;
  reader->packer = pass->recording;
  if (!reader->unpacking.is_begun) reader->unpacking = (Unpacking){true, payload.failed};
  for (bool has_more = true; has_more && !reader->unpacking.is_broken;) {
    if (BATCH_SIZE - batch->unpacked_size < LEAST_ROOM) return SQLITE_OK;
    TRY(unpack_more(pass, payload, record->offset, &has_more));
  }
  if (reader->unpacking.is_broken && batch->records.count) return SQLITE_OK;
  reader->unpacking.is_begun = false;
  return reader->unpacking.is_broken ? stop_as_broken(pass, record) : SQLITE_OK;
}

/* Two types of record are followed by data that their size leaves out. simpleperf's tracing data is inside its
 * record. */
static uint64_t trailing_size(const Recording *recording, const Record *record) {
  Bytes in = record->body;
  if (record->type == RECORD_AUXTRACE) return bytes_u64(&in);
  return record->type == RECORD_TRACING_DATA && recording->is_pipe ? bytes_u32(&in) : 0;
}

/* `perf record -o - >file 2>&1` leaves perf's closing messages after the last record. No record header is text. */
static bool is_console_text(const Window *window) {
  for (size_t i = window->next; i < window->size; i++) {
    if (window->bytes[i] < ' ' && window->bytes[i] != '\n' && window->bytes[i] != '\r') return false;
  }
  return window_left(window) >= RECORD_HEADER_SIZE;
}

/* Whether the last bytes came from another program that wrote to perf's output. A record that was merely cut short has
 * a valid header. */
static bool is_stray(const Window *window, bool swap, Cut cut) {
  enum { MOST_STRAY_BYTES = 256 };
  if (window_left(window) > MOST_STRAY_BYTES) return false;
  if (window_left(window) < RECORD_HEADER_SIZE || cut == CUT_BAD_SIZE) return true;
  uint32_t type = load_u32(window->bytes + window->next, swap);
  return !type || type > RECORD_LAST_OF_PERF;
}

/* Deals with the bytes from `offset` to the part's end, which are no whole record. */
static int end_with_leftover(Pass *pass, const Window *window, uint64_t offset, Cut cut) {
  Recording *recording = pass->recording;
  if (!recording->is_pipe || !(is_console_text(window) || is_stray(window, recording->swap, cut)))
    return cut == CUT_BAD_SIZE ? stop_as_undersized(pass, offset) : stop_as_truncated(pass, offset);
  static const char closing_words[] = "[ perf record: ";
  if (!memmem(window->bytes + window->next, window_left(window), closing_words, strlen(closing_words)))
    recording_note_damage(recording, "ends with a few bytes that are no record", window_left(window));
  pass->part->end = offset;
  return SQLITE_OK;
}

/* Takes the whole records in the window, and moves the reader past them. A fault is reported only when it comes first
 * in a batch, so that any fault within the records before it is reported earlier. */
static int cut_stored(Pass *pass, Window window) {
  RecordReader *reader = pass->reader;
  Recording *recording = pass->recording;
  RecordBatch *batch = pass->batch;
  uint64_t start = reader->offset;
  Cut cut;
  for (;;) {
    /* The record is built directly in the array, since copying a struct that was just filled stalls the processor. */
    TRY(array_reserve(&batch->records, batch->records.count + 1));
    Record *record = &batch->records.items[batch->records.count];
    if ((cut = window_cut(&window, recording->swap, record)) != CUT_RECORD) break;
    uint64_t end = start + window.next, trailing = trailing_size(recording, record);
    record->offset = reader->offset;
    if (trailing > pass->part->end - end)
      return batch->records.count ? SQLITE_OK : stop_as_truncated(pass, record->offset);
    if ((record->type == RECORD_COMPRESSED || record->type == RECORD_COMPRESSED2) && !reader->leaves_compressed) {
      Record packed = *record;
      TRY(unpack(pass, &packed));
      if (reader->unpacking.is_begun) return SQLITE_OK;
    } else {
      TRY(record_find_event(recording, record));
      batch->records.count++;
    }
    reader->offset = end + trailing;
    if (reader->offset >= pass->part->end || trailing > window_left(&window)) return SQLITE_OK;
    window.next += trailing;
  }
  if (batch->records.count) return SQLITE_OK;
  if (start + window.size < pass->part->end)
    return cut == CUT_BAD_SIZE ? stop_as_undersized(pass, reader->offset) : SQLITE_OK;
  return window_left(&window) ? end_with_leftover(pass, &window, reader->offset, cut) : SQLITE_OK;
}

static int fill_batch(Pass *pass) {
  RecordReader *reader = pass->reader;
  size_t size = MIN(pass->part->end - reader->offset, reader->has_unpacked ? SMALL_READ_SIZE : BATCH_SIZE);
  int fd = reader->part ? reader->part_fd : pass->recording->input->fd;
  TRY(job_poll(pass->job));
  progress_show(pass->job->progress, reader->activity, reader->size_before_part + reader->offset, reader->size);
  TRY(recording_read(pass->recording, fd, pass->batch->stored, size, reader->offset, pass->job));
  pass->batch->unpacked_size = 0;
  return cut_stored(pass, (Window){pass->batch->stored, 0, size});
}

static void leave_part(RecordReader *reader) {
  if (reader->part) file_close(&reader->part_fd);
}

static void enter_part(RecordReader *reader, uint32_t part) {
  const Recording *recording = reader->recording;
  leave_part(reader);
  reader->part = part;
  reader->part_fd = -1;
  reader->offset = part < recording->parts.count ? recording->parts.items[part].start : 0;
  reader->has_unpacked = reader->unpacking.is_begun = false;
}

void records_enter(RecordReader *reader, Recording *recording) {
  reader->recording = recording;
  enter_part(reader, 0);
}

int records_next(RecordReader *reader, RecordBatch *batch, Job *job) {
  Recording *recording = reader->recording;
  if (!batch->stored && !(batch->stored = sqlite3_malloc(BATCH_SIZE))) return SQLITE_NOMEM;
  for (batch->records.count = 0; !batch->records.count;) {
    if (reader->part >= recording->parts.count) return SQLITE_DONE;
    Part *part = &recording->parts.items[reader->part];
    if (reader->part && reader->part_fd < 0) {
      TRY(part_file_open(recording, reader->part, &reader->part_fd, job));
      if (reader->part_fd < 0) return input_fail_as_changed(recording->input, job);
    }
    if (reader->offset < part->end) {
      TRY(fill_batch(&(Pass){reader, recording, part, batch, job}));
    } else {
      reader->size_before_part += part->end;
      enter_part(reader, reader->part + 1);
    }
  }
  return SQLITE_OK;
}

int records_visit(RecordReader *reader, Recording *recording, RecordVisitor *visit, void *context, Job *job) {
  RecordBatch batch = {0};
  int rc = SQLITE_OK;
  records_enter(reader, recording);
  while (!rc && !(rc = records_next(reader, &batch, job))) {
    for (uint32_t i = 0; visit && !rc && i < batch.records.count; i++)
      rc = visit(context, recording, &batch.records.items[i], job);
  }
  record_batch_free(&batch);
  return rc == SQLITE_DONE ? SQLITE_OK : rc;
}

static uint64_t size_of(const Recording *recording) {
  uint64_t size = 0;
  for (uint32_t part = 0; part < recording->parts.count; part++) size += recording->parts.items[part].end;
  return size;
}

uint32_t records_most_threads(const Recording *recording) {
  return recording->salvage ? 1 : (uint32_t)MIN(size_of(recording) / BATCH_SIZE + 1, MAX_THREADS);
}

void records_begin(RecordReader *reader, Recording *const *recordings, uint32_t count, const char *activity) {
  leave_part(reader);
  reader->unfinished.count = 0;
  *reader = (RecordReader){reader->zstd, reader->unfinished, .activity = activity};
  for (uint32_t i = 0; i < count; i++) reader->size += size_of(recordings[i]);
}

/* perf can exit with its last bytes still inside the compressor, so this much loss is no reason to refuse. */
void records_end(RecordReader *reader) {
  if (reader->unfinished.count && !reader->packer->damage.fault) {
    recording_note_damage(reader->packer, "has compressed data that ends within a record", reader->unfinished.count);
    if (reader->packer->continues_frame)
      reader->packer->damage.remedy = "merge all of the run's files; if a file is missing, later samples may be wrong";
  }
  reader->unfinished.count = 0;
  reader->packer = NULL;
}

void record_batch_free(RecordBatch *batch) {
  array_free(&batch->records);
  sqlite3_free(batch->stored);
  sqlite3_free(batch->unpacked);
  *batch = (RecordBatch){0};
}

void record_reader_free(RecordReader *reader) {
  leave_part(reader);
  array_free(&reader->unfinished);
  ZSTD_freeDCtx(reader->zstd);
}
