#include "vtab/model/builder/builder.h"

int builder_add_file(Builder *builder, File file, uint32_t *id) {
  *id = builder->model->files.count;
  file.run = NO_ID;
  return array_push(&builder->model->files, file);
}

int builder_set_sockets(Builder *builder, uint32_t file, const uint32_t *sockets, uint32_t cpu_count) {
  Model *model = builder->model;
  uint32_t first = model->sockets.count;
  for (uint32_t cpu = 0; cpu < MIN(cpu_count, NO_CPU); cpu++) TRY(array_push(&model->sockets, sockets[cpu]));
  model->files.items[file].first_socket = first;
  model->files.items[file].cpu_count = model->sockets.count - first;
  return SQLITE_OK;
}

static uint32_t group_count(const Events *events) {
  uint32_t count = 0;
  for (uint32_t i = 0; i < events->count; i++) count = MAX(count, events->items[i].group + 1); /* NO_ID + 1 is 0 */
  return count;
}

/* Adds the events that have no partner in the model. Events pair only if their whole groups match, so a new event's
 * group is new too. */
static int add_unpaired(Builder *builder, const Events *events, const Matching *matching, uint32_t *ids) {
  Model *model = builder->model;
  uint32_t groups_before = group_count(&model->events);
  for (uint32_t i = 0; i < events->count; i++) {
    Event event = events->items[i];
    model->has_readings |= event.is_read;
    if ((ids[i] = matching->partner[NEW][i]) != NO_ID) {
      model->events.items[ids[i]].is_read |= event.is_read;
      model->events.items[ids[i]].has_history |= event.has_history;
      continue;
    }
    if (model->events.count == MAX_EVENTS)
      return job_fail(builder->job, "the files have more than %d events, which is the limit; merge fewer", MAX_EVENTS);
    if (event.group != NO_ID) event.group += groups_before;
    if (matching->count[OLD]) event.label = NULL; /* it may clash with another file's */
    ids[i] = model->events.count;
    TRY(array_push(&model->events, event));
  }
  return SQLITE_OK;
}

int builder_add_events(Builder *builder, const Events *events, uint32_t *ids) {
  Matching matching;
  int rc = events_pair(&builder->model->events, events, &matching);
  if (!rc) rc = add_unpaired(builder, events, &matching, ids);
  matching_free(&matching);
  return rc;
}

int builder_add_fact(Builder *builder, Fact fact) {
  Model *model = builder->model;
  for (uint32_t i = 0; i < model->facts.count; i++) {
    Fact *known = &model->facts.items[i];
    if (strcmp(known->name, fact.name) != 0) continue;
    if (known->text != fact.text || known->number != fact.number) *known = (Fact){fact.name, NULL, NO_VALUE};
    return SQLITE_OK;
  }
  return array_push(&model->facts, fact);
}

static int settle_inlines(Model *model, Job *job) {
  const File *first = NULL;
  for (const File *file = model->files.items; file < model->files.items + model->files.count; file++) {
    if (file->is_refused) continue;
    if (!first) first = file;
    model->has_inlines = file->has_inlines;
    if (first->has_inlines == file->has_inlines) continue;
    return job_fail(job, "'%s' has inlines=1 and '%s' has not, so their functions differ; attach or save all alike",
                    (first->has_inlines ? first : file)->path, (first->has_inlines ? file : first)->path);
  }
  return SQLITE_OK;
}

int builder_end_description(Builder *builder) {
  Model *model = builder->model;
  TRY(settle_inlines(model, builder->job));
  uint32_t kept = 0;
  for (uint32_t i = 0; i < model->facts.count; i++) {
    Fact fact = model->facts.items[i];
    if (fact.text || fact.number != NO_VALUE) model->facts.items[kept++] = fact;
  }
  model->facts.count = kept;
  for (uint32_t i = 0; i < model->events.count; i++) {
    if (!model->events.items[i].label) return events_label(&model->events, model->strings);
  }
  return SQLITE_OK;
}
