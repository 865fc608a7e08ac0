#include "vtab/analysis/memory/accesses.h"

#include "vtab/analysis/memory/data_source.h"
#include "vtab/analysis/software_events.h"

/* The kernel keeps this much room free below the main stack, so that the stack can grow. */
enum { STACK_ROOM = 128 << 20 };

/* An address of 0 means "none", except in a page fault, where the program really used it. */
const uint64_t *sample_data_address(const Model *model, uint32_t sample) {
  const uint64_t *address = sample_field(model, sample, FIELD_ADDR);
  if (!address || *address) return address;
  const Event *event = &model->events.items[sample_event(model, sample)];
  return event_is_software(event, SOFTWARE_PAGE_FAULTS) ? address : NULL;
}

bool model_has_field(const Model *model, SampleField field) {
  for (uint32_t i = 0; i < model->samplers.count; i++) {
    if (model->samplers.items[i].fields >> field & 1) return true;
  }
  return false;
}

int accesses_list(const Model *model, IdColumn *samples, Job *job) {
  if (!model_has_field(model, FIELD_ADDR) && !model_has_field(model, FIELD_DATA_SOURCE)) return SQLITE_OK;
  for (uint32_t sample = 0; sample < model->samples.count; sample++) {
    TRY(job_poll_at(job, sample));
    if (sample_data_address(model, sample) || source_says_anything(sample_field_or_0(model, sample, FIELD_DATA_SOURCE)))
      TRY(chunked_push(samples, sample));
  }
  return SQLITE_OK;
}

static const char *name_of(const Model *model, Region region) {
  return region.mapping == NO_ID ? NULL : model->mappings.items[region.mapping].name;
}

/* An address just below the stack counts as the stack. The fault that grows the stack is sampled before the kernel
 * reports the larger mapping. */
static const char *find_in_process(const Model *model, uint32_t space, uint64_t address) {
  Region region = space_find(&model->spaces, space, address);
  if (region.mapping != NO_ID) return name_of(model, region);
  if (region.last == UINT64_MAX || region.last - address >= STACK_ROOM) return NULL;
  const char *above = name_of(model, space_find(&model->spaces, space, region.last + 1));
  return above && !strcmp(above, "[stack]") ? above : NULL;
}

/* Where the kernel hid its addresses, its mapping covers everything and so tells nothing. */
static const char *find_in_kernel(const Model *model, const Context *context, uint64_t address) {
  Region region = model_find(model, context, MODE_KERNEL, address);
  const Mapping *mapping = region.mapping == NO_ID ? NULL : &model->mappings.items[region.mapping];
  return mapping && mapping->start ? model->binaries.items[mapping->binary].module : NULL;
}

/* The sample's mode does not say whose memory it is, since the kernel reads and writes that of processes too. */
const char *sample_data_mapping(const Model *model, uint32_t sample) {
  if (sample_has_data_names(model, sample)) {
    const char *given = *chunked_at(&model->samples.data_mapping, sample);
    return *given ? given : NULL;
  }
  const uint64_t *address = sample_data_address(model, sample);
  if (!address || sample_is_of_guest(model, sample)) return NULL;
  const Context *context = sample_context(model, sample);
  const char *name = find_in_process(model, context->user_space, *address);
  return name ? name : find_in_kernel(model, context, *address);
}
