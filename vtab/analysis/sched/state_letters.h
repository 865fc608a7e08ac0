/* The meaning of sched_switch's prev_state, whose bits have moved between kernels. The print format has it. */
#pragma once

#include "vtab/base/base.h"

enum { MAX_STATE_LETTERS = 32 };

typedef struct {
  uint64_t bits[MAX_STATE_LETTERS];
  char letters[MAX_STATE_LETTERS];
  int count;
  uint64_t preempted;
} StateLetters;

StateLetters state_letters_parse(const char *print_format);

/* "R", "R+" or the letters of the bits; "" if a bit has no meaning. */
void state_letters_spell(const StateLetters *letters, uint64_t state, char name[MAX_STATE_LETTERS + 1]);
