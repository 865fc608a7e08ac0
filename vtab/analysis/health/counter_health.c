#include "vtab/analysis/health/counter_health.h"

typedef struct {
  Weight enabled, running;
  int64_t falls;
  bool is_approximate, has_time_running;
} CounterTally;

/* A thread has a counter on each CPU, and all of them are enabled whenever it runs. Its time enabled is therefore the
 * longest of theirs, and not the sum. They were last read at different moments, so the result is approximate. */
static int tally_tracks(const Counters *counters, CounterTally *events, Map *longest_by_thread) {
  for (uint32_t i = 0; i < counters->tracks.count; i++) {
    const Track *track = &counters->tracks.items[i];
    if (sample_file(counters->model, reading_at(counters, track->last_reading)->sample)->is_checked) continue;
    CounterTally *event = &events[track->event];
    bool is_shared = track->cpu != NO_ID && track->utid != NO_ID;
    Key key = {track->utid, track->event};
    uint32_t longest = is_shared ? map_get(longest_by_thread, key) : NO_ID;
    uint64_t counted = longest == NO_ID ? 0 : counters->tracks.items[longest].time_enabled;
    event->falls += track->falls;
    event->running += track->time_running;
    event->is_approximate |= is_shared;
    event->has_time_running |= track->has_time_running;
    if (track->time_enabled <= counted) continue;
    event->enabled += track->time_enabled - counted;
    if (is_shared) TRY(map_put(longest_by_thread, key, i));
  }
  return SQLITE_OK;
}

static int check_counter(const Event *event, const CounterTally *tally, Strings *strings, Findings *findings) {
  if (tally->falls) {
    TRY(findings_add(
        findings, strings, (Finding){"counter", event->label, .samples = tally->falls, .pct = NAN},
        "The value went backwards, or came from a thread that had lost its id, so the increase at these samples "
        "is NULL and totals are too low. Record again, and make sure that nothing else resets the counters."));
  }
  double idle = tally->enabled ? (double)(100 * (1 - tally->running / tally->enabled)) : 0;
  if (!tally->has_time_running || idle <= (tally->is_approximate ? 10 : 0)) return SQLITE_OK;
  return findings_add(findings, strings, (Finding){"multiplexed", event->label, .samples = NO_VALUE, .pct = idle},
                      "Its group was off the hardware for %.1f%% of the time, and counts are not scaled. Multiply by "
                      "time_enabled / time_running for an estimate, or record fewer counters.",
                      idle);
}

int counter_health_check(const Counters *counters, Findings *findings) {
  const Model *model = counters->model;
  CounterTally *events = items_new_filled(model->events.count, sizeof *events, 0);
  Map longest_by_thread = {0};
  int rc = events ? tally_tracks(counters, events, &longest_by_thread) : SQLITE_NOMEM;
  for (uint32_t i = 0; !rc && i < model->events.count; i++)
    rc = check_counter(&model->events.items[i], &events[i], model->strings, findings);
  sqlite3_free(events);
  map_free(&longest_by_thread);
  return rc;
}
