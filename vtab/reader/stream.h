/* Cuts a recording's parts into records, in file order, and unpacks the compressed ones. */
#pragma once

#include "vtab/reader/recording.h"

typedef struct {
  uint32_t type;
  uint16_t misc;
  Bytes body;
  uint64_t offset; /* in its file; for an unpacked record, that of the compressed one */
} Record;

typedef struct {
  const char *activity; /* for progress */
  int (*visit)(void *context, Recording *recording, const Record *record, Job *job);
  int (*flush)(void *context); /* may be NULL; the bodies of records stay valid until it is called */
  void *context;
  bool leaves_compressed;
} Visitor;

/* With `salvage`, a part is shortened to what is whole, so that a later visit sees the same records and no fault. */
int stream_visit(Recording *recording, Visitor visitor, Job *job);

/* Reports a record that is too short for its fields. */
int record_damaged(Recording *recording, const Record *record, Job *job);
