/* The tracks of a Firefox profile. The viewer adds up all samples of a track, so a thread has one track for each event.
 * One of them, its main track, also holds the thread's markers. */
#pragma once

#include "ext/export/firefox/code.h"
#include "vtab/analysis/selection.h"

enum { MILLISECONDS = 6 }; /* the decimals that turn nanoseconds into milliseconds */

typedef struct {
  uint32_t utid;  /* NO_ID for samples that have no thread */
  uint32_t event; /* NO_ID for a thread that has only markers */
  Columns samples, markers;
} ThreadTrack;

/* Times are in nanoseconds. Set `profile`, `selection` and the budget's job, and zero the rest. */
typedef struct {
  const Profile *profile;
  const Selection *selection;
  Budget budget;
  Code code;
  ARRAY(ThreadTrack) tracks;
  Map track_by_event, main_track; /* by utid and event; by utid, the track that has the thread's markers */
  ARRAY(int64_t) origins;         /* for each run, the time that is shown as 0 */
  uint32_t cpu_event;             /* whose periods draw the graphs of CPU use, or NO_ID */
  int64_t first_ts, last_ts;      /* of the selected samples; NO_VALUE if none has a time */
  Buffer data, scratch;
} Timeline;

int timeline_add_samples(Timeline *timeline);

/* Call this after timeline_add_samples. */
int timeline_add_markers(Timeline *timeline);

/* The array that tells the viewer how to show the markers. */
extern const char marker_schemas[];

void timeline_free(Timeline *timeline);

/* Finds the thread's main track. If the thread has no track, adds one without samples. */
int timeline_main_track(Timeline *timeline, uint32_t utid, ThreadTrack **track);

/* Gives the time since the start of the sample's run, or 0 if the sample has no time. */
int64_t timeline_sample_time(const Timeline *timeline, uint32_t sample);

/* Whether a selection replaces the periods by its own weights, whose unit is not known. */
static inline bool timeline_is_weighed(const Timeline *timeline) {
  return timeline->selection && timeline->selection->weights;
}

static inline bool track_counts_time(const Timeline *timeline, const ThreadTrack *track) {
  return track->event != NO_ID && !timeline_is_weighed(timeline) &&
         timeline->profile->model.events.items[track->event].counts_time;
}

static inline bool track_is_idle(const Timeline *timeline, const ThreadTrack *track) {
  return track->utid != NO_ID && timeline->profile->scheduling.threads.list.items[track->utid].is_idle;
}

static inline bool track_shows_cpu_use(const Timeline *timeline, const ThreadTrack *track) {
  return track->event != NO_ID && track->event == timeline->cpu_event && !track_is_idle(timeline, track);
}

/* The difference is clamped, since the times in a damaged file may be too far apart for 63 bits. */
static inline int64_t time_since(int64_t origin, int64_t ts) {
  int64_t time;
  return __builtin_sub_overflow(ts, origin, &time) ? INT64_MAX : MAX(time, 0);
}
