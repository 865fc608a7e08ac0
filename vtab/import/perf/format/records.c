#include "vtab/import/perf/format/records.h"

#include <zstd.h>
#include <zstd_errors.h>

#include "vtab/base/file.h"
#include "vtab/import/perf/format/garbling.h"
#include "vtab/import/perf/format/part_files.h"

/* Small enough to stay in the CPU's cache between the kernel's copy and our reading. */
enum { WINDOW_SIZE = 256 << 10 };

/* What compressed data may unpack to: this much, and so much more for each byte of the file. Recorded stacks that
 * hardly change shrink a few thousand times, but every record has a time of its own. */
enum { FREE_BYTES = 256 << 20, BYTES_PER_BYTE = 4096, FREE_RECORDS = 1 << 20, RECORDS_PER_BYTE = 4 };

/* The visit of one part. */
typedef struct {
  RecordReader *reader;
  Recording *recording;
  Visitor visitor;
  Job *job;
  Part *part;
  int fd;
  bool has_unpacked;
  Garbling garbling;
} Pass;

int record_damaged(Recording *recording, const Record *record, Job *job) {
  return recording_damaged(recording, job, record->body.left + RECORD_HEADER_SIZE,
                           "is damaged: the record of type %u at byte %" PRIu64 " is too short for its fields",
                           record->type, record->offset);
}

static size_t window_left(const Window *window) { return window->size - window->next; }

static void window_compact(Window *window) {
  memmove(window->bytes, window->bytes + window->next, window_left(window));
  window->size -= window->next;
  window->next = 0;
}

typedef enum { CUT_RECORD, CUT_NEEDS_MORE, CUT_BAD_SIZE } Cut;

static inline Cut window_cut(Window *window, bool swap, Record *record) {
  if (window_left(window) < RECORD_HEADER_SIZE) return CUT_NEEDS_MORE;
  const uint8_t *header = window->bytes + window->next;
  /* Each header gives the place of the next, so the CPU cannot run ahead by itself. */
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

static int flush(const Pass *pass) {
  return pass->visitor.flush ? pass->visitor.flush(pass->visitor.context) : SQLITE_OK;
}

/* Visits the whole records among the unpacked bytes; the rest waits for the next compressed record. */
static int visit_unpacked(Pass *pass, uint64_t offset, Cut *cut) {
  Record record = {.offset = offset};
  while ((*cut = window_cut(&pass->reader->unpacked, pass->recording->swap, &record)) == CUT_RECORD) {
    if (pass->recording->continues_frame && garbling_shows(&pass->garbling, pass->recording, &record)) {
      *cut = CUT_BAD_SIZE; /* nothing after this is a record either */
      break;
    }
    pass->reader->unpacked_records++;
    TRY(pass->visitor.visit(pass->visitor.context, pass->recording, &record, pass->job));
  }
  TRY(flush(pass));
  pass->reader->unpacked_bytes += pass->reader->unpacked.next;
  if (pass->reader->unpacked_bytes > FREE_BYTES + BYTES_PER_BYTE * pass->reader->size ||
      pass->reader->unpacked_records > FREE_RECORDS + RECORDS_PER_BYTE * pass->reader->size) {
    return job_fail(pass->job,
                    "'%s' unpacks to more than %d bytes or %d records for each of its bytes, which is the limit; if "
                    "perf wrote it, unpack it with perf inject",
                    pass->recording->input->path, BYTES_PER_BYTE, RECORDS_PER_BYTE);
  }
  window_compact(&pass->reader->unpacked);
  return job_poll(pass->job);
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

/* For a part's first compressed record. Says whether it starts a frame, or goes on with one that is whole so far. */
static bool join_frame(Pass *pass, Bytes payload) {
  RecordReader *reader = pass->reader;
  Recording *recording = pass->recording;
  recording->continues_frame = payload.left >= 4 && memcmp(payload.at, "\x28\xb5\x2f\xfd", 4) != 0;
  if (recording->continues_frame) {
    if (reader->packer && reader->packer != recording && !reader->packer->damage.fault && !recording->is_cut_off)
      return true;
    reader->unpacked.size = 0;
    reader->packer = NULL;
    return false;
  }
  records_end(reader);
  ZSTD_DCtx_reset(reader->zstd, ZSTD_reset_session_only);
  return true;
}

/* A fault ends the part after this record, not before it: what it has yielded must come again in the next pass. */
static int unpack(Pass *pass, const Record *record) {
  Window *window = &pass->reader->unpacked;
  if (!window->bytes) window->bytes = sqlite3_malloc(WINDOW_SIZE);
  if (!pass->reader->zstd) pass->reader->zstd = ZSTD_createDCtx();
  if (!window->bytes || !pass->reader->zstd) return SQLITE_NOMEM;
  Bytes payload = record->body;
  if (record->type == RECORD_COMPRESSED2) payload = bytes_take(&payload, bytes_u64(&payload), 1);
  if (!pass->has_unpacked && !join_frame(pass, payload)) return stop_as_continued(pass, record->offset);
  pass->has_unpacked = true;
  pass->reader->packer = pass->recording;
  pass->garbling = (Garbling){0};
  ZSTD_inBuffer in = {payload.at, payload.left, 0};
  bool broken = payload.failed, filled = true;
  while (!broken && (in.pos < in.size || filled)) {
    ZSTD_outBuffer out = {window->bytes, WINDOW_SIZE, window->size};
    size_t status = ZSTD_decompressStream(pass->reader->zstd, &out, &in);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) return SQLITE_NOMEM;
    window->size = out.pos;
    filled = out.pos == out.size;
    Cut cut;
    TRY(visit_unpacked(pass, record->offset, &cut));
    broken = ZSTD_isError(status) || cut == CUT_BAD_SIZE;
  }
  if (!broken) return SQLITE_OK;
  if (pass->recording->continues_frame) return stop_as_continued(pass, record->offset);
  return stop_at(pass, record->offset + RECORD_HEADER_SIZE + record->body.left, "damaged",
                 "follows compressed data that does not unpack to records");
}

/* Two record types are followed by data that their size leaves out. simpleperf keeps tracing data inside. */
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

/* Whatever else writes to perf's output leaves its bytes there. A record that was cut short has a true header. */
static bool is_stray(const Window *window, bool swap, Cut cut) {
  enum { MOST_STRAY_BYTES = 256 };
  if (window_left(window) > MOST_STRAY_BYTES) return false;
  if (window_left(window) < RECORD_HEADER_SIZE || cut == CUT_BAD_SIZE) return true;
  uint32_t type = load_u32(window->bytes + window->next, swap);
  return !type || type > RECORD_LAST_OF_PERF;
}

/* Deals with the bytes from `offset` to the part's end, which are no whole record. */
static int end_with_leftover(Pass *pass, uint64_t offset, Cut cut) {
  Recording *recording = pass->recording;
  const Window *window = &pass->reader->file;
  if (!recording->is_pipe || !(is_console_text(window) || is_stray(window, recording->swap, cut)))
    return cut == CUT_BAD_SIZE ? stop_as_undersized(pass, offset) : stop_as_truncated(pass, offset);
  static const char closing_words[] = "[ perf record: ";
  if (!memmem(window->bytes + window->next, window_left(window), closing_words, strlen(closing_words)))
    recording_note_damage(recording, "ends with a few bytes that are no record", window_left(window));
  pass->part->end = offset;
  return SQLITE_OK;
}

/* Visits the whole records in the window, which starts at *offset, and moves *offset past them. */
static int visit_window(Pass *pass, uint64_t *offset) {
  Recording *recording = pass->recording;
  Window *window = &pass->reader->file;
  uint64_t window_start = *offset;
  Record record;
  Cut cut;
  while ((cut = window_cut(window, recording->swap, &record)) == CUT_RECORD) {
    record.offset = *offset;
    *offset = window_start + window->next;
    if (record.type < RECORD_ATTR) {
      TRY(pass->visitor.visit(pass->visitor.context, recording, &record, pass->job));
      continue;
    }
    uint64_t trailing = trailing_size(recording, &record);
    if (trailing > pass->part->end - *offset) return stop_as_truncated(pass, record.offset);
    bool packed = record.type == RECORD_COMPRESSED || record.type == RECORD_COMPRESSED2;
    TRY(packed && !pass->visitor.leaves_compressed
            ? unpack(pass, &record)
            : pass->visitor.visit(pass->visitor.context, recording, &record, pass->job));
    *offset += trailing;
    if (*offset >= pass->part->end || trailing > window_left(window)) return SQLITE_OK;
    window->next += trailing;
  }
  if (window_start + window->size < pass->part->end)
    return cut == CUT_BAD_SIZE ? stop_as_undersized(pass, *offset) : SQLITE_OK;
  return window_left(window) ? end_with_leftover(pass, *offset, cut) : SQLITE_OK;
}

static int visit_part(Pass *pass) {
  Window *window = &pass->reader->file;
  for (uint64_t offset = pass->part->start; offset < pass->part->end;) {
    TRY(job_poll(pass->job));
    progress_show(pass->job->progress, pass->visitor.activity, pass->reader->size_before_part + offset,
                  pass->reader->size);
    window->next = 0;
    window->size = MIN(pass->part->end - offset, WINDOW_SIZE);
    TRY(recording_read(pass->recording, pass->fd, window->bytes, window->size, offset, pass->job));
    TRY(visit_window(pass, &offset));
    TRY(flush(pass));
  }
  return SQLITE_OK;
}

static int visit_part_file(Pass *pass, uint32_t part) {
  TRY(part_file_open(pass->recording, part, &pass->fd, pass->job));
  int rc = pass->fd < 0 ? input_fail_as_changed(pass->recording->input, pass->job) : visit_part(pass);
  file_close(&pass->fd);
  return rc;
}

int records_visit(RecordReader *reader, Recording *recording, Visitor visitor, Job *job) {
  if (!reader->file.bytes && !(reader->file.bytes = sqlite3_malloc(WINDOW_SIZE))) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < recording->parts.count; i++) {
    Pass pass = {reader, recording, visitor, job, &recording->parts.items[i], recording->input->fd};
    TRY(i ? visit_part_file(&pass, i) : visit_part(&pass));
    reader->size_before_part += pass.part->end;
  }
  return SQLITE_OK;
}

void records_begin(RecordReader *reader, Recording *const *recordings, uint32_t count) {
  *reader = (RecordReader){{reader->file.bytes}, {reader->unpacked.bytes}, reader->zstd};
  for (uint32_t i = 0; i < count; i++) {
    for (uint32_t part = 0; part < recordings[i]->parts.count; part++)
      reader->size += recordings[i]->parts.items[part].end;
  }
}

/* perf can exit with its last bytes still inside the compressor, so this much loss is no reason to refuse. */
void records_end(RecordReader *reader) {
  if (reader->unpacked.size && !reader->packer->damage.fault) {
    recording_note_damage(reader->packer, "has compressed data that ends within a record", reader->unpacked.size);
    if (reader->packer->continues_frame)
      reader->packer->damage.remedy = "merge all of the run's files; if a file is missing, later samples may be wrong";
  }
  reader->unpacked.size = 0;
  reader->packer = NULL;
}

void record_reader_free(RecordReader *reader) {
  sqlite3_free(reader->file.bytes);
  sqlite3_free(reader->unpacked.bytes);
  ZSTD_freeDCtx(reader->zstd);
}
