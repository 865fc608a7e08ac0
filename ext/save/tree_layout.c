#include "ext/save/tree_layout.h"

#include "vtab/analysis/stack_text.h"

typedef struct {
  uint32_t size, heaviest_child;
  uint32_t run_end; /* the leaf that the heaviest children lead to */
} Subtree;

static int weigh_subtrees(const Model *model, Subtree *trees, Job *job) {
  for (uint32_t id = model->callsites.count; id-- > 0;) {
    TRY(job_poll_at(job, id));
    uint32_t parent = model->callsites.items[id].parent;
    trees[id].run_end = trees[id].size++ ? trees[trees[id].heaviest_child].run_end : id;
    if (parent == NO_ID) continue;
    if (!trees[parent].size || trees[id].size >= trees[trees[parent].heaviest_child].size)
      trees[parent].heaviest_child = id;
    trees[parent].size += trees[id].size;
  }
  return SQLITE_OK;
}

static int describe_callsites(TreeLayout *layout, const Stacks *stacks, const Subtree *trees, Job *job) {
  TRY(array_reserve(&layout->callsites, stacks->model->callsites.count));
  CallsiteRow *rows = layout->callsites.items;
  layout->callsites.count = stacks->model->callsites.count;
  for (uint32_t id = 0; id < layout->callsites.count; id++) {
    TRY(job_poll_at(job, id));
    const Callsite *callsite = &stacks->model->callsites.items[id];
    CallsiteRow parent = callsite->parent == NO_ID ? (CallsiteRow){.depth = NO_ID, id, NO_ID} : rows[callsite->parent];
    bool continues_run = callsite->parent != NO_ID && trees[callsite->parent].heaviest_child == id;
    StackWalk walk = stack_walk_at(stacks, callsite->frame);
    rows[id] = (CallsiteRow){callsite->frame, parent.depth + 1, continues_run ? parent.run : id,
                             stack_walk_in_kernel(&walk) ? parent.user_frame : callsite->frame};
    while (stack_walk_next(&walk)) rows[id].depth++;
  }
  return SQLITE_OK;
}

/* A run's rows are those of the run above it, in the same order, then a row for that run up to the parent callsite, and
 * last a row for itself. */
static int list_runs(TreeLayout *layout, const Model *model, const Subtree *trees, uint32_t *first_row, Job *job) {
  const CallsiteRow *callsites = layout->callsites.items;
  for (uint32_t id = 0; id < model->callsites.count; id++) {
    TRY(job_poll_at(job, id));
    if (callsites[id].run != id) continue;
    first_row[id] = layout->runs.count;
    uint32_t parent = model->callsites.items[id].parent;
    if (parent != NO_ID) {
      uint32_t above = callsites[parent].run;
      for (uint32_t at = first_row[above]; layout->runs.items[at].above != above; at++)
        TRY(array_push(&layout->runs, (RunRow){id, layout->runs.items[at].above, layout->runs.items[at].last}));
      TRY(array_push(&layout->runs, (RunRow){id, above, parent}));
    }
    TRY(array_push(&layout->runs, (RunRow){id, id, trees[id].run_end}));
  }
  return SQLITE_OK;
}

static int lay_out_runs(TreeLayout *layout, const Stacks *stacks, Job *job) {
  const Model *model = stacks->model;
  Subtree *trees = items_new_filled(model->callsites.count, sizeof *trees, 0);
  uint32_t *first_row = items_new(model->callsites.count, sizeof *first_row);
  int rc = trees && first_row ? weigh_subtrees(model, trees, job) : SQLITE_NOMEM;
  if (!rc) rc = describe_callsites(layout, stacks, trees, job);
  if (!rc) rc = list_runs(layout, model, trees, first_row, job);
  sqlite3_free(trees);
  sqlite3_free(first_row);
  return rc;
}

static int list_sampled(TreeLayout *layout, const Model *model, bool *is_sampled, KeyedColumn *by_hash, Job *job) {
  for (uint32_t sample = 0; sample < model->samples.count; sample++) {
    TRY(job_poll_at(job, sample));
    if (sample_callsite(model, sample) != NO_ID) is_sampled[sample_callsite(model, sample)] = true;
  }
  for (uint32_t id = 0; id < model->callsites.count; id++) {
    if (is_sampled[id]) TRY(chunked_push(by_hash, (Keyed){sort_key_of((int64_t)layout->hashes[id]), id}));
  }
  TRY(keyed_column_sort(by_hash));
  for (uint32_t i = 0; i < by_hash->count; i++) {
    if (!i || chunked_at(by_hash, i)->key != chunked_at(by_hash, i - 1)->key)
      TRY(array_push(&layout->sampled, chunked_at(by_hash, i)->id));
  }
  return SQLITE_OK;
}

int tree_layout_build(TreeLayout *layout, const Stacks *stacks, Job *job) {
  const Model *model = stacks->model;
  *layout = (TreeLayout){.hashes = items_new(model->callsites.count, sizeof *layout->hashes)};
  if (!layout->hashes) return SQLITE_NOMEM;
  TRY(stack_hash_all(stacks, layout->hashes));
  TRY(lay_out_runs(layout, stacks, job));
  bool *is_sampled = items_new_filled(model->callsites.count, sizeof *is_sampled, 0);
  KeyedColumn by_hash = {0};
  int rc = is_sampled ? list_sampled(layout, model, is_sampled, &by_hash, job) : SQLITE_NOMEM;
  sqlite3_free(is_sampled);
  chunked_free(&by_hash);
  return rc;
}

void tree_layout_free(TreeLayout *layout) {
  array_free(&layout->callsites);
  sqlite3_free(layout->hashes);
  array_free(&layout->runs);
  array_free(&layout->sampled);
}
