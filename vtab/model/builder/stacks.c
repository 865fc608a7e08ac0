#include "vtab/model/builder/builder.h"

int builder_find_frame(Builder *builder, uint32_t mapping_id, uint64_t address, uint32_t *frame) {
  Model *model = builder->model;
  const Mapping *mapping = &model->mappings.items[mapping_id];
  Key key = {address - mapping->start + mapping->offset, mapping_id};
  return map_intern(&builder->frames, key, &model->frames, frame, (Frame){key.wide, mapping_id, NO_ID, NO_ID});
}

/* A new stack's callsites are made one after another, so one that directly follows its parent is found there and needs
 * no entry in the map. */
int builder_find_callsite(Builder *builder, uint32_t frame, uint32_t *callsite) {
  Model *model = builder->model;
  uint32_t parent = *callsite;
  Callsite child = {parent, frame, parent == NO_ID ? 0 : model->callsites.items[parent].depth + 1};
  uint32_t next = *callsite = parent + 1; /* NO_ID + 1 is the first callsite */
  if (next == model->callsites.count) return array_push(&model->callsites, child);
  const Callsite *follower = &model->callsites.items[next];
  if (follower->parent == parent && follower->frame == frame) return SQLITE_OK;
  return map_intern(&builder->callsites, ((Key){parent, frame}), &model->callsites, callsite, child);
}
