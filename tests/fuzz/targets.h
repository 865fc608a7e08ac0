/* The fuzz targets, and the helpers that they share. fuzzer.c gives each target its name. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include "vtab/base/bytes.h"
#include "vtab/base/job.h"

/* A connection that has the extension, and sched.data attached as `perf`. */
extern sqlite3 *shared_db;

/* Aborts unless the condition holds, so that libFuzzer keeps the input. `what` states the condition in words. */
static inline void require(bool condition, const char *what) {
  if (condition) return;
  (void)fprintf(stderr, "expected, but not true: %s\n", what);
  abort();
}

void replace_file(const char *path, Bytes content);

/* An input may have several parts, with a line of four dashes between them. This takes the next part. */
Bytes take_part(Bytes *input);

/* The caller frees the result. */
char *copy_as_text(Bytes bytes);

/* file_targets.c */
void fuzz_recording(Bytes input);
void fuzz_symbols(Bytes input);
void fuzz_saved(Bytes input);
void fuzz_binary(Bytes input);

/* parser_targets.c */
void fuzz_code(Bytes input);
void fuzz_tracepoints(Bytes input);
void fuzz_shell_text(Bytes input);

/* sql_targets.c */
void fuzz_values(Bytes input);
void fuzz_perfettosql(Bytes input);
void fuzz_module_arguments(Bytes input);
