#include "vtab/reader/stream.h"

#include <zstd.h>
#include <zstd_errors.h>

/* Small enough to stay in the CPU's cache between the kernel's copy and our reading. */
enum { WINDOW_SIZE = 256 << 10 };

/* What compressed data may unpack to: this much, and so much more for each byte of the file. Recorded stacks that
 * hardly change shrink a few thousand times, but every record has a time of its own. */
enum { FREE_BYTES = 256 << 20, BYTES_PER_BYTE = 4096, FREE_RECORDS = 1 << 20, RECORDS_PER_BYTE = 4 };

/* Bytes on their way to becoming records; those from `next` to `size` are still to be cut. */
typedef struct {
  uint8_t *bytes;
  size_t next, size;
} Window;

typedef struct {
  Recording *recording;
  Visitor visitor;
  Job *job;
  Part *part;
  uint64_t size, size_before_part, unpacked_bytes, unpacked_records;
  Window file, unpacked;
  ZSTD_DCtx *zstd; /* all compressed records of a part are one zstd frame, which perf never closes */
} Stream;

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
static int stop_at(Stream *stream, uint64_t offset, const char *state, const char *fault) {
  uint64_t dropped = stream->part->end - offset;
  TRY(recording_damaged(stream->recording, stream->job, dropped, "is %s: the record at byte %" PRIu64 " %s", state,
                        offset, fault));
  stream->part->end = offset;
  return SQLITE_OK;
}

static int stop_as_truncated(Stream *stream, uint64_t offset) {
  return stop_at(stream, offset, "truncated", "is cut short");
}

static int flush(const Stream *stream) {
  return stream->visitor.flush ? stream->visitor.flush(stream->visitor.context) : SQLITE_OK;
}

/* Visits the whole records among the unpacked bytes; the rest waits for the next compressed record. */
static int visit_unpacked(Stream *stream, uint64_t offset, Cut *cut) {
  Record record = {.offset = offset};
  while ((*cut = window_cut(&stream->unpacked, stream->recording->swap, &record)) == CUT_RECORD) {
    stream->unpacked_records++;
    TRY(stream->visitor.visit(stream->visitor.context, stream->recording, &record, stream->job));
  }
  TRY(flush(stream));
  stream->unpacked_bytes += stream->unpacked.next;
  if (stream->unpacked_bytes > FREE_BYTES + BYTES_PER_BYTE * stream->size ||
      stream->unpacked_records > FREE_RECORDS + RECORDS_PER_BYTE * stream->size) {
    return job_fail(stream->job,
                    "'%s' unpacks to more than %d bytes or %d records for each of its bytes, which is the limit; if "
                    "perf wrote it, unpack it with perf inject",
                    stream->recording->input->path, BYTES_PER_BYTE, RECORDS_PER_BYTE);
  }
  window_compact(&stream->unpacked);
  return job_poll(stream->job);
}

/* A fault ends the part after this record, not before it: what it has yielded must come again in the next pass. */
static int unpack(Stream *stream, const Record *record) {
  Window *window = &stream->unpacked;
  if (!window->bytes) window->bytes = sqlite3_malloc(WINDOW_SIZE);
  if (!stream->zstd) stream->zstd = ZSTD_createDCtx();
  if (!window->bytes || !stream->zstd) return SQLITE_NOMEM;
  Bytes payload = record->body;
  if (record->type == RECORD_COMPRESSED2) payload = bytes_take(&payload, bytes_u64(&payload), 1);
  ZSTD_inBuffer in = {payload.at, payload.left, 0};
  bool broken = payload.failed, filled = true;
  while (!broken && (in.pos < in.size || filled)) {
    ZSTD_outBuffer out = {window->bytes, WINDOW_SIZE, window->size};
    size_t status = ZSTD_decompressStream(stream->zstd, &out, &in);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation) return SQLITE_NOMEM;
    window->size = out.pos;
    filled = out.pos == out.size;
    Cut cut;
    TRY(visit_unpacked(stream, record->offset, &cut));
    broken = ZSTD_isError(status) || cut == CUT_BAD_SIZE;
  }
  if (!broken) return SQLITE_OK;
  return stop_at(stream, record->offset + RECORD_HEADER_SIZE + record->body.left, "damaged",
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

/* Visits the whole records in the window, which starts at *offset, and moves *offset past them. */
static int visit_window(Stream *stream, uint64_t *offset) {
  Recording *recording = stream->recording;
  Window *window = &stream->file;
  uint64_t window_start = *offset;
  Record record;
  Cut cut;
  while ((cut = window_cut(window, recording->swap, &record)) == CUT_RECORD) {
    record.offset = *offset;
    *offset = window_start + window->next;
    if (record.type < RECORD_ATTR) {
      TRY(stream->visitor.visit(stream->visitor.context, recording, &record, stream->job));
      continue;
    }
    uint64_t trailing = trailing_size(recording, &record);
    if (trailing > stream->part->end - *offset) return stop_as_truncated(stream, record.offset);
    bool packed = record.type == RECORD_COMPRESSED || record.type == RECORD_COMPRESSED2;
    TRY(packed && !stream->visitor.leaves_compressed
            ? unpack(stream, &record)
            : stream->visitor.visit(stream->visitor.context, recording, &record, stream->job));
    *offset += trailing;
    if (*offset >= stream->part->end || trailing > window_left(window)) return SQLITE_OK;
    window->next += trailing;
  }
  if (cut == CUT_BAD_SIZE) return stop_at(stream, *offset, "damaged", "is smaller than its own header");
  if (window_start + window->size < stream->part->end || !window_left(window)) return SQLITE_OK;
  if (!recording->is_pipe || !is_console_text(window)) return stop_as_truncated(stream, *offset);
  stream->part->end = *offset;
  return SQLITE_OK;
}

static int visit_part(Stream *stream) {
  Window *window = &stream->file;
  for (uint64_t offset = stream->part->start; offset < stream->part->end;) {
    TRY(job_poll(stream->job));
    progress_show(stream->job->progress, stream->visitor.activity, stream->size_before_part + offset, stream->size);
    window->next = 0;
    window->size = MIN(stream->part->end - offset, WINDOW_SIZE);
    TRY(recording_read(stream->recording, stream->part->fd, window->bytes, window->size, offset, stream->job));
    TRY(visit_window(stream, &offset));
    TRY(flush(stream));
  }
  /* perf can exit with its last bytes still inside the compressor, so this much loss is no reason to refuse. */
  if (stream->unpacked.size && !stream->recording->damage) {
    stream->recording->damage = "has compressed data that ends within a record";
    stream->recording->dropped_bytes = stream->unpacked.size;
  }
  return SQLITE_OK;
}

int stream_visit(Recording *recording, Visitor visitor, Job *job) {
  Stream stream = {recording, visitor, job, .file.bytes = sqlite3_malloc(WINDOW_SIZE)};
  int rc = stream.file.bytes ? SQLITE_OK : SQLITE_NOMEM;
  for (uint32_t i = 0; i < recording->parts.count; i++) stream.size += recording->parts.items[i].end;
  for (uint32_t i = 0; !rc && i < recording->parts.count; i++) {
    stream.part = &recording->parts.items[i];
    rc = visit_part(&stream);
    ZSTD_freeDCtx(stream.zstd);
    stream.zstd = NULL;
    stream.unpacked.size = 0;
    stream.size_before_part += stream.part->end;
  }
  sqlite3_free(stream.file.bytes);
  sqlite3_free(stream.unpacked.bytes);
  return rc;
}
