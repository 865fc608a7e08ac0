/* Unpacks gzip a step at a time. A file of several gzip members gives their contents one after another. */
#pragma once

#define ZLIB_CONST
#include <zlib.h>

#include "vtab/base/array.h"
#include "vtab/base/bytes.h"

enum { GZIP_STEP = 1 << 20 };

typedef enum { GZIP_HAS_MORE, GZIP_ENDED, GZIP_BROKEN } GzipState;

typedef struct {
  z_stream stream;
  GzipState state;
} Gzip;

static inline bool gzip_starts(Bytes bytes) { return bytes.left >= 2 && !memcmp(bytes.at, "\x1f\x8b", 2); }

/* The caller calls gzip_close even after a failure. */
int gzip_open(Gzip *gzip, Bytes packed);

/* Appends up to GZIP_STEP bytes. Fails only for lack of memory. */
int gzip_step(Gzip *gzip, Buffer *out);

void gzip_close(Gzip *gzip);
