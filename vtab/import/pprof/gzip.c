#include "vtab/import/pprof/gzip.h"

enum { WITH_GZIP_HEADER = 16, SMALLEST_ROOM = 16 << 10 };

static void *allocate(void *context, unsigned count, unsigned size) {
  (void)context;
  return items_new(count, size);
}

static void release(void *context, void *block) {
  (void)context;
  sqlite3_free(block);
}

int gzip_open(Gzip *gzip, Bytes packed) {
  *gzip = (Gzip){{.next_in = packed.at, .avail_in = (uInt)packed.left, .zalloc = allocate, .zfree = release}};
  return inflateInit2(&gzip->stream, MAX_WBITS + WITH_GZIP_HEADER) ? SQLITE_NOMEM : SQLITE_OK;
}

/* Zeros may pad a member, as gunzip allows. */
static GzipState start_next_member(z_stream *stream) {
  for (; stream->avail_in && !*stream->next_in; stream->avail_in--) stream->next_in++;
  return !stream->avail_in ? GZIP_ENDED : inflateReset(stream) ? GZIP_BROKEN : GZIP_HAS_MORE;
}

int gzip_step(Gzip *gzip, Buffer *out) {
  z_stream *stream = &gzip->stream;
  uint32_t room = MIN(MAX(out->count, SMALLEST_ROOM), GZIP_STEP);
  TRY(array_reserve(out, (uint64_t)out->count + room));
  stream->next_out = out->items + out->count;
  stream->avail_out = room;
  while (stream->avail_out && gzip->state == GZIP_HAS_MORE) {
    int status = inflate(stream, Z_NO_FLUSH);
    if (status == Z_MEM_ERROR) return SQLITE_NOMEM;
    if (status != Z_OK) gzip->state = status == Z_STREAM_END ? start_next_member(stream) : GZIP_BROKEN;
  }
  out->count += room - stream->avail_out;
  return SQLITE_OK;
}

void gzip_close(Gzip *gzip) { inflateEnd(&gzip->stream); }
