#include "vtab/import/perf/format/pipe_header.h"

#include "vtab/import/perf/format/event_update.h"
#include "vtab/import/perf/format/features.h"
#include "vtab/import/perf/format/records.h"

/* Records that may refer to events not yet described wait here, with their bodies in `bodies`. */
typedef struct {
  ARRAY(Record) records;
  Arena bodies;
} Waiting;

static int parse_attr(Recording *recording, const Record *record, Job *job) {
  Bytes in = record->body;
  uint32_t size = in.left >= 8 ? load_u32(in.at + 4, in.swap) : 0;
  Bytes attr = bytes_take(&in, MAX(size, MIN_ATTR_SIZE), 1);
  return in.failed ? record_damaged(recording, record, job) : recording_add_event(recording, attr, in, job);
}

/* The data follows the record. */
static int parse_tracing_data(Recording *recording, const Record *record, Job *job) {
  Bytes in = record->body;
  uint32_t size = bytes_u32(&in);
  uint8_t *data = items_new(size, 1);
  uint64_t offset = record->offset + RECORD_HEADER_SIZE + record->body.left;
  int rc = data ? recording_read(recording, recording->input->fd, data, size, offset, job) : SQLITE_NOMEM;
  if (!rc) rc = feature_parse(recording, FEATURE_TRACING_DATA, (Bytes){data, size}, job);
  sqlite3_free(data);
  return rc;
}

static int parse_description(Recording *recording, const Record *record, Job *job) {
  Bytes in = record->body;
  if (record->type == RECORD_EVENT_TYPE) return event_type_parse(recording, in);
  if (record->type == RECORD_EVENT_UPDATE) return event_update_apply(recording, record, job);
  uint64_t bit = bytes_u64(&in);
  return feature_parse(recording, bit, in, job);
}

static int visit(void *context, Recording *recording, const Record *record, Job *job) {
  Waiting *waiting = context;
  recording->is_counting |= record->type == RECORD_STAT_CONFIG || record->type == RECORD_STAT;
  if (!recording->is_pipe && record->type != RECORD_EVENT_UPDATE) return SQLITE_OK;
  switch (record->type) {
    case RECORD_ATTR:
      return parse_attr(recording, record, job);
    case RECORD_TRACING_DATA:
      return parse_tracing_data(recording, record, job);
    case RECORD_BUILD_ID:
      return build_id_parse(recording, record->misc, record->body);
    case RECORD_EVENT_TYPE:
    case RECORD_EVENT_UPDATE:
    case RECORD_FEATURE: {
      Record kept = *record;
      kept.body.at = arena_copy(&waiting->bodies, record->body.at, record->body.left);
      return kept.body.at ? array_push(&waiting->records, kept) : SQLITE_NOMEM;
    }
    default:
      return SQLITE_OK;
  }
}

int pipe_header_read(Recording *recording, Job *job) {
  Waiting waiting = {0};
  RecordReader reader = {0};
  records_begin(&reader, &recording, 1, "reading headers");
  reader.leaves_compressed = true;
  int rc = records_visit(&reader, recording, visit, &waiting, job);
  record_reader_free(&reader);
  for (uint32_t i = 0; !rc && i < waiting.records.count; i++) {
    rc = parse_description(recording, &waiting.records.items[i], job);
  }
  array_free(&waiting.records);
  arena_free(&waiting.bodies);
  return rc;
}
