/* Turns sched_switch's prev_state into letters. Its bits differ between kernels, so their meaning is read from the
 * tracepoint's print format. */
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

/* Writes "R", "R+" or the letters of the bits that are set; or "" if no letter is known for the state. */
void state_letters_spell(const StateLetters *letters, uint64_t state, char name[MAX_STATE_LETTERS + 1]);
