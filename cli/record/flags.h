/* Chooses perf's flags, by what the user wants to see and what this machine lets them record. */
#pragma once

#include <stdbool.h>

#include "cli/common/words.h"

#define PERF_REMEDY "install it: the package is linux-perf on Debian, linux-tools-generic on Ubuntu, and perf elsewhere"

typedef struct {
  bool off_cpu, syscalls;
  char *call_graph; /* as perf's --call-graph takes it, or NULL */
  bool own_events;  /* the user gave -e */
  char *frequency;  /* or NULL */
} Wishes;

/* Fails, with the remedy, if perf is missing or may not record. */
void flags_add(Words *command, const Wishes *wishes);
