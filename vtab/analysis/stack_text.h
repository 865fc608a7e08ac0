/* Spells stacks out, and remembers what that costs much to do again. */
#pragma once

#include "vtab/analysis/stacks.h"

/* Zero-initialise. It serves one Stacks. */
typedef struct {
  uint64_t *hashes;   /* by callsite; 0 until known */
  const char **texts; /* by callsite; kept for those that are asked for again, while `kept_size` allows */
  Arena kept;
  size_t kept_size, hashed_size;
  Buffer room;
} StackSpeller;

typedef struct {
  const char *chars;
  uint32_t size; /* set only unless `is_kept` */
  bool is_kept;  /* then a NUL ends it and it lasts as long as the speller; otherwise only until the next call */
} StackText;

/* The steps, outermost first, joined by ';'. */
int stack_text(StackSpeller *speller, const Stacks *stacks, uint32_t callsite, StackText *text);

/* The hash of that text. */
int stack_hash(StackSpeller *speller, const Stacks *stacks, uint32_t callsite, uint64_t *hash);

void stack_speller_free(StackSpeller *speller);
