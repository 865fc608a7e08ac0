/* The numbers that a sample may carry. This one list drives their parsing, their storage, perf_sample_field and
 * saving, so a new field is one more line. */
#pragma once

#include "vtab/base/base.h"

/* X(ID, name in SQL, bit, shift, width): a perf.data sample has one 64-bit word for that bit of its sample_type, and
 * the field is `width` bits of the word, from `shift` up. Names are kept in saved files, so they never change. */
#define SAMPLE_FIELDS(X)                                  \
  X(PERIOD, "period", 8, 0, 64)                           \
  X(ADDR, "addr", 3, 0, 64)                               \
  X(WEIGHT, "mem_weight", 14, 0, 64)                      \
  X(INSTRUCTION_WEIGHT, "instruction_weight", 24, 32, 16) \
  X(PIPELINE_WEIGHT, "pipeline_weight", 24, 48, 16)       \
  X(DATA_SOURCE, "data_src", 15, 0, 64)                   \
  X(TRANSACTION, "transaction_flags", 17, 0, 64)          \
  X(PHYSICAL_ADDR, "phys_addr", 19, 0, 64)                \
  X(CGROUP, "cgroup_id", 21, 0, 64)                       \
  X(DATA_PAGE_SIZE, "data_page_size", 22, 0, 64)          \
  X(CODE_PAGE_SIZE, "code_page_size", 23, 0, 64)          \
  X(SAMPLE_COUNT, "sample_count", NO_BIT, 0, 0)

/* For a field that perf.data lacks. */
enum { NO_BIT = 64 };

/* A row with FIELD_SAMPLE_COUNT is the sum of that many samples. The field has this value if the file does not say. */
enum { UNKNOWN_SAMPLE_COUNT = 0 };

#define SAMPLE_FIELD_ID(id, ...) FIELD_##id,
typedef enum { SAMPLE_FIELDS(SAMPLE_FIELD_ID) FIELD_COUNT } SampleField;

/* A bit for each SampleField. */
typedef uint32_t FieldSet;
_Static_assert(FIELD_COUNT <= 32, "a FieldSet has a bit for each field");

typedef struct {
  const char *name;
  uint8_t bit, shift, width;
} FieldLayout;

extern const FieldLayout sample_fields[FIELD_COUNT];

/* Takes the lowest field out of a set that is not empty. */
static inline SampleField field_set_take(FieldSet *fields) {
  SampleField field = (SampleField)__builtin_ctz(*fields);
  *fields &= *fields - 1;
  return field;
}

/* Periods and weights are amounts, so SQL shows one above 63 bits as a REAL. Other fields show their bits. */
static inline bool field_is_amount(SampleField field) { return field == FIELD_PERIOD || field == FIELD_WEIGHT; }
