/* Keeps each distinct stack as it was recorded, so that a repeated stack costs one lookup. Once the samples have their
 * contexts, the store settles them: it finds the callsite for each pair of a stack and a layout, once. A layout is a
 * number that stands for a context's mappings. */
#pragma once

#include "vtab/import/perf/link_register.h"
#include "vtab/import/perf/survey.h"

enum { WAITING_STACKS = 8 };

/* What a stack means in one layout. */
typedef struct {
  uint32_t callsite;
  StackFlaws flaws;
} Meaning;

typedef struct {
  uint32_t node;   /* its leaf in the tree; with `is_raw`, its index in `raw_stacks` instead */
  uint32_t layout; /* the first layout in which it was settled, or NO_ID */
  uint32_t callsite;
  StackFlaws flaws; /* in that layout; they are the same in all layouts unless `is_raw` */
  bool is_raw;      /* it cannot be decoded without a context */
} StoredStack;

/* A RawStack that waits for its context. Its chain is kept in the tree undecoded, markers included. */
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
  Map by_layout;              /* finds a stack's meanings in layouts other than its first */
  CHUNKED(Meaning) meanings;

  /* The newest stacks wait here while their entries in the tree are prefetched. Each is at its number modulo the
   * size. */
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
