#include "vtab/binary/symbol_table.h"

int symbol_table_add(SymbolTable *table, Symbol symbol) {
  symbol.function = symbol.enclosing = NO_ID;
  return array_push(&table->symbols, symbol);
}

int symbol_table_add_copy(SymbolTable *table, Symbol symbol, size_t name_size) {
  symbol.name = arena_copy(&table->names, symbol.name, name_size);
  return symbol.name ? symbol_table_add(table, symbol) : SQLITE_NOMEM;
}

const Symbol *symbol_table_named(const SymbolTable *table, const char *name) {
  for (uint32_t i = 0; i < table->symbols.count; i++) {
    const Symbol *symbol = &table->symbols.items[i];
    if (symbol->name && !strcmp(symbol->name, name)) return symbol;
  }
  return NULL;
}

/* The same choice as perf's, so that both show the same name. */
static bool later_alias_wins(const Symbol *earlier, const Symbol *later) {
  if (!earlier->name || !later->name) return later->name;
  if (earlier->rank != later->rank) return later->rank > earlier->rank;
  if (!(later->rank & RANK_SIZED)) return true;
  int order = COMPARE(strspn(earlier->name, "_"), strspn(later->name, "_"));
  return order ? order > 0 : strlen(later->name) > strlen(earlier->name);
}

/* Of the symbol `id` and those around it, the innermost that holds the address. */
static uint32_t innermost_holding(const SymbolTable *table, uint32_t id, uint64_t address) {
  while (id != NO_ID && table->symbols.items[id].end <= address) id = table->symbols.items[id].enclosing;
  return id;
}

int symbol_table_finish(SymbolTable *table) {
  Symbol *symbols = table->symbols.items;
  uint32_t count = table->symbols.count;
  Keyed *sorted = table->by_address = items_new(count, sizeof *sorted);
  if (!sorted) return SQLITE_NOMEM;
  for (uint32_t i = 0; i < count; i++) sorted[i] = (Keyed){symbols[i].start, i};
  TRY(keyed_sort(sorted, count));
  uint32_t kept = 0;
  for (uint32_t i = 0; i < count;) {
    Keyed best = sorted[i];
    for (i++; i < count && sorted[i].key == best.key; i++) {
      if (later_alias_wins(&symbols[best.id], &symbols[sorted[i].id])) best = sorted[i];
    }
    Symbol *symbol = &symbols[best.id];
    symbol->enclosing = innermost_holding(table, kept ? sorted[kept - 1].id : NO_ID, symbol->start);
    if (!(symbol->rank & RANK_SIZED)) {
      if (symbol->enclosing != NO_ID) continue; /* a label within a function */
      if (i < count) symbol->end = MIN(symbol->end, sorted[i].key);
    }
    sorted[kept++] = best;
  }
  table->address_count = kept;
  return SQLITE_OK;
}

Symbol *symbol_table_find(const SymbolTable *table, uint64_t address) {
  uint32_t at_or_below = keyed_count_below(table->by_address, table->address_count, address + 1);
  uint32_t id = innermost_holding(table, at_or_below ? table->by_address[at_or_below - 1].id : NO_ID, address);
  return id != NO_ID && table->symbols.items[id].name ? &table->symbols.items[id] : NULL;
}

void symbol_table_free(SymbolTable *table) {
  array_free(&table->symbols);
  sqlite3_free(table->by_address);
  arena_free(&table->names);
  *table = (SymbolTable){0};
}
