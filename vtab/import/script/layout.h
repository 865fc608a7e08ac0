/* Tells perf script's text from other text, and which columns mark its samples. */
#pragma once

#include "vtab/import/input.h"

typedef struct {
  bool is_script;
  bool has_times, has_events;
} Layout;

Layout layout_of(const Head *head);
