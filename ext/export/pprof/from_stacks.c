/* perf_pprof writes folded stacks as a pprof profile, in which each name is one location. */
#include "ext/core/function.h"
#include "ext/export/pprof/writer.h"
#include "ext/export/stack_tree.h"

enum { ONLY_MAPPING = 1 };

static int add_samples(PprofWriter *writer, const StackTree *tree, IdArray *locations, Job *job) {
  const StackNode *nodes = tree->nodes.items;
  Weight total = 0;
  for (uint32_t leaf = TREE_ROOT + 1; leaf < tree->nodes.count; leaf++) {
    TRY(job_poll_at(job, leaf));
    PprofSample sample = {locations, .type_count = 1};
    TRY(pprof_round(&total, nodes[leaf].weights[0], &sample.value, job));
    if (!sample.value) continue;
    locations->count = 0;
    for (uint32_t id = leaf; id != TREE_ROOT; id = nodes[id].parent) TRY(array_push(locations, nodes[id].name + 1));
    TRY(pprof_add_sample(writer, &sample));
  }
  return SQLITE_OK;
}

static int add_names(PprofWriter *writer, const StackTree *tree, Job *job) {
  const char *unit = tree->label ? tree->label : "count";
  TRY(pprof_add_sample_type(writer, !strcmp(unit, "ns") || text_ends_with(unit, "seconds") ? "time" : "weight", unit));
  TRY(pprof_add_mapping(writer, ONLY_MAPPING, &(PprofMapping){0}));
  for (uint32_t name = 0; name < tree->names.count; name++) {
    TRY(job_poll_at(job, name));
    TRY(pprof_add_location(writer, name + 1, ONLY_MAPPING, 0, &(PprofLine){tree->names.items[name]}, 1));
  }
  return SQLITE_OK;
}

static int finish(Call *call) {
  TRY(stack_tree_settle(call->state));
  PprofWriter writer = {0};
  IdArray locations = {0};
  Buffer file = {0};
  int rc = add_names(&writer, call->state, &call->job);
  if (!rc) rc = add_samples(&writer, call->state, &locations, &call->job);
  if (!rc) rc = pprof_finish(&writer, &file, &call->job);
  pprof_writer_free(&writer);
  array_free(&locations);
  return call_return_blob(call, rc, &file);
}

const SqlFunction pprof_functions[] = {
    {"perf_pprof", 2, 3, PURE, stack_tree_step, sizeof(StackTree), finish, stack_tree_clear},
    {0},
};
