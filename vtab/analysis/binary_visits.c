#include "vtab/analysis/binary_visits.h"

int visits_group(Visits *visits) {
  uint32_t first = visits->list.count ? array_last(&visits->list)->first + array_last(&visits->list)->count : 0;
  uint32_t end = visits->frames.count;
  Keyed *frames = visits->frames.items;
  if (first < end) TRY(keyed_sort(frames + first, end - first));
  for (uint32_t count; first < end; first += count) {
    count = keyed_count_below(frames + first, end - first, frames[first].key + 1);
    TRY(array_push(&visits->list, (Visit){(uint32_t)frames[first].key, first, count}));
  }
  return SQLITE_OK;
}

int visits_add_binaries(Visits *visits, const Model *model) {
  TRY(array_reserve(&visits->frames, (uint64_t)visits->frames.count + model->frames.count));
  for (uint32_t i = 0; i < model->frames.count; i++) {
    if (!frame_binary(model, i)->is_named)
      TRY(array_push(&visits->frames, (Keyed){frame_mapping(model, i)->binary, i}));
  }
  return visits_group(visits);
}

SymbolSources visit_sources(const SymbolSources *sources, Visit *visit, const Chore *chore) {
  SymbolSources own = *sources;
  own.notes = &visit->notes;
  own.job = chore->job;
  visit->thread = chore->thread;
  return own;
}

int visits_collect_notes(const Visits *visits, FileNotes *notes) {
  for (uint32_t i = 0; i < visits->list.count; i++) {
    const FileNotes *own = &visits->list.items[i].notes;
    for (uint32_t j = 0; j < own->list.count; j++) TRY(file_notes_add(notes, own->list.items[j]));
  }
  return SQLITE_OK;
}

void visits_free(Visits *visits) {
  for (uint32_t i = 0; i < visits->list.count; i++) file_notes_free(&visits->list.items[i].notes);
  array_free(&visits->list);
  array_free(&visits->frames);
}
