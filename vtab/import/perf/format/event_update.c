#include "vtab/import/perf/format/event_update.h"

#include <math.h>

EventUpdate event_update_parse(const Recording *recording, Bytes body) {
  uint64_t kind = bytes_u64(&body);
  uint32_t event = map_get(&recording->event_by_id, (Key){bytes_u64(&body), 0});
  return (EventUpdate){kind, body.left ? event : NO_ID, body};
}

static int set_scale(Recording *recording, const Record *record, EventUpdate update, Job *job) {
  uint64_t bits = bytes_u64(&update.content);
  double scale;
  memcpy(&scale, &bits, sizeof scale);
  if (!isfinite(scale) || scale <= 0) {
    return recording_damaged(recording, job, record->body.left + RECORD_HEADER_SIZE,
                             "is damaged: the record at byte %" PRIu64 " gives a scale that is no positive number",
                             record->offset);
  }
  recording->events.items[update.event].scale = scale;
  return SQLITE_OK;
}

int event_update_apply(Recording *recording, const Record *record, Job *job) {
  EventUpdate update = event_update_parse(recording, record->body);
  if (update.event == NO_ID) return SQLITE_OK;
  RecordedEvent *event = &recording->events.items[update.event];
  const char *text = (const char *)update.content.at;
  if (update.kind == UPDATE_NAME) return strings_intern(recording->strings, text, update.content.left, &event->name);
  if (!recording->is_counting) return SQLITE_OK; /* periods are never scaled */
  if (update.kind == UPDATE_UNIT) return strings_intern(recording->strings, text, update.content.left, &event->unit);
  return update.kind == UPDATE_SCALE ? set_scale(recording, record, update, job) : SQLITE_OK;
}
