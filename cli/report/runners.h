/* The function that runs each subcommand, listed by its file. Each returns the exit status. */
#pragma once

#include "cli/report/request.h"

/* functions.c */
int run_report(Request *request);
int run_callers(Request *request);
int run_callees(Request *request);
int run_annotate(Request *request);
int run_source(Request *request);

/* summaries.c */
int run_threads(Request *request);
int run_syscalls(Request *request);
int run_memory(Request *request);
int run_stat(Request *request);
int run_health(Request *request);

/* exports.c */
int run_flamegraph(Request *request);
int run_export(Request *request);
int run_save(Request *request);

/* diff.c */
int run_diff(Request *request);

/* describe.c */
int run_describe(Request *request);
