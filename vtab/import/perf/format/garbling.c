#include "vtab/import/perf/format/garbling.h"

/* An interrupt can put two samples slightly out of order. One larger step back is harmless too, since the data may
 * begin with the rest of another ring buffer. */
enum { SLIGHT_NS = 50000, HARMLESS_REVERSALS = 1 };
enum { MAX_RECORD_TYPE = 255 };

static bool goes_back(const Origin *previous, const Origin *next) {
  return previous->event == next->event && previous->cpu == next->cpu && previous->tid == next->tid &&
         next->time != NO_VALUE && previous->time > next->time && previous->time - next->time > SLIGHT_NS;
}

bool garbling_shows(Garbling *garbling, const Recording *recording, const Record *record) {
  if (record->type != RECORD_SAMPLE) return !record->type || record->type > MAX_RECORD_TYPE;
  Sample sample;
  ParseResult result = sample_parse(recording, record, &sample);
  if (result != PARSED) return result == PARSE_TOO_SHORT;
  if (recording->events.items[sample.origin.event].attr.write_backward) return false;
  garbling->reversals += goes_back(&garbling->previous, &sample.origin);
  garbling->previous = sample.origin;
  return garbling->reversals > HARMLESS_REVERSALS;
}
