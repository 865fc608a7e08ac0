/* Recognizes perf script's text by its head, and finds whether its samples have times and events. The parser knows a
 * sample's first line by those two columns. */
#pragma once

#include "vtab/import/input.h"

/* --header prints this line above and below the header. */
#define HEADER_RULE "# ========"

typedef struct {
  bool is_script;
  bool has_times, has_events;
} Layout;

Layout layout_of(const Head *head);
