#include "vtab/analysis/frame_groups.h"

int frame_groups_remember(FrameGroups *groups) {
  const Stacks *stacks = groups->stacks;
  groups->of_frame = items_new_filled(stacks->model->frames.count, sizeof(uint32_t), FILL_NO_ID);
  groups->of_line =
      items_new_filled(stacks->function_of_line ? stacks->lines->list.count : 0, sizeof(uint32_t), FILL_NO_ID);
  return groups->of_frame && groups->of_line ? SQLITE_OK : SQLITE_NOMEM;
}

void frame_groups_free(FrameGroups *groups) {
  array_free(&groups->list);
  map_free(&groups->ids);
  sqlite3_free(groups->of_frame);
  sqlite3_free(groups->of_line);
}

/* Hashes the texts rather than their addresses, since the name of an unknown function is not pooled. */
static Key key_of_names(ReportKeys keys, const Function *function) {
  Key key = {0};
  if (keys_have(keys, KEY_FUNCTION)) key = key_of_text(function_name(function));
  if (keys_have(keys, KEY_MODULE)) key = key_join(key, key_of_text(function->module));
  return keys_have(keys, KEY_FILE) ? key_join(key, key_of_text(function->file)) : key;
}

static int intern(FrameGroups *groups, FrameGroup member, uint32_t *id) {
  ReportKeys keys = groups->keys;
  Key key = keys_have(keys, KEY_SYMBOL) || !keys_are_of_frames(keys)
                ? (Key){member.function}
                : key_of_names(keys, &groups->stacks->functions.items[member.function]);
  if (keys_have(keys, KEY_SOURCE_FILE)) key = key_join(key, key_of_text(member.source ? member.source->file : NULL));
  if (keys_have(keys, KEY_LINE)) key = key_join(key, (Key){member.source ? member.source->line : NO_ID});
  return map_intern(&groups->ids, key, &groups->list, id, member);
}

int frame_groups_find_unknown(FrameGroups *groups, uint32_t *id) {
  return intern(groups, (FrameGroup){NO_FUNCTION}, id);
}

int frame_groups_look_up(FrameGroups *groups, StackWalk step, uint32_t *id) {
  const SourceLine *source = keys_have(groups->keys, KEY_SOURCE_FILE) ? stack_walk_source(&step) : NULL;
  return intern(groups, (FrameGroup){step.function, source}, id);
}
