#include "vtab/model/builder/builder.h"

enum { MAX_SAMPLERS = UINT16_MAX, RECENT_PAYLOADS = 4096 };

static int resize_fields(Samples *samples, FieldSet fields) {
  while (fields) {
    SampleField field = field_set_take(&fields);
    TRY(chunked_resize(&samples->fields[field], samples->count));
  }
  return SQLITE_OK;
}

int builder_add_fields(Builder *builder, FieldSet fields) {
  builder->fields |= fields;
  return resize_fields(&builder->model->samples, fields);
}

int builder_find_sampler(Builder *builder, Sampler sampler, uint16_t *id) {
  Model *model = builder->model;
  uint64_t identity[] = {sampler.event,       sampler.fields, sampler.period, (uintptr_t)sampler.format,
                         sampler.stack_limit, sampler.has_ip};
  uint32_t found;
  TRY(map_intern(&builder->samplers, key_of_bytes(identity, sizeof identity), &model->samplers, &found, sampler));
  if (found >= MAX_SAMPLERS) {
    return job_fail(builder->job,
                    "the files' events were recorded in more than %d ways, which is the limit; merge fewer",
                    MAX_SAMPLERS);
  }
  *id = (uint16_t)found;
  return builder_add_fields(builder, sampler.fields);
}

int builder_add_samples(Builder *builder, uint64_t count, const char *path, uint32_t *first) {
  Samples *samples = &builder->model->samples;
  *first = samples->count;
  if (count > MAX_SAMPLES - *first) {
    return job_fail(builder->job,
                    "with '%s' the profile has more than %d samples, which is the limit; record with --switch-output "
                    "to get smaller files, and merge fewer",
                    path, MAX_SAMPLES);
  }
  samples->count += (uint32_t)count;
  TRY(chunked_resize(&samples->ts, samples->count));
  TRY(chunked_resize(&samples->context, samples->count));
  TRY(chunked_resize(&samples->callsite, samples->count));
  TRY(chunked_resize(&samples->sampler, samples->count));
  TRY(chunked_resize(&samples->cpu, samples->count));
  TRY(chunked_resize(&samples->mode, samples->count));
  return resize_fields(samples, builder->fields);
}

int builder_set_unwind_error(Builder *builder, uint32_t sample, uint8_t error) {
  Samples *samples = &builder->model->samples;
  TRY(chunked_extend(&samples->unwind_error, samples->count, 0));
  *chunked_at(&samples->unwind_error, sample) = error;
  return SQLITE_OK;
}

int builder_name_data(Builder *builder, uint32_t sample, const char *mapping, const char *symbol) {
  Samples *samples = &builder->model->samples;
  TRY(chunked_extend(&samples->data_mapping, samples->count, 0));
  TRY(chunked_extend(&samples->data_symbol, samples->count, 0));
  *chunked_at(&samples->data_mapping, sample) = mapping ? mapping : "";
  *chunked_at(&samples->data_symbol, sample) = symbol;
  return SQLITE_OK;
}

int builder_add_stack_flaws(Builder *builder, uint32_t sample, StackFlaws flaws) {
  Samples *samples = &builder->model->samples;
  if (!flaws) return SQLITE_OK;
  TRY(chunked_extend(&samples->stack_flaws, samples->count, 0));
  *chunked_at(&samples->stack_flaws, sample) |= flaws;
  return SQLITE_OK;
}

static int put_value(const Builder *builder, Payloads *payloads, uint32_t sample, const uint8_t *value) {
  if (sample >= payloads->values.count) {
    if (!value) return SQLITE_OK;
    TRY(chunked_extend(&payloads->values, builder->model->samples.count, 0));
  }
  *chunked_at(&payloads->values, sample) = value;
  return SQLITE_OK;
}

static int put_payload(const Builder *builder, Payloads *payloads, uint32_t sample, const void *bytes, uint32_t size) {
  if (!size) return put_value(builder, payloads, sample, NULL);
  uint8_t *value = arena_take(&payloads->arena, sizeof size + size);
  if (!value) return SQLITE_NOMEM;
  memcpy(value, &size, sizeof size);
  memcpy(value + sizeof size, bytes, size);
  return put_value(builder, payloads, sample, value);
}

/* Many payloads repeat, above all the scheduler's, so a payload that equals a recent one shares its bytes. */
int builder_set_payload(Builder *builder, uint32_t sample, const uint8_t *bytes, uint32_t size) {
  Payloads *payloads = &builder->model->samples.payloads;
  if (!size) return put_payload(builder, payloads, sample, NULL, 0);
  if (!builder->recent_payloads &&
      !(builder->recent_payloads = items_new_filled(RECENT_PAYLOADS, sizeof(RecentPayload), 0)))
    return SQLITE_NOMEM;
  uint64_t hash = hash_of_bytes(bytes, size);
  RecentPayload *recent = &builder->recent_payloads[hash % RECENT_PAYLOADS];
  if (recent->hash == hash && recent->value && load_u32(recent->value, false) == size &&
      !memcmp(recent->value + sizeof(uint32_t), bytes, size))
    return put_value(builder, payloads, sample, recent->value);
  TRY(put_payload(builder, payloads, sample, bytes, size));
  *recent = (RecentPayload){hash, *chunked_at(&payloads->values, sample)};
  return SQLITE_OK;
}

int builder_set_branches(Builder *builder, uint32_t sample, const Buffer *branches) {
  return put_payload(builder, &builder->model->samples.branches, sample, branches->items, branches->count);
}

int builder_set_readings(Builder *builder, uint32_t sample, const Buffer *readings) {
  return put_payload(builder, &builder->model->samples.readings, sample, readings->items, readings->count);
}

/* Cgroup ids of different runs may clash, so this replaces each sample's recorded id with the id in the model. */
static int renumber_cgroups(Builder *builder) {
  const Model *model = builder->model;
  for (uint32_t i = 0; i < model->samples.count; i++) {
    TRY(job_poll_at(builder->job, i));
    const uint64_t *recorded = sample_field(model, i, FIELD_CGROUP);
    if (!recorded) continue;
    uint32_t row = map_get(&builder->cgroups, (Key){*recorded, sample_file(model, i)->run});
    if (row != NO_ID) {
      builder_set_field(builder, i, FIELD_CGROUP, model->cgroups.items[row].id);
    } else if (map_get(&model->cgroup_by_id, (Key){*recorded}) != NO_ID) { /* only another run names it */
      builder_set_field(builder, i, FIELD_CGROUP, cgroup_spare_id((Cgroup){*recorded}));
    }
  }
  return SQLITE_OK;
}

static void find_bounds(Builder *builder) {
  const Model *model = builder->model;
  uint32_t first = 0;
  while (first < model->samples.count && sample_ts(model, first) == NO_VALUE) first++;
  if (first < model->samples.count) {
    builder_widen(builder, sample_ts(model, first));
    builder_widen(builder, sample_ts(model, model->samples.count - 1));
  }
  for (uint32_t i = 0; i < model->switches.count; i++) {
    const SwitchRecord *record = chunked_at(&model->switches, i);
    if (record->kind != SWITCH_LOST) builder_widen(builder, record->time);
  }
}

int builder_end_contents(Builder *builder) {
  TRY(builder_sort_samples(builder));
  find_bounds(builder);
  return builder->model->runs.count > 1 && builder->model->cgroups.count ? renumber_cgroups(builder) : SQLITE_OK;
}
