/* The distinct stacks of the samples, as recorded. One that was seen before costs one lookup. Once the samples have
 * their contexts, each pair of a stack and an address space gets its callsite once. */
#pragma once

#include "vtab/import/perf/link_register.h"
#include "vtab/import/perf/survey.h"

enum { WAITING_STACKS = 8 };

/* What a stack means in one layout, which is a number for a context's mappings. */
typedef struct {
  uint32_t callsite;
  StackFlaws flaws;
} Meaning;

typedef struct {
  uint32_t node;   /* in the tree; with `is_raw`, its place in `raw_stacks` instead */
  uint32_t layout; /* the first that it was met in, or NO_ID */
  uint32_t callsite;
  StackFlaws flaws; /* in that layout; unless `is_raw`, in all */
  bool is_raw;      /* it cannot be decoded without a context */
} StoredStack;

/* A RawStack whose chain's entries, markers too, are in the tree. */
typedef struct {
  RawStack form;
  uint32_t node;
  int32_t tid; /* whose user frames are to follow, if the chain is deferred */
} StoredRawStack;

/* Start with only `builder` and `links` set. */
typedef struct {
  Builder *builder;
  LinkMender links;
  AddressTree tree;
  CHUNKED(StoredStack) stacks;
  CHUNKED(StoredRawStack) raw_stacks;
  Map by_key;

  Map layouts;
  IdColumn layout_of_context; /* NO_ID until a sample needs it */
  Map by_layout;              /* a stack's meanings after its first */
  CHUNKED(Meaning) meanings;

  /* The last stacks are not in the tree yet. Each waits in the place of its number. */
  PlannedStack waiting[WAITING_STACKS];
  uint32_t first_waiting;

  PlannedStack spare;
  Buffer chain, joined;
} StackStore;

/* Any thread may call this. */
Key key_of_raw_stack(const RawStack *stack, int32_t tid);

/* NO_ID if the stack is new. */
static inline uint32_t stack_store_find(const StackStore *store, Key key) { return map_get(&store->by_key, key); }

/* Gives the stack's number, and stores it if it is new. */
int stack_store_add(StackStore *store, const RawStack *stack, int32_t tid, Key key, uint32_t *number);

/* Frees what only adding needs, unless settling will need it too. */
int stack_store_trim(StackStore *store);

/* Replaces the stack's number in each of these samples with its callsite. They must have their contexts. */
int stack_store_settle(StackStore *store, const Survey *survey, uint32_t first_row, uint32_t end_row);

void stack_store_free(StackStore *store);
