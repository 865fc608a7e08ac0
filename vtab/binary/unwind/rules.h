/* How to get from a frame to its caller's, decoded once for each address from .eh_frame or .debug_frame. */
#pragma once

#include "vtab/binary/dwarf_file.h"

enum { MAX_REGISTERS = 32 };

/* A stretch of RuleBook.operations. */
typedef struct {
  uint32_t first, count;
} Expression;

/* A register that the caller had another value in. */
typedef struct {
  uint32_t number;
  Expression place;
} Restore;

typedef enum {
  RULE_NO_FILE,
  RULE_NO_DATA,
  RULE_STUB,      /* in a PLT, which has made no frame */
  RULE_OUTERMOST, /* the thread starts here */
  RULE_CALL,
  RULE_SIGNAL,
} RuleKind;

typedef struct {
  RuleKind kind;
  uint32_t return_register;
  Expression frame_address;
  uint32_t first_restore, end_restore;
} Rule;

/* Start with only `sources` and `register_count` set. */
typedef struct {
  const SymbolSources *sources;
  uint32_t register_count;
  ARRAY(struct UnwindFile *) files; /* by binary */
  ARRAY(Rule) rules;
  Map rule_by_address;
  ARRAY(Restore) restores;
  ARRAY(Dwarf_Op) operations;
} RuleBook;

int rule_decode(RuleBook *book, const Binary *binary, const Mapping *mapping, uint64_t rel_pc, uint32_t *id);

/* Valid until the next call. */
static inline int rule_find(RuleBook *book, const Binary *binary, const Mapping *mapping, uint64_t rel_pc,
                            const Rule **rule) {
  uint32_t id = map_get(&book->rule_by_address, (Key){rel_pc, mapping->binary});
  if (id == NO_ID) TRY(rule_decode(book, binary, mapping, rel_pc, &id));
  *rule = &book->rules.items[id];
  return SQLITE_OK;
}

void rule_book_free(RuleBook *book);
