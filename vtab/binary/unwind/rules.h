/* How to get from a frame to its caller's, decoded once for each address from unwind data or from the code. */
#pragma once

#include "vtab/binary/unwind/code_trace.h"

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
  RULE_GO_FRAME,  /* only the frame pointer leads on, perhaps to another stack */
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
  uint32_t traced; /* in RuleBook.traced, where the code showed the way to its return; otherwise NO_ID */
  bool switches_stack;
  bool is_planted; /* the return address starts a function, as those that makecontext leaves do */
} Rule;

/* Start with only `files` set up. */
typedef struct {
  UnwindFiles files;
  uint32_t register_count;
  ARRAY(Rule) rules;
  Map rule_by_address;
  ARRAY(Restore) restores;
  ARRAY(Dwarf_Op) operations;
  ARRAY(TracedRegisters) traced;
} RuleBook;

/* With `is_return`, the address is the byte before a return address. */
int rule_decode(RuleBook *book, const CodePlace *place, uint64_t address, bool is_return, Rule *rule);

/* The rule is valid until the next call. */
static inline int rule_find(RuleBook *book, const CodePlace *place, uint64_t address, bool is_return,
                            const Rule **rule) {
  Key key = key_of_code(place, address);
  key.narrow = 2 * key.narrow + is_return;
  uint32_t id = map_get(&book->rule_by_address, key);
  if (id == NO_ID) {
    Rule decoded;
    TRY(rule_decode(book, place, address, is_return, &decoded));
    TRY(map_intern(&book->rule_by_address, key, &book->rules, &id, decoded));
  }
  *rule = &book->rules.items[id];
  return SQLITE_OK;
}

void rule_book_free(RuleBook *book);
