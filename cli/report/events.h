/* Chooses the events that a subcommand shows. They are shown apart, and never added together. */
#pragma once

#include "cli/report/request.h"

/* Says which events to show when the user names none. */
typedef enum {
  EVERY_EVENT,
  MAIN_EVENTS,  /* Scheduler and system call events are left out, unless there are no others. */
  GATED_EVENTS, /* Like MAIN_EVENTS, but an event without samples stays, since it may have grown from nothing. */
  ONE_EVENT,
} EventChoice;

typedef struct {
  const char *condition; /* on the column event; NULL if every event is chosen */
  const char *first;     /* the label of the chosen event that events.sql ranks first */
  bool count_time;       /* whether all their weights are nanoseconds */
} Events;

/* Looks the events up in the first profile. Sets the request's closing note if an event that has samples is left
 * out. */
Events events_choose(Request *request, EventChoice choice);

/* Gives events->condition, or a condition that is always true in place of NULL. */
const char *events_condition(const Events *events);

/* Whether periods are shown as times. CSV and JSON have the same columns whatever the event. */
bool events_show_time(const Request *request, const Events *events);

/* Whether to show a count of samples. A table leaves it out for folded stacks and pprof files, where one row sums many
 * samples and a count of rows would mislead. */
bool events_show_samples(const Request *request, const Events *events);

/* Gives the `options` argument of perf_flamegraph, which has the first event's unit and the direction to draw in. */
const char *events_flamegraph_options(const Request *request, const Events *events);

/* Gives SQL for the column `event`, which heads a table. With --off-cpu it says "time asleep", since the name of the
 * scheduler's event would mean little to a reader. */
const char *events_heading(const Request *request, const char *column);
