/* With --dedup_stack, hiperf keeps each process's call chains in one tree, and a sample names a node of it. */
#pragma once

#include "vtab/base/array.h"
#include "vtab/base/bytes.h"
#include "vtab/base/map.h"

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(uint64_t) nodes;
  Map node_by_index; /* and by pid */
} StackTable;

/* Leaves *in failed if it is damaged. */
int stack_table_parse(StackTable *table, Bytes *in);

/* Sets *entry to the entry at *stack, and moves *stack on to its caller. False at the end, or if a node is missing. */
bool stack_table_next(const StackTable *table, int32_t pid, uint64_t *stack, uint64_t *entry);

void stack_table_free(StackTable *table);
