/* Gathers folded stacks, such as "main;parse;read", into a tree of names with one or two weights. This is the state of
 * perf_flamegraph, perf_flamegraph_diff and perf_pprof. */
#pragma once

#include "ext/core/function.h"
#include "vtab/base/code.h"

enum { TREE_ROOT = 0, MAX_WEIGHTS = 2 };

/* A parent's id is smaller than its children's. */
typedef struct {
  Weight weights[MAX_WEIGHTS]; /* of the stacks that end here */
  uint32_t name;               /* in StackTree.names; NO_ID for the root */
  uint32_t parent;
} StackNode;

typedef struct {
  Key path, name_key;
  const char *name;
  size_t size;
} PathStep;

/* A row that is not in the tree yet. Rows are added in batches, so that their cache misses overlap. */
typedef struct {
  Weight weights[MAX_WEIGHTS];
  Key stack;
  uint32_t text_end; /* in StackTree.texts */
  uint32_t node;
} WaitingRow;

typedef struct {
  ARRAY(WaitingRow) waiting;
  Buffer texts;           /* of the waiting rows */
  ARRAY(StackNode) nodes; /* empty, or TREE_ROOT first */
  Map by_stack, by_path;  /* from the hash of a stack's text, and from that of its names one after another */
  ARRAY(PathStep) path;   /* of the stack at hand */
  Map by_name, by_text;   /* from the hash of a name as given, and from its valid text, to that text in `names` */
  ARRAY(const char *) names;
  Strings strings;
  int weight_count;
  const char *label; /* the first title or unit that was not NULL */
} StackTree;

/* Adds a row of an aggregate whose arguments are a stack, `weight_count` weights, and an optional label. */
int stack_tree_add(Call *call, int weight_count);

/* Calls stack_tree_add with one weight. */
int stack_tree_step(Call *call);

/* Adds the rows that still wait. Call it before reading the nodes. */
int stack_tree_settle(StackTree *tree);
void stack_tree_clear(void *state);
