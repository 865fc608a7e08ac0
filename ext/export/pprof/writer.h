/* Writes a gzipped protocol buffer, as pprof's profile.proto defines it. Its parts may be added in any order. */
#pragma once

#include "vtab/base/job.h"
#include "vtab/base/map.h"

/* Zero-initialise to start. Texts are told apart by their addresses, so they must outlive the writer. A NULL text means
 * "". */
typedef struct {
  Buffer profile, message, inner;
  uint32_t strings, functions;
  Map string_ids, function_ids;
} PprofWriter;

typedef struct {
  uint64_t start, end, offset;
  const char *file, *build_id;
  bool has_lines, has_inlines;
} PprofMapping;

typedef struct {
  const char *name, *symbol, *file;
  uint32_t line; /* 0 if not known */
} PprofLine;

/* A label has a number if its text is NULL. */
typedef struct {
  const char *key, *text;
  int64_t number;
} PprofLabel;

typedef struct {
  const IdArray *locations;  /* innermost first */
  uint32_t type, type_count; /* the values of the other types are 0 */
  uint64_t value;
  const PprofLabel *labels;
  uint32_t label_count;
} PprofSample;

/* The unit "ns" stands for nanoseconds. */
int pprof_add_sample_type(PprofWriter *writer, const char *name, const char *unit);
int pprof_set_default_type(PprofWriter *writer, const char *name);
int pprof_set_duration(PprofWriter *writer, uint64_t ns);

/* Ids start at 1. pprof takes the first mapping that is added for the program's. */
int pprof_add_mapping(PprofWriter *writer, uint32_t id, const PprofMapping *mapping);

/* The lines are innermost first. Without any, pprof shows the mapping's name. */
int pprof_add_location(PprofWriter *writer, uint32_t id, uint32_t mapping, uint64_t address, const PprofLine *lines,
                       uint32_t line_count);
int pprof_add_sample(PprofWriter *writer, const PprofSample *sample);

/* pprof's values are integers. This adds a weight to the running total of its type, and rounds it into *value so that
 * the values add up to the rounded total. */
int pprof_round(Weight *total, Weight weight, uint64_t *value, Job *job);

/* Appends the file to `out`. */
int pprof_finish(const PprofWriter *writer, Buffer *out, Job *job);
void pprof_writer_free(PprofWriter *writer);
