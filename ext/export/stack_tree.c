#include "ext/export/stack_tree.h"

#include <float.h>

static int split(StackTree *tree, const char *stack, size_t size) {
  Key path = {0};
  tree->path.count = 0;
  for (const char *end = stack + size, *stop; stack <= end; stack = stop + 1) {
    if (!(stop = memchr(stack, ';', (size_t)(end - stack)))) stop = end;
    path = key_join(path, key_of_bytes(stack, (size_t)(stop - stack)));
    TRY(array_push(&tree->path, (PathStep){path, stack, (size_t)(stop - stack)}));
  }
  return SQLITE_OK;
}

/* A new stack shares most of its path with known ones, so the search for that starts at the leaf. */
static int add_stack(StackTree *tree, uint32_t *node) {
  const PathStep *steps = tree->path.items;
  uint32_t known = tree->path.count;
  while (known && (*node = map_get(&tree->by_path, steps[known - 1].path)) == NO_ID) known--;
  if (!known) *node = TREE_ROOT;
  for (const PathStep *step = steps + known; step < steps + tree->path.count; step++) {
    StackNode child = {.parent = *node};
    TRY(strings_intern(&tree->strings, step->size ? step->name : UNKNOWN_NAME, step->size ? step->size : SIZE_MAX,
                       &child.name));
    TRY(map_intern(&tree->by_path, step->path, &tree->nodes, node, child));
  }
  return SQLITE_OK;
}

static int find_node(StackTree *tree, const char *stack, size_t size, uint32_t *node) {
  Key key = key_of_bytes(stack, size);
  if ((*node = map_get(&tree->by_stack, key)) != NO_ID) return SQLITE_OK;
  if (!tree->nodes.count) TRY(array_push(&tree->nodes, (StackNode){.name = "all", .parent = NO_ID}));
  TRY(split(tree, stack, size));
  TRY(add_stack(tree, node));
  return map_put(&tree->by_stack, key, *node);
}

static int read_text(Call *call, int index, const char **text, size_t *size) {
  *text = call_is_null(call, index) ? "" : (const char *)sqlite3_value_text(call->arguments[index]);
  *size = (size_t)sqlite3_value_bytes(call->arguments[index]);
  return *text ? SQLITE_OK : SQLITE_NOMEM;
}

int stack_tree_add(Call *call, int weight_count) {
  StackTree *tree = call->state;
  int label = 1 + weight_count;
  const char *text;
  size_t size;
  if (!tree->label && call->count > label && !call_is_null(call, label)) {
    TRY(read_text(call, label, &text, &size));
    TRY(strings_intern(&tree->strings, text, size, &tree->label));
  }
  uint32_t node;
  TRY(read_text(call, 0, &text, &size));
  TRY(find_node(tree, text, size, &node));
  for (int i = 1; i < label; i++) {
    Weight weight;
    TRY(call_number(call, i, "weight", &weight));
    if (weight < 0 || weight > DBL_MAX) {
      return job_fail(&call->job,
                      "%s got the weight %s; weights must be finite and not negative, so leave out rows such as those "
                      "with a dur of -1",
                      call->function->name, value_for_message(call->arguments[i]));
    }
    tree->nodes.items[node].weights[i - 1] += weight;
  }
  return SQLITE_OK;
}

int stack_tree_step(Call *call) { return stack_tree_add(call, 1); }

void stack_tree_clear(void *state) {
  StackTree *tree = state;
  array_free(&tree->nodes);
  map_free(&tree->by_stack);
  map_free(&tree->by_path);
  array_free(&tree->path);
  strings_free(&tree->strings);
}
