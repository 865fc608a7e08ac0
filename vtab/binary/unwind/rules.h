/* A rule says how to get from a frame to its caller's. It is decoded once for each address, from unwind data or from
 * the code itself. */
#pragma once

#include "vtab/binary/unwind/code_trace.h"

enum { MAX_REGISTERS = 32 };

/* A stretch of RuleBook.operations. */
typedef struct {
  uint32_t first, count;
} Expression;

/* How to recover the caller's value of a register. */
typedef struct {
  uint32_t number;
  Expression place;
} Restore;

typedef struct {
  uint16_t number, depth; /* a register, and how many bytes below the frame's address it was saved */
} SavedSlot;

/* The usual kind of frame: its address is a register plus a constant, and the saved registers lie just below that
 * address. */
typedef struct {
  bool is_plain;
  uint8_t base, count;
  uint32_t saved; /* a bit for each register */
  uint32_t reach; /* the greatest depth */
  uint64_t offset;
  SavedSlot slots[MAX_REGISTERS];
} PlainFrame;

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
  bool switches_stack;
  bool is_planted;  /* no call left this return address; makecontext set it to a function's start */
  PlainFrame plain; /* the expressions again, in a form that is quicker to follow */
  TracedRegisters traced;
} Rule;

/* Whether following the code found the function's return address. */
static inline bool rule_is_traced(const Rule *rule) { return rule->traced.values[REG_LINK].kind; }

/* Start with only `files` set up. */
typedef struct {
  UnwindFiles files;
  uint32_t register_count, sp; /* by DWARF's numbers */
  ARRAY(Rule) rules;
  Map rule_by_content;    /* a program has few distinct rules, so they stay in the CPU's cache */
  Map rule_by_address[2]; /* [1] is for return addresses, which are fewer and recur far more */
  ARRAY(Restore) restores;
  ARRAY(Dwarf_Op) operations;
} RuleBook;

/* Decodes the rule for an address, and sets *id to its index in `rules`. With `is_return`, the address is the byte
 * before a return address. */
int rule_decode(RuleBook *book, const CodePlace *place, uint64_t address, bool is_return, uint32_t *id);

/* The rule is valid until the next call. */
static inline int rule_find(RuleBook *book, const CodePlace *place, uint64_t address, bool is_return,
                            const Rule **rule) {
  Key key = key_of_code(place, address);
  uint32_t id = map_get(&book->rule_by_address[is_return], key);
  if (id == NO_ID) {
    TRY(rule_decode(book, place, address, is_return, &id));
    TRY(map_put(&book->rule_by_address[is_return], key, id));
  }
  *rule = &book->rules.items[id];
  return SQLITE_OK;
}

void rule_book_free(RuleBook *book);
