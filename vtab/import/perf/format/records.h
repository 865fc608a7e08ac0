/* Cuts a recording's parts into batches of records, in file order, and unpacks the compressed ones. */
#pragma once

#include "vtab/import/perf/format/garbling.h"

/* Records, and the memory that holds them. Zero-initialise. */
typedef struct {
  ARRAY(Record) records;
  uint8_t *stored, *unpacked;
  size_t unpacked_size;
} RecordBatch;

/* How far the compressed record at hand has been unpacked, which may take several batches. */
typedef struct {
  bool is_begun, is_broken;
  size_t bytes_taken;
  Garbling garbling;
} Unpacking;

/* Zero-initialise. All compressed records of a part are one zstd frame, which perf never closes. The frame even
 * continues into the next file of --switch-output, so a reader keeps it from one recording to the next. */
typedef struct {
  struct ZSTD_DCtx_s *zstd;
  Buffer unfinished; /* unpacked bytes that are not yet a whole record */
  Recording *packer; /* the last recording that added to the frame; NULL if no frame is open */
  uint64_t size, size_before_part, unpacked_bytes, unpacked_records;
  const char *activity; /* for progress */
  bool leaves_compressed;

  /* The place in the recording at hand. */
  Recording *recording;
  uint32_t part;
  int part_fd; /* open only for a part after the first */
  uint64_t offset;
  bool has_unpacked; /* in this part */
  Unpacking unpacking;
} RecordReader;

/* Begins a pass over these recordings, which must then be read in order. */
void records_begin(RecordReader *reader, Recording *const *recordings, uint32_t count, const char *activity);

/* Goes to the start of the next recording, whose input must be open. */
void records_enter(RecordReader *reader, Recording *recording);

/* Replaces the batch's records with at least one, or gives SQLITE_DONE at the recording's end. With `salvage`, a part
 * is shortened to what is whole, so that a later pass sees the same records and no fault. */
int records_next(RecordReader *reader, RecordBatch *batch, Job *job);

/* Ends the zstd frame, and notes damage if it stops within a record. */
void records_end(RecordReader *reader);

/* How many threads the recording's batches can keep busy. With `salvage` it is one, since the reader and the parser
 * then both note damage in the recording. */
uint32_t records_most_threads(const Recording *recording);

/* Enters the recording, and visits each of its records on this thread. `visit` may be NULL. */
typedef int RecordVisitor(void *context, Recording *recording, const Record *record, Job *job);
int records_visit(RecordReader *reader, Recording *recording, RecordVisitor *visit, void *context, Job *job);

void record_batch_free(RecordBatch *batch);
void record_reader_free(RecordReader *reader);
