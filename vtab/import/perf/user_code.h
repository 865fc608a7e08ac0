/* Finds what a process had mapped at an address, for the unwinder. It only reads the model. */
#pragma once

#include "vtab/binary/unwind/unwind_file.h"
#include "vtab/model/model.h"

/* Start with only `model` set. */
typedef struct {
  const Model *model;
  Context context;
  Region recent[4]; /* a process's next stack mostly passes through the same few binaries */
  uint32_t found_count;
} UserCode;

/* Selects the context in which the following addresses are looked up. */
void user_code_enter(UserCode *code, const Context *context);

/* The `locate` of UnwindFiles, for a UserCode. */
void user_code_locate(void *user_code, uint64_t address, CodePlace *place);

/* A view is a shallow copy of the model in which threads can look up code while another thread adds stacks to the real
 * one. That may move the real mappings and binaries, so the view owns copies of those two arrays, and borrows the rest.
 * Zero-initialise the view. */
int code_view_update(Model *view, const Model *model);
void code_view_free(Model *view);
