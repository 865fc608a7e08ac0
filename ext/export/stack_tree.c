#include "ext/export/stack_tree.h"

#include <float.h>

enum { MOST_WAITING_ROWS = 64, MOST_WAITING_BYTES = 64 << 10, USUAL_NEW_STEPS = 5 };

static int split(StackTree *tree, const char *stack, size_t size) {
  Key path = {0};
  tree->path.count = 0;
  for (const char *end = stack + size, *stop; stack <= end; stack = stop + 1) {
    if (!(stop = memchr(stack, ';', (size_t)(end - stack)))) stop = end;
    Key name = key_of_bytes(stack, (size_t)(stop - stack));
    path = key_join(path, name);
    TRY(array_push(&tree->path, (PathStep){path, name, stack, (size_t)(stop - stack)}));
  }
  return SQLITE_OK;
}

static int find_name(StackTree *tree, const PathStep *step, uint32_t *id) {
  if ((*id = map_get(&tree->by_name, step->name_key)) != NO_ID) return SQLITE_OK;
  const char *name;
  TRY(strings_intern(&tree->strings, step->size ? step->name : UNKNOWN_NAME, step->size ? step->size : SIZE_MAX,
                     &name));
  TRY(map_intern(&tree->by_text, key_of_pointer(name), &tree->names, id, name));
  return map_put(&tree->by_name, step->name_key, *id);
}

/* A new stack usually shares most of its path with known stacks, so the search for its longest known prefix starts at
 * the leaf. */
static int add_stack(StackTree *tree, uint32_t *node) {
  const PathStep *steps = tree->path.items;
  uint32_t known = tree->path.count;
  for (uint32_t i = known - MIN(known, USUAL_NEW_STEPS); i < known; i++) map_prefetch(&tree->by_path, steps[i].path);
  while (known && (*node = map_get(&tree->by_path, steps[known - 1].path)) == NO_ID) known--;
  if (!known) *node = TREE_ROOT;
  for (const PathStep *step = steps + known; step < steps + tree->path.count; step++) {
    StackNode child = {.parent = *node};
    TRY(find_name(tree, step, &child.name));
    TRY(map_intern(&tree->by_path, step->path, &tree->nodes, node, child));
  }
  return SQLITE_OK;
}

static int find_node(StackTree *tree, WaitingRow *row, uint32_t text_start) {
  if ((row->node = map_get(&tree->by_stack, row->stack)) != NO_ID) return SQLITE_OK;
  if (!tree->nodes.count) TRY(array_push(&tree->nodes, (StackNode){.name = NO_ID, .parent = NO_ID}));
  TRY(split(tree, tree->texts.items ? (const char *)tree->texts.items + text_start : "", row->text_end - text_start));
  TRY(add_stack(tree, &row->node));
  return map_put(&tree->by_stack, row->stack, row->node);
}

int stack_tree_settle(StackTree *tree) {
  WaitingRow *rows = tree->waiting.items;
  uint32_t count = tree->waiting.count;
  tree->waiting.count = tree->texts.count = 0;
  for (uint32_t i = 0; i < count; i++) {
    TRY(find_node(tree, &rows[i], i ? rows[i - 1].text_end : 0));
    __builtin_prefetch(tree->nodes.items[rows[i].node].weights);
  }
  for (uint32_t i = 0; i < count; i++) {
    for (int side = 0; side < tree->weight_count; side++)
      tree->nodes.items[rows[i].node].weights[side] += rows[i].weights[side];
  }
  return SQLITE_OK;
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
  TRY(read_text(call, 0, &text, &size));
  TRY(array_reserve(&tree->waiting, tree->waiting.count + 1));
  WaitingRow *row = &tree->waiting.items[tree->waiting.count];
  row->stack = key_of_bytes(text, size);
  map_prefetch(&tree->by_stack, row->stack);
  for (int i = 1; i < label; i++) {
    Weight weight;
    TRY(call_number(call, i, "weight", &weight));
    if (weight < 0 || weight > DBL_MAX) {
      return job_fail(&call->job,
                      "%s got the weight %s; weights must be finite and not negative, so leave out rows such as those "
                      "with a dur of -1",
                      call->function->name, value_for_message(call->arguments[i]));
    }
    row->weights[i - 1] = weight;
  }
  TRY(buffer_append(&tree->texts, text, size));
  row->text_end = tree->texts.count;
  tree->weight_count = weight_count;
  tree->waiting.count++;
  bool has_room = tree->waiting.count < MOST_WAITING_ROWS && tree->texts.count < MOST_WAITING_BYTES;
  return has_room ? SQLITE_OK : stack_tree_settle(tree);
}

int stack_tree_step(Call *call) { return stack_tree_add(call, 1); }

void stack_tree_clear(void *state) {
  StackTree *tree = state;
  array_free(&tree->waiting);
  array_free(&tree->texts);
  array_free(&tree->nodes);
  map_free(&tree->by_stack);
  map_free(&tree->by_path);
  map_free(&tree->by_name);
  map_free(&tree->by_text);
  array_free(&tree->names);
  array_free(&tree->path);
  strings_free(&tree->strings);
}
