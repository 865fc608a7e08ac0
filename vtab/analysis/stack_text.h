/* Spells stacks out, and remembers what that costs much to do again. */
#pragma once

#include "vtab/analysis/stacks.h"

/* Zero-initialise. It serves one Stacks. */
typedef struct {
  uint64_t *hashes; /* by callsite; 0 until known */
  Buffer room;
} StackSpeller;

/* The steps, outermost first, joined by ';'. No NUL ends *text, which is valid until the next call. */
int stack_text(StackSpeller *speller, const Stacks *stacks, uint32_t callsite, Bytes *text);

/* The hash of that text. */
int stack_hash(StackSpeller *speller, const Stacks *stacks, uint32_t callsite, uint64_t *hash);

void stack_speller_free(StackSpeller *speller);
