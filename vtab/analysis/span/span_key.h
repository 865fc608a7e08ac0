/* What a begin and its end must have in common: their thread, or some of their fields. */
#pragma once

#include "vtab/base/job.h"
#include "vtab/model/model.h"

enum { MOST_KEY_FIELDS = 16 };

/* Zero-initialise for no key. */
typedef struct {
  char *text;
  const char *names[MOST_KEY_FIELDS]; /* in `text`; NULL for the sample's tid */
  uint32_t count;
  Buffer scratch;
} SpanKey;

/* Caches where a format has the key's fields. Zero-initialise; it is refilled whenever a sample has another format. */
typedef struct {
  const TraceFormat *format;
  const TraceField *fields[MOST_KEY_FIELDS];
} KeyLayout;

/* Parses a list of field names separated by commas. The caller frees the key whatever happens. */
int span_key_parse(SpanKey *key, const char *list, Job *job);
void span_key_free(SpanKey *key);

/* Sets *hash, which is equal for samples that may pair. Clears *is_whole if the payload ends before a field, and fails
 * if the event has no such field. */
int span_key_hash(SpanKey *key, KeyLayout *layout, const Model *model, uint32_t sample, Key *hash, bool *is_whole,
                  Job *job);

/* Replaces `json` with the array of the values, for a sample that could be hashed. */
int span_key_json(const SpanKey *key, const Model *model, uint32_t sample, Buffer *json);
