/* The state of the aggregates that take folded stacks: a tree of names with one or two weights. */
#pragma once

#include "ext/core/function.h"
#include "vtab/base/code.h"

enum { TREE_ROOT = 0, MAX_WEIGHTS = 2 };

/* A parent's id is below its children's. */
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

/* A row that is not in the tree yet. Rows wait for each other so that their cache misses overlap. */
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

/* The step of an aggregate whose arguments are a stack, that many weights, and perhaps a label. */
int stack_tree_add(Call *call, int weight_count);

/* The same for one weight. */
int stack_tree_step(Call *call);

/* Adds the rows that still wait. Call it before reading the nodes. */
int stack_tree_settle(StackTree *tree);
void stack_tree_clear(void *state);
