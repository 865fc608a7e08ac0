/* Tells perf script's text from other text, and which columns mark its samples. */
#pragma once

#include "vtab/import/input.h"

/* --header prints it above and below its lines. */
#define HEADER_RULE "# ========"

typedef struct {
  bool is_script;
  bool has_times, has_events;
} Layout;

Layout layout_of(const Head *head);
