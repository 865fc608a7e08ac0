/* Turns the options that choose samples into SQL. `profile` is 0, or 1 for the new side of a diff. */
#pragma once

#include "cli/report/request.h"

#define THREAD_FILTERS (OPTION(COMM) | OPTION(PID))
#define SAMPLE_FILTERS (THREAD_FILTERS | OPTION(TIME) | OPTION(UNDER) | OPTION(WHERE))
#define ALL_FILTERS (SAMPLE_FILTERS | OPTION(EVENT) | OPTION(OFF_CPU))

/* Gives --comm and --pid as a condition on the columns comm and pid, or NULL. */
const char *filter_threads(const Request *request);

/* Gives all the filters but --event as a condition on the columns of perf_script, or NULL. */
const char *filter_conditions(const Request *request, int profile);

/* These give the start and the end of --time as SQL to compare with ts, or NULL for an end that is left open. */
const char *filter_from(const Request *request, int profile);
const char *filter_to(const Request *request, int profile);

/* These give SQL for the columns ts and ts_end, clipped to the range of --time. */
const char *filter_clipped_start(const Request *request, int profile);
const char *filter_clipped_end(const Request *request, int profile);

/* Whether --off-cpu was given and must be answered from thread_state. It need not be if perf measured the sleeps
 * itself, as the event offcpu-time. */
bool filter_uses_sleeps(const Request *request, int profile);

/* Gives the text that follows FROM in a query of the chosen samples. `events` is a further condition, or NULL. */
const char *filter_samples(const Request *request, int profile, const char *events);

/* Gives the column of filter_samples that holds a sample's weight. */
const char *filter_weight(const Request *request, int profile);

/* Gives a subquery that makes a perf_selection of the chosen samples. Gives NULL if all samples count, since reports
 * are faster without a selection. */
const char *filter_selection(const Request *request, int profile, const char *events);

/* Gives the end of a message, which states the recording's length. It is empty unless --time was given. */
const char *filter_length_hint(const Request *request, int profile);

/* Says why a query of samples had no rows. */
const char *filter_why_empty(const Request *request);
