/* Go's table of functions, the pclntab, in each layout that it has had. */
#pragma once

#include "vtab/base/job.h"
#include "vtab/base/sort.h"
#include "vtab/binary/go_image.h"

/* Each layout is named after the first release that had it. */
typedef enum { GO_NO_TABLE, GO_1_2, GO_1_16, GO_1_18, GO_1_20 } GoLayout;

typedef struct {
  GoImage image;
  GoLayout layout;
  uint8_t instruction_size;
  uint32_t function_count;
  uint64_t text; /* what the functions' addresses count from */
  Bytes module;  /* the runtime's record of where everything is; empty before Go 1.5 */
  Bytes names, file_ids, file_names, runs, index, functions;
} GoTable;

typedef struct {
  uint64_t start, next_start;
  const char *name;
  uint32_t frame_sizes, files, lines; /* the offsets of its GoRuns for these three, or 0 */
  uint32_t first_file_id;
  Bytes more_runs, extras; /* offsets of further runs (Go's pcdata), and other data (its funcdata) */
} GoFunction;

/* A value, such as a line number, for each stretch of a function's code. A run's key is the address where the stretch
 * ends, and its id is the value, or NO_ID for none. */
typedef ARRAY(Keyed) GoRuns;

/* With `image` open, finds the table. Leaves GO_NO_TABLE if it is damaged or of a layout that is not known. */
int go_table_open(GoTable *table, const Job *job);

/* Functions are in the order of their addresses. False if this one is damaged. */
bool go_function_at(const GoTable *table, uint32_t index, GoFunction *function);

/* The index of the function whose code or padding holds the address, or NO_ID. */
uint32_t go_function_holding(const GoTable *table, uint64_t address);

int go_runs_read(const GoTable *table, const GoFunction *function, uint32_t offset, GoRuns *runs);
uint32_t go_runs_value(const GoRuns *runs, uint64_t address);

/* These two give NULL if there is none. */
const char *go_name_at(const GoTable *table, uint32_t offset);
const char *go_file_name(const GoTable *table, const GoFunction *function, uint32_t file);

/* Sets *place to the address of an extra, or from Go 1.18 on to its offset. False if the function has no such extra. */
bool go_function_extra(const GoTable *table, const GoFunction *function, uint32_t kind, uint64_t *place);
