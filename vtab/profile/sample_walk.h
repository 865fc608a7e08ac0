/* Goes through what perf shows as samples, in time order. Needs STAGE_SHOWN. */
#pragma once

#include "vtab/profile/profile.h"
#include "vtab/profile/selection.h"

typedef struct {
  const Profile *profile;
  const Selection *selection;
  bool by_reading;
  uint32_t next, end, next_reading, end_reading;

  uint32_t sample, event;
  Weight period;
} SampleWalk;

/* A NULL selection is all samples. `with_followers` gives each reading that rose, as perf does, unless the selection
 * has weights. */
static inline SampleWalk sample_walk(const Profile *profile, const Selection *selection, bool with_followers) {
  return (SampleWalk){profile, selection, with_followers && profile->has_readings && !(selection && selection->weights),
                      .end = selection ? selection->count : profile->samples.count};
}

static inline bool sample_walk_next(SampleWalk *walk) {
  const Profile *profile = walk->profile;
  const Selection *selection = walk->selection;
  for (;;) {
    while (walk->next_reading < walk->end_reading) {
      const Reading *reading = &profile->counters.readings.items[walk->next_reading++];
      if (!reading_is_shown(profile, reading)) continue;
      walk->event = profile->counters.tracks.items[reading->track].event;
      walk->period = reading->increase;
      return true;
    }
    if (walk->next == walk->end) return false;
    uint32_t place = walk->next++;
    walk->sample = selection ? selection_sample(selection, place) : place;
    if (!walk->by_reading) {
      walk->event = profile->samples.event[walk->sample];
      walk->period =
          selection && selection->weights ? selection_weight(selection, place) : sample_period(profile, walk->sample);
      return true;
    }
    walk->next_reading = profile->counters.first_reading[walk->sample];
    walk->end_reading = profile->counters.first_reading[walk->sample + 1];
  }
}
