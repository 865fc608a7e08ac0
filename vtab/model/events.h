/* What was counted or sampled. All text is pooled. */
#pragma once

#include "vtab/base/matching.h"
#include "vtab/base/string_pool.h"

enum { MAX_EVENTS = 65535 };

typedef struct {
  const char *name;
  const char *identity; /* what it counts, in words that are the same on any machine; saved files keep it */
  uint64_t variant;     /* separates a file's events that share an identity but count different things */
  const char *cgroup, *cmdline;
  const char *unit; /* NULL for a plain count; ignored with `counts_time` */
  uint32_t type;    /* with `config`, the kernel's numbers for the event; NO_ID if the file has only a name */
  uint64_t config;
  uint64_t rate;  /* the period that was asked for, or with `is_frequency` the samples in a second */
  uint32_t group; /* NO_ID outside a {a,b} group */
  bool is_frequency, is_leader, is_tracepoint;
  bool counts_time; /* periods are nanoseconds */
  bool has_history; /* samples have the last branches */
  bool is_read;     /* samples may hold its value */

  /* An importer may leave these three for events_label to fill. */
  const char *label, *column_name;
  uint32_t column; /* the first event with this column name */
} Event;

typedef ARRAY(Event) Events;

static inline const char *event_unit(const Event *event) {
  return event->counts_time ? "ns" : event->unit ? event->unit : "count";
}

/* Gives each event a label and a column name that tell it from the others. */
int events_label(Events *events, Strings *strings);

/* Finds the events of two lists that count the same thing. The caller frees the matching whatever happens. */
int events_pair(const Events *old, const Events *new, Matching *matching);
