/* Gives the text of a stack and its hash, and caches those that are asked for repeatedly. */
#pragma once

#include "vtab/analysis/stacks.h"

enum { TEXTS_AHEAD = 8 };

/* A callsite's text, where that is the start of a longer text in the cache. */
typedef struct __attribute__((packed, aligned(4))) {
  const char *chars; /* NULL if no kept text passes through the callsite */
  uint32_t size;
} StackPrefix;

/* A callsite that was just spelt, and how many bytes its callees added. */
typedef struct {
  uint32_t callsite, bytes_below;
} SpeltCallsite;

/* Zero-initialise. It serves one Stacks. */
typedef struct {
  uint64_t *hashes;      /* by callsite; 0 until known */
  const char **texts;    /* by callsite; kept for those that are asked for again, while `kept_size` allows */
  StackPrefix *prefixes; /* by callsite; NULL until a text is kept */
  ARRAY(SpeltCallsite) spelt;
  Arena kept;
  size_t kept_size, hashed_size;
  Buffer room;
  bool expects_repeats;         /* set it to keep a text from the first time that it is asked for */
  uint32_t coming[TEXTS_AHEAD]; /* the last callsites that were prefetched, as a ring */
  uint32_t prefetches;
} StackSpeller;

typedef struct {
  const char *chars;
  uint32_t size; /* set only if `is_kept` is false */
  bool is_kept;  /* if so, it ends in NUL and lasts as long as the speller; if not, it lasts until the next call */
} StackText;

/* Gives the stack's steps, outermost first, joined by ';'. */
int stack_text(StackSpeller *speller, const Stacks *stacks, uint32_t callsite, StackText *text);

/* Announces that the callsite's text will be asked for, after at least TEXTS_AHEAD other texts. */
void stack_text_prefetch(StackSpeller *speller, uint32_t callsite);

/* Gives the hash of the text that stack_text would give. */
int stack_hash(StackSpeller *speller, const Stacks *stacks, uint32_t callsite, uint64_t *hash);

/* The hashes of all callsites, by id. */
int stack_hash_all(const Stacks *stacks, uint64_t *hashes);

void stack_speller_free(StackSpeller *speller);
