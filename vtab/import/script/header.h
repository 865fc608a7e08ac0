/* Reads the comment lines that perf script --header prints before the samples. */
#pragma once

#include "vtab/import/event_kinds.h"
#include "vtab/import/words.h"
#include "vtab/model/model.h"

typedef struct {
  const char *name;
  EventKind kind;
  uint64_t rate;
  bool is_frequency;
} ListedEvent;

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(Fact) facts;
  ARRAY(ListedEvent) events;
  Map event_by_name;
  bool is_in_command; /* the last line was the command, which may go on in further lines */
} Header;

/* Takes any comment line. Keeps it if it describes an event or gives a known fact. */
int header_read_line(Header *header, Text line, Strings *strings);

/* These two look up a fact and an event, and give NULL if the header lacks it. An event's `name` must be pooled. */
const char *header_text(const Header *header, const char *name);
const ListedEvent *header_event(const Header *header, const char *name);

void header_free(Header *header);
