/* Turns the options that choose samples into SQL. `profile` is 0, or 1 for the new side of a diff. */
#pragma once

#include "cli/report/request.h"

#define THREAD_FILTERS (OPTION(COMM) | OPTION(PID))
#define SAMPLE_FILTERS (THREAD_FILTERS | OPTION(TIME) | OPTION(UNDER) | OPTION(WHERE))
#define ALL_FILTERS (SAMPLE_FILTERS | OPTION(EVENT) | OPTION(OFF_CPU))

/* A condition on the columns comm and pid, or NULL. */
const char *filter_threads(const Request *request);

/* A condition on the columns of perf_script, or NULL. */
const char *filter_conditions(const Request *request, int profile);

/* The ends of --time as values of ts, or NULL where it is open. */
const char *filter_from(const Request *request, int profile);
const char *filter_to(const Request *request, int profile);

/* The columns ts and ts_end, cut to --time. */
const char *filter_clipped_start(const Request *request, int profile);
const char *filter_clipped_end(const Request *request, int profile);

/* Whether --off-cpu is answered from the scheduler's states. Otherwise perf itself measured the sleeps. */
bool filter_uses_sleeps(const Request *request, int profile);

/* What follows FROM in a query of the chosen samples. `events` is a further condition, or NULL. */
const char *filter_samples(const Request *request, int profile, const char *events);

/* The column of those samples that has their weight. */
const char *filter_weight(const Request *request, int profile);

/* A subquery that gives a perf_selection. It is NULL where all samples count, since reports are then faster. */
const char *filter_selection(const Request *request, int profile, const char *events);

/* A clause that gives the recording's length if --time was given, and is otherwise empty. */
const char *filter_length_hint(const Request *request, int profile);

/* Says why a query of samples had no rows. */
const char *filter_why_empty(const Request *request);
