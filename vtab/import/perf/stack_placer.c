#include "vtab/import/perf/stack_placer.h"

static bool have_same_mappings(const Context *a, const Context *b) {
  return a->file == b->file && contexts_share_spaces(a, b);
}

static uint32_t count_shared_steps(const PlacedStack *last, const Steps *steps) {
  uint32_t count = 0;
  for (; count < MIN(last->steps.count, steps->count); count++) {
    Step known = last->steps.items[count].step, step = steps->items[steps->count - 1 - count];
    if (known.address != step.address || known.mode != step.mode) break;
  }
  return count;
}

/* Appends the steps that the placed stack lacks, with their mappings. */
static int locate_rest(Builder *builder, const Steps *steps, PlacedStack *placed) {
  Region region = {.first = 1, .last = 0};
  CpuMode region_mode = MODE_UNKNOWN;
  for (uint32_t i = steps->count - placed->steps.count; i-- > 0;) {
    Step step = steps->items[i];
    if (step.address < region.first || step.address > region.last || step.mode != region_mode)
      TRY(builder_locate(builder, &placed->context, region_mode = step.mode, step.address, &region));
    builder_prefetch_frame(builder, region.mapping, step.address);
    TRY(array_push(&placed->steps, (PlacedStep){step, region.mapping}));
  }
  return SQLITE_OK;
}

int stack_placer_place(StackPlacer *placer, Builder *builder, const RawStack *stack, uint32_t *callsite,
                       StackFlaws *flaws) {
  PlacedStack *placed = &placer->recent[stack->context->utid % COUNT_OF(placer->recent)];
  TRY(raw_stack_decode(builder->model, stack, &placer->steps, flaws));
  uint32_t shared =
      have_same_mappings(&placed->context, stack->context) ? count_shared_steps(placed, &placer->steps) : 0;
  placed->context = *stack->context;
  placed->steps.count = shared;
  TRY(locate_rest(builder, &placer->steps, placed));
  *callsite = shared ? placed->steps.items[shared - 1].callsite : NO_ID;
  for (uint32_t i = shared, frame; i < placed->steps.count; i++) {
    PlacedStep *at = &placed->steps.items[i];
    TRY(builder_find_frame(builder, at->mapping, at->step.address, &frame));
    TRY(builder_find_callsite(builder, frame, callsite));
    at->callsite = *callsite;
  }
  return SQLITE_OK;
}

void stack_placer_free(StackPlacer *placer) {
  for (size_t i = 0; i < COUNT_OF(placer->recent); i++) array_free(&placer->recent[i].steps);
  array_free(&placer->steps);
}
