#include "vtab/import/perf/format/record.h"

/* simpleperf lists the ids of events that it opens during the recording. */
static int learn_ids(Recording *recording, Bytes body) {
  for (uint64_t left = bytes_u64(&body); left && body.left >= 16; left--) {
    uint64_t event = bytes_u64(&body);
    Key id = {bytes_u64(&body), 0};
    if (event < recording->events.count) TRY(map_put(&recording->event_by_late_id, id, (uint32_t)event));
  }
  return SQLITE_OK;
}

/* All events keep their id in the same place. A record that is too short to have one gives 0. */
static uint64_t id_of(const Attr *first, const Record *record) {
  Bytes in = record->body;
  if (record->type == RECORD_SAMPLE) {
    bytes_skip(&in, first->id_offset);
    return bytes_u64(&in);
  }
  if (record->type > RECORD_LAST_OF_KERNEL || !first->sample_id_all) return 0;
  uint64_t type = first->sample_type;
  size_t from_end = 8 + (type & SAMPLE_IDENTIFIER ? 0 : fields_size(type & (SAMPLE_CPU | SAMPLE_STREAM_ID)));
  bytes_skip(&in, in.left - MIN(from_end, in.left));
  return bytes_u64(&in);
}

int record_find_event(Recording *recording, Record *record) {
  record->event = 0;
  if (recording->events.count <= 1) return SQLITE_OK;
  if (record->type == RECORD_SIMPLEPERF_EVENT_ID) return learn_ids(recording, record->body);
  const Attr *first = &recording->events.items[0].attr;
  Key id = {first->sample_type & (SAMPLE_ID | SAMPLE_IDENTIFIER) ? id_of(first, record) : 0};
  if (!id.wide) return SQLITE_OK; /* also the mark of a record that perf made up */
  uint32_t event = map_get(&recording->event_by_late_id, id);
  if (event == NO_ID) event = map_get(&recording->event_by_id, id);
  record->event = (uint16_t)MIN(event, UNKNOWN_EVENT);
  return SQLITE_OK;
}

int record_damaged(Recording *recording, const Record *record, Job *job) {
  return recording_damaged(recording, job, record->body.left + RECORD_HEADER_SIZE,
                           "is damaged: the record of type %u at byte %" PRIu64 " is too short for its fields",
                           record->type, record->offset);
}
