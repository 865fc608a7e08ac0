#include "vtab/model/model.h"

/* perf's mapping of the kernel ends with its main text. The start-up code lies beyond that, and is on every idle stack
 * of CPU 0, so addresses this far past the end still count as the kernel's. */
enum { KERNEL_IMAGE_SLACK = 64 << 20 };

const char *const cpu_mode_names[MODE_COUNT] = {"unknown",    "kernel",       "user",
                                                "hypervisor", "guest_kernel", "guest_user"};

static void payloads_free(Payloads *payloads) {
  chunked_free(&payloads->values);
  arena_free(&payloads->arena);
}

static void samples_free(Samples *samples) {
  chunked_free(&samples->ts);
  chunked_free(&samples->context);
  chunked_free(&samples->callsite);
  chunked_free(&samples->sampler);
  chunked_free(&samples->cpu);
  chunked_free(&samples->mode);
  for (int field = 0; field < FIELD_COUNT; field++) chunked_free(&samples->fields[field]);
  chunked_free(&samples->unwind_error);
  chunked_free(&samples->stack_flaws);
  chunked_free(&samples->data_mapping);
  chunked_free(&samples->data_symbol);
  payloads_free(&samples->payloads);
  payloads_free(&samples->branches);
  payloads_free(&samples->readings);
}

void model_free_contents(Model *model) {
  array_free(&model->runs);
  array_free(&model->samplers);
  samples_free(&model->samples);
  chunked_free(&model->contexts);
  array_free(&model->threads);
  array_free(&model->processes);
  array_free(&model->execs);
  array_free(&model->spaces.nodes);
  array_free(&model->binaries);
  array_free(&model->mappings);
  array_free(&model->frames);
  array_free(&model->callsites);
  array_free(&model->counters);
  array_free(&model->cgroups);
  map_free(&model->cgroup_by_id);
  chunked_free(&model->switches);
  chunked_free(&model->counts);
  array_free(&model->losses);
  array_free(&model->findings);
  arena_free(&model->kept);
  array_free(&model->functions);
  array_free(&model->lines);
  array_free(&model->function_of_line);
  schedule_free(&model->schedule);
  chunked_free(&model->syscalls);
  *model = (Model){model->strings,      model->files,       model->facts,  model->events,
                   model->has_readings, model->has_inlines, model->sockets};
  for (uint32_t i = 0; i < model->files.count; i++) model->files.items[i].run = NO_ID;
}

void model_free(Model *model) {
  model_free_contents(model);
  array_free(&model->files);
  array_free(&model->facts);
  array_free(&model->events);
  array_free(&model->sockets);
  model->has_readings = model->has_inlines = false;
}

static Region region_within(Region outer, Region inner) {
  return (Region){MAX(outer.first, inner.first), MIN(outer.last, inner.last),
                  inner.mapping == NO_ID ? outer.mapping : inner.mapping};
}

static Region find_in_kernel(const Model *model, const Context *context, uint64_t address) {
  Region region = space_find(&model->spaces, context->kernel_space, address);
  uint32_t image_id = model->runs.items[model->files.items[context->file].run].kernel_image;
  if (region.mapping != NO_ID || image_id == NO_ID) return region;
  const Mapping *image = &model->mappings.items[image_id];
  uint64_t last = image->end + MIN(UINT64_MAX - image->end, KERNEL_IMAGE_SLACK);
  return address < image->start || address > last ? region
                                                  : region_within(region, (Region){image->start, last, image_id});
}

/* A jitdump's code has an address space of its own, since a runtime's memory is mapped anew whenever its protection
 * changes, which would wipe the code out. A jitdump may also name code in ELF files, such as V8's builtins. There the
 * file wins, since it has its own symbols and unwind data. */
static Region find_in_process(const Model *model, const Context *context, uint64_t address) {
  Region region = space_find(&model->spaces, context->user_space, address);
  if (context->jit_space == EMPTY_SPACE) return region;
  const Mapping *under = region.mapping == NO_ID ? NULL : &model->mappings.items[region.mapping];
  if (under && !under->has_runtime && model->binaries.items[under->binary].kind != BINARY_NONE) return region;
  return region_within(region, space_find(&model->spaces, context->jit_space, address));
}

Region model_find(const Model *model, const Context *context, CpuMode mode, uint64_t address) {
  return mode == MODE_USER     ? find_in_process(model, context, address)
         : mode == MODE_KERNEL ? find_in_kernel(model, context, address)
                               : (Region){address, address, NO_ID};
}
