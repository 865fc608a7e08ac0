/* The state of the aggregates that take folded stacks: a tree of names with one or two weights. */
#pragma once

#include "ext/core/function.h"
#include "vtab/base/code.h"

enum { TREE_ROOT = 0, MAX_WEIGHTS = 2 };

/* A parent's id is below its children's. */
typedef struct {
  Weight weights[MAX_WEIGHTS]; /* of the stacks that end here */
  const char *name;
  uint32_t parent;
} StackNode;

typedef struct {
  Key path;
  const char *name;
  size_t size;
} PathStep;

typedef struct {
  ARRAY(StackNode) nodes; /* empty, or TREE_ROOT first */
  Map by_stack, by_path;  /* from the hash of a stack's text, and from that of its names one after another */
  ARRAY(PathStep) path;   /* of the stack at hand */
  Strings strings;
  const char *label; /* the first title or unit that was not NULL */
} StackTree;

/* The step of an aggregate whose arguments are a stack, that many weights, and perhaps a label. */
int stack_tree_add(Call *call, int weight_count);

/* The same for one weight. */
int stack_tree_step(Call *call);
void stack_tree_clear(void *state);
