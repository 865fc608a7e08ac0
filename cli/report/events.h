/* Chooses the events that a subcommand shows. They are shown apart, and never added together. */
#pragma once

#include "cli/report/request.h"

/* What to show when the user names no event. */
typedef enum {
  EVERY_EVENT,
  MAIN_EVENTS, /* those of the scheduler and of system calls are left out, unless there is no other */
  ONE_EVENT,
} EventChoice;

typedef struct {
  const char *condition; /* on the column event; NULL if every event is chosen */
  const char *first;     /* the label of the best one */
  bool count_time;       /* whether all their weights are nanoseconds */
} Events;

/* Events are named as in the first profile. The request's closing note says which were passed over. */
Events events_choose(Request *request, EventChoice choice);

/* The condition, or one that is always true. */
const char *events_condition(const Events *events);

/* Whether periods are shown as times. CSV and JSON have the same columns whatever the event. */
bool events_show_time(const Request *request, const Events *events);

/* Whether samples are counted. Where a row is a sum of many, the count of rows would mislead a table's reader. */
bool events_show_samples(const Request *request, const Events *events);

/* The argument of perf_flamegraph that names the first event's unit, and says which way up to draw. */
const char *events_flamegraph_options(const Request *request, const Events *events);

/* The column that heads a table. The event behind --off-cpu would mean little to a reader. */
const char *events_heading(const Request *request, const char *column);
