/* Cuts a recording's parts into records, in file order, and unpacks the compressed ones. */
#pragma once

#include "vtab/import/perf/format/recording.h"

typedef struct {
  uint32_t type;
  uint16_t misc;
  Bytes body;
  uint64_t offset; /* in its file; for an unpacked record, that of the compressed one */
} Record;

/* The model numbers the modes as the kernel does. */
static inline CpuMode record_mode(const Record *record) {
  return (record->misc & MISC_CPU_MODE) < MODE_COUNT ? record->misc & MISC_CPU_MODE : MODE_UNKNOWN;
}

typedef struct {
  const char *activity; /* for progress */
  int (*visit)(void *context, Recording *recording, const Record *record, Job *job);
  int (*flush)(void *context); /* may be NULL; the bodies of records stay valid until it is called */
  void *context;
  bool leaves_compressed;
} Visitor;

/* Bytes on their way to becoming records; those from `next` to `size` are still to be cut. */
typedef struct {
  uint8_t *bytes;
  size_t next, size;
} Window;

/* Zero-initialise. All compressed records of a part are one zstd frame, which perf never closes. It even runs on into
 * the next file of --switch-output, so a reader keeps it from one recording to the next. */
typedef struct {
  Window file, unpacked;
  struct ZSTD_DCtx_s *zstd;
  Recording *packer; /* the last to add to the frame; NULL if none is open */
  uint64_t size, size_before_part, unpacked_bytes, unpacked_records;
} RecordReader;

/* A pass over these recordings, which must then be visited in order. */
void records_begin(RecordReader *reader, Recording *const *recordings, uint32_t count);

/* Notes a frame that ends within a record. */
void records_end(RecordReader *reader);

void record_reader_free(RecordReader *reader);

/* With `salvage`, a part is shortened to what is whole, so that a later visit sees the same records and no fault. */
int records_visit(RecordReader *reader, Recording *recording, Visitor visitor, Job *job);

/* Reports a record that is too short for its fields. */
int record_damaged(Recording *recording, const Record *record, Job *job);
