#include "vtab/model/builder/builder.h"

static Key key_of_frame(const Model *model, uint32_t mapping_id, uint64_t address) {
  const Mapping *mapping = &model->mappings.items[mapping_id];
  return (Key){address - mapping->start + mapping->offset, mapping_id};
}

void builder_prefetch_frame(const Builder *builder, uint32_t mapping_id, uint64_t address) {
  map_prefetch(&builder->frames, key_of_frame(builder->model, mapping_id, address));
}

int builder_find_frame(Builder *builder, uint32_t mapping_id, uint64_t address, uint32_t *frame) {
  Model *model = builder->model;
  Key key = key_of_frame(model, mapping_id, address);
  return map_intern(&builder->frames, key, &model->frames, frame, (Frame){key.wide, mapping_id, NO_ID, NO_ID});
}

int builder_add_callsite(Builder *builder, uint32_t frame, uint32_t *callsite) {
  Model *model = builder->model;
  uint32_t parent = *callsite;
  *callsite = model->callsites.count;
  return array_push(&model->callsites,
                    (Callsite){parent, frame, parent == NO_ID ? 0 : model->callsites.items[parent].depth + 1});
}

int builder_index_callsite(Builder *builder, uint32_t callsite) {
  const Callsite *row = &builder->model->callsites.items[callsite];
  return row->parent + 1 == callsite ? SQLITE_OK
                                     : map_put(&builder->callsites, (Key){row->parent, row->frame}, callsite);
}

/* A new stack's callsites get consecutive ids. A callsite whose id follows its parent's is therefore found by looking
 * there, and needs no entry in the map. */
int builder_find_callsite(Builder *builder, uint32_t frame, uint32_t *callsite) {
  const Model *model = builder->model;
  uint32_t parent = *callsite, found = parent + 1; /* NO_ID + 1 is the first callsite */
  if (found == model->callsites.count) return builder_add_callsite(builder, frame, callsite);
  if (model->callsites.items[found].parent != parent || model->callsites.items[found].frame != frame)
    found = map_get(&builder->callsites, (Key){parent, frame});
  if (found != NO_ID) {
    *callsite = found;
    return SQLITE_OK;
  }
  TRY(builder_add_callsite(builder, frame, callsite));
  return builder_index_callsite(builder, *callsite);
}
