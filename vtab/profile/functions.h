/* The stage that gives each frame its function. */
#pragma once

#include "vtab/profile/profile.h"

/* The first function is the unresolved one of the module [unknown]. It also stands for samples without a stack. */
enum { NO_FUNCTION = 0 };

int functions_build(Profile *profile, Job *job);
void functions_clear(Profile *profile);

/* Fills in what follows from the function's names. */
int function_add(Profile *profile, Function function, uint32_t *id);

/* A stack is steps joined by ';' on one line, so a step holds neither. */
void step_clean(char *text, size_t size);

/* `frames` holds the ids of all frames in the binary. The visitor may overwrite it. */
typedef int FrameVisitor(void *context, Binary *binary, Keyed *frames, uint32_t count);
int frames_visit_by_binary(Profile *profile, FrameVisitor *visit, void *context, Job *job);

static inline const char *function_name(const Function *function) {
  return function->name ? function->name : UNKNOWN_NAME;
}
