/* Parses the arguments of CREATE VIRTUAL TABLE, which SQLite hands over as the user wrote them. */
#pragma once

#include "vtab/base/arena.h"
#include "vtab/base/job.h"

/* The names of the module, the schema and the table come before the arguments. */
enum { WORD_MODULE, WORD_SCHEMA, WORD_TABLE, FIRST_ARGUMENT };

/* [schema.]table [PARTITIONED column], without quotes. What was left out is NULL. */
typedef struct {
  const char *schema, *table, *partition;
} SideName;

int argument_read_side(const char *text, Arena *names, SideName *side, Job *job);

/* Whether the text is an integer literal of 64 bits. */
bool argument_read_integer(const char *text, int64_t *integer);
