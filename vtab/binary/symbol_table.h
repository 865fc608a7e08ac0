/* Named address ranges. Add them in any order, finish the table, then look addresses up. */
#pragma once

#include "vtab/base/arena.h"
#include "vtab/base/array.h"
#include "vtab/base/sort.h"

/* The bits of a symbol's rank. Of several names for one address, the one with the highest rank wins. */
enum { RANK_GLOBAL = 1, RANK_NOT_WEAK = 2, RANK_TYPED = 4, RANK_SIZED = 8 };

typedef struct {
  uint64_t start;
  uint64_t end;     /* without RANK_SIZED, only a bound: the symbol also ends where the next one starts */
  const char *name; /* borrowed, or in the table's `names`; NULL for a mere boundary */
  const char *file; /* the source file of a static function, or NULL */
  uint32_t rank;
  uint32_t enclosing; /* the symbol in which this one starts */
  uint32_t function;  /* free for the caller to store an id in; starts as NO_ID */
  bool is_ifunc;
} Symbol;

/* A place within a symbol. */
typedef struct {
  const char *name; /* borrowed, and not demangled; NULL if no symbol covers the place */
  uint64_t offset;
  bool is_variable, is_of_runtime;
  bool has_parameters; /* the recorder demangled the name, and left its parameters in it */
} Cover;

/* Zero-initialise to start empty. */
typedef struct {
  ARRAY(Symbol) symbols;
  Keyed *by_address;
  uint32_t address_count;
  Arena names;
} SymbolTable;

int symbol_table_add(SymbolTable *table, Symbol symbol);

/* Like symbol_table_add, but the table keeps a copy of the name. */
int symbol_table_add_copy(SymbolTable *table, Symbol symbol, size_t name_size);

/* The first symbol added under that name, or NULL. Takes linear time. */
const Symbol *symbol_table_named(const SymbolTable *table, const char *name);

int symbol_table_finish(SymbolTable *table);
Symbol *symbol_table_find(const SymbolTable *table, uint64_t address);
void symbol_table_free(SymbolTable *table);
