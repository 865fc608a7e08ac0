/* The kernel's perf_mem_data_src: what the hardware said of one access to memory. */
#pragma once

#include "vtab/base/array.h"

typedef enum { OP_UNKNOWN, OP_LOAD, OP_STORE, OP_PREFETCH, OP_EXEC } MemoryOp;

/* How `perf c2c` classes a load. */
typedef struct {
  bool is_local_hitm, is_remote_hitm, is_peer;
} Contention;

/* False if every part of the value says "not available", as it does for an event that is not about memory. */
bool source_says_anything(uint64_t source);

MemoryOp source_op(uint64_t source);
Contention source_contention(uint64_t source);

/* These give NULL where the hardware did not say. */
const char *source_op_name(uint64_t source);
const char *source_snoop(uint64_t source);
const char *source_tlb(uint64_t source);
const char *source_blocked(uint64_t source);

/* These give 1, 0, or NO_VALUE. */
int64_t source_is_hit(uint64_t source);
int64_t source_is_locked(uint64_t source);
int64_t source_is_remote(uint64_t source);

/* Appends the level, or several joined by " or ", or nothing. */
int source_append_level(uint64_t source, Buffer *text);
