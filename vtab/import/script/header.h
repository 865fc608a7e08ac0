/* What --header prints before the samples. */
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
  bool is_in_command; /* a command line may have line breaks */
} Header;

/* Takes any comment, and keeps what it knows. */
int header_read_line(Header *header, Text line, Strings *strings);

/* These give NULL if the header lacks it. `name` of an event is pooled. */
const char *header_text(const Header *header, const char *name);
const ListedEvent *header_event(const Header *header, const char *name);

void header_free(Header *header);
