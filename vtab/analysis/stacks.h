/* Stacks as users see them. A stack is a list of steps, each of which is a function. A frame gives one step, or with
 * inlines=1 one for each function that is inlined there too. */
#pragma once

#include "vtab/analysis/lines.h"

/* How a function is written in a stack's text. */
typedef struct {
  const char *text;
  uint32_t size;
  uint32_t namesake; /* the first function with the same name and module */
} FunctionLabel;

typedef struct {
  const Model *model;
  const Symbols *symbols;
  const Lines *lines;         /* built only with inlines, or once something else needs them */
  Functions functions;        /* those of `symbols`, and then those that are only ever inlined */
  FunctionLabel *labels;      /* for each function */
  uint32_t *function_of_line; /* NULL without inlines */
} Stacks;

int stacks_build(Stacks *stacks, const Model *model, const Symbols *symbols, const Lines *lines, Job *job);
void stacks_free(Stacks *stacks);

/* Fills `labels`. stacks_build does this itself; it is for stacks that got their functions in another way. */
int stacks_label(Stacks *stacks, Job *job);

/* Replaces ';' and line breaks in a step's text, since a stack is written as steps joined by ';' on one line. */
void step_clean(char *text, size_t size);

/* Goes from the innermost function outwards. */
typedef struct {
  const Stacks *stacks;
  uint32_t next; /* a callsite */
  uint32_t frame, function;
  uint32_t line; /* NO_ID without inlines */
} StackWalk;

/* Starts at the innermost function of a frame. Walking on gives only the functions of that frame, not its callers. */
static inline StackWalk stack_walk_at(const Stacks *stacks, uint32_t frame) {
  uint32_t line = stacks->function_of_line ? stacks->lines->first_of_frame[frame] : NO_ID;
  uint32_t function = line == NO_ID ? stacks->symbols->function_of_frame[frame] : stacks->function_of_line[line];
  return (StackWalk){stacks, NO_ID, frame, function, line};
}

/* The first stack_walk_next then gives the innermost function. The callsite may be NO_ID. */
static inline StackWalk stack_walk_from(const Stacks *stacks, uint32_t callsite) {
  return (StackWalk){stacks, callsite, .line = NO_ID};
}

static inline bool stack_walk_is_inlined(const StackWalk *walk) {
  return walk->line != NO_ID && walk->stacks->lines->list.items[walk->line].inlined;
}

static inline bool stack_walk_next(StackWalk *walk) {
  if (stack_walk_is_inlined(walk)) {
    walk->function = walk->stacks->function_of_line[++walk->line];
    return true;
  }
  if (walk->next == NO_ID) return false;
  const Callsite *callsite = &walk->stacks->model->callsites.items[walk->next];
  *walk = stack_walk_at(walk->stacks, callsite->frame);
  walk->next = callsite->parent;
  return true;
}

/* Gives the outermost step of the same frame, which is the function whose machine code this is. */
static inline StackWalk stack_walk_outermost(StackWalk walk) {
  while (stack_walk_is_inlined(&walk)) stack_walk_next(&walk);
  return walk;
}

/* Goes to the function that was inlined at this step, which must not be its frame's innermost. */
static inline void stack_walk_inwards(StackWalk *walk) {
  walk->function = walk->stacks->function_of_line[--walk->line];
}

/* Gives the step's file and line, or NULL. The lines must be built. */
static inline const SourceLine *stack_walk_source(const StackWalk *walk) {
  const Lines *lines = walk->stacks->lines;
  return walk->line == NO_ID ? frame_source(lines, walk->frame) : &lines->list.items[walk->line];
}

static inline const Function *stack_walk_function(const StackWalk *walk) {
  return &walk->stacks->functions.items[walk->function];
}

static inline const FunctionLabel *stack_walk_label(const StackWalk *walk) {
  return &walk->stacks->labels[walk->function];
}

static inline bool stack_walk_in_kernel(const StackWalk *walk) {
  return frame_binary(walk->stacks->model, walk->frame)->is_kernel;
}
