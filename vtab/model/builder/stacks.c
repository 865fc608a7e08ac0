#include "vtab/model/builder/builder.h"

/* Most stacks differ from a known one only in this many steps. */
enum { LIKELY_NEW = 6 };

static Key key_of_frame(const Model *model, uint32_t mapping_id, uint64_t address) {
  const Mapping *mapping = &model->mappings.items[mapping_id];
  return (Key){address - mapping->start + mapping->offset, mapping_id};
}

int builder_find_frame(Builder *builder, uint32_t mapping, uint64_t address, uint32_t *frame) {
  Key key = key_of_frame(builder->model, mapping, address);
  return map_intern(&builder->frames, key, &builder->model->frames, frame, (Frame){key.wide, mapping, NO_ID, NO_ID});
}

int builder_place_stack(Builder *builder, const Context *context, Steps *steps) {
  Region region = {.first = 1, .last = 0};
  CpuMode region_mode = MODE_UNKNOWN;
  Key path = {0};
  for (uint32_t i = steps->count; i-- > 0;) {
    Step *step = &steps->items[i];
    if (step->address < region.first || step->address > region.last || step->mode != region_mode) {
      TRY(builder_locate(builder, context, step->mode, step->address, &region));
      region_mode = step->mode;
    }
    step->mapping = region.mapping;
    step->path = path = (Key){hash_mix(path.wide + 1) ^ step->address, path.narrow * 0x9e3779b1U + region.mapping + 1};
    if (i >= LIKELY_NEW) continue;
    map_prefetch(&builder->callsites, path);
    map_prefetch(&builder->frames, key_of_frame(builder->model, step->mapping, step->address));
  }
  return SQLITE_OK;
}

/* A new stack's callsites are made one after another, so one that directly follows its parent is found there and needs
 * no entry in the map. */
static int descend(Builder *builder, uint32_t *callsite, const Step *step, uint32_t depth) {
  Model *model = builder->model;
  Callsite child = {*callsite, .depth = depth};
  TRY(builder_find_frame(builder, step->mapping, step->address, &child.frame));
  uint32_t next = *callsite = child.parent + 1; /* NO_ID + 1 is the first callsite */
  if (next < model->callsites.count) {
    const Callsite *follower = &model->callsites.items[next];
    if (follower->parent == child.parent && follower->frame == child.frame) return SQLITE_OK;
    TRY(map_put(&builder->callsites, step->path, *callsite = model->callsites.count));
  }
  return array_push(&model->callsites, child);
}

int builder_find_callsite(Builder *builder, const Steps *steps, uint32_t *callsite) {
  uint32_t below = 0;
  *callsite = NO_ID;
  while (below < steps->count && (*callsite = map_get(&builder->callsites, steps->items[below].path)) == NO_ID) below++;
  while (below-- > 0) TRY(descend(builder, callsite, &steps->items[below], steps->count - 1 - below));
  return SQLITE_OK;
}
