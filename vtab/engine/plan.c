#include "vtab/engine/plan.h"

#include "vtab/engine/estimates.h"
#include "vtab/engine/grouping.h"

enum { FEWEST_ROWS_TO_GROUP = 100 };

/* SQLite 3.40 plans each side of an OR without the arguments. This cost keeps it from using those plans. */
#define COST_WITHOUT_ARGUMENT 1e30

typedef struct {
  sqlite3 *db;
  const Table *table;
  int column_count;
  sqlite3_index_info *info;
  sqlite3_str *text;
  int used;
  Term terms[MOST_TERMS];
  int term_count;
} Planner;

/* 0 for a constraint that cannot be used. */
static char operation_of(sqlite3_index_info *info, int constraint) {
  switch (info->aConstraint[constraint].op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
      return sqlite3_vtab_in(info, constraint, -1) ? PLAN_IN : '=';
    case SQLITE_INDEX_CONSTRAINT_IS:
    case SQLITE_INDEX_CONSTRAINT_ISNULL:
      return PLAN_IS;
    case SQLITE_INDEX_CONSTRAINT_LT:
      return '<';
    case SQLITE_INDEX_CONSTRAINT_LE:
      return 'l';
    case SQLITE_INDEX_CONSTRAINT_GT:
      return '>';
    case SQLITE_INDEX_CONSTRAINT_GE:
      return 'g';
    default:
      return 0;
  }
}

static void use(Planner *planner, int constraint, char operation, int number, bool is_exact) {
  planner->info->aConstraintUsage[constraint].argvIndex = ++planner->used;
  planner->info->aConstraintUsage[constraint].omit = is_exact;
  if (operation == PLAN_IN) sqlite3_vtab_in(planner->info, constraint, true);
  sqlite3_str_appendf(planner->text, "%c%d ", operation, number);
}

static int number_of(const Planner *planner, const Column *column) { return (int)(column - planner->table->columns); }

static bool is_used_by_query(const Planner *planner, int number) {
  return number < LAST_BIT_OF_USED_COLUMNS && planner->info->colUsed >> number & 1;
}

/* SQLITE_CONSTRAINT tells SQLite to try another join order, in which the argument is known. */
static int use_arguments(Planner *planner) {
  sqlite3_index_info *info = planner->info;
  for (int argument = 0; planner->table->arguments[argument]; argument++) {
    int rc = SQLITE_OK, number = planner->column_count + argument, used_before = planner->used;
    for (int i = 0; i < info->nConstraint && planner->used == used_before; i++) {
      const struct sqlite3_index_constraint *term = &info->aConstraint[i];
      if (term->iColumn != number || term->op != SQLITE_INDEX_CONSTRAINT_EQ) continue;
      rc = term->usable ? SQLITE_OK : SQLITE_CONSTRAINT;
      if (term->usable) use(planner, i, PLAN_ARGUMENT, argument, true);
    }
    TRY(rc);
    if (planner->used == used_before &&
        (argument < planner->table->required_arguments || is_used_by_query(planner, number)))
      info->idxNum |= PLAN_LACKS_ARGUMENT;
  }
  return SQLITE_OK;
}

static bool has_collation(const Planner *planner, int constraint, const char *name) {
  return !sqlite3_stricmp(sqlite3_vtab_collation(planner->info, constraint), name);
}

static bool can_serve(const Planner *planner, const Term *term) {
  if (!term->operation || term->column->flags & UNINDEXED) return false;
  if (plan_is_bound(term->operation)) return column_is_number(term->column);
  return !column_is_text(term->column) || has_collation(planner, term->constraint, "BINARY") ||
         has_collation(planner, term->constraint, "NOCASE") || has_collation(planner, term->constraint, "RTRIM");
}

/* Lower for the term that is to be applied sooner. */
static double rank_of(const Term *term, double count) {
  if (plan_is_bound(term->operation) && !(term->column->flags & SORTED)) return 2 * count + 2;
  /* These come late, since the remaining candidates limit their work. */
  if (term->operation == PLAN_IN || term->column->search) return count + 1 + term->rows;
  return term->column->flags & SORTED ? -1 : term->rows;
}

static int find_terms(Planner *planner, Rows *rows, double count) {
  sqlite3_index_info *info = planner->info;
  for (int i = 0; i < MIN(info->nConstraint, MOST_TERMS); i++) {
    int number = info->aConstraint[i].iColumn;
    if (!info->aConstraint[i].usable || number < 0 || number >= planner->column_count) continue;
    Term term = {i, operation_of(info, i), &planner->table->columns[number]};
    if (!can_serve(planner, &term)) continue;
    if (term.operation != PLAN_IN && sqlite3_vtab_rhs_value(info, i, &term.literal) == SQLITE_NOMEM)
      return SQLITE_NOMEM;
    TRY(estimate_term(rows, count, &term));
    Term *place = &planner->terms[planner->term_count++];
    for (; place > planner->terms && rank_of(place - 1, count) > rank_of(&term, count); place--) *place = place[-1];
    *place = term;
  }
  return SQLITE_OK;
}

static void use_term(Planner *planner, const Term *term, bool is_exact) {
  use(planner, term->constraint, term->operation, number_of(planner, term->column), is_exact);
}

/* Uses the column's range index if its key is known, and no other column promises fewer rows. */
static bool use_range_index(Planner *planner, const Column *ranged) {
  const Term *key = NULL, *terms = planner->terms, *end = terms + planner->term_count;
  for (const Term *term = terms; term < end; term++) {
    if (term->column == ranged->range_key && term->operation == '=') key = term;
  }
  if (ranged->range_key && !key) return false;
  for (const Term *term = terms; term < end; term++) {
    if (term != key && !plan_is_bound(term->operation) && (!key || term->rows < key->rows)) return false;
  }
  if (key) use(planner, key->constraint, PLAN_RANGE_KEY, number_of(planner, ranged), false);
  for (const Term *term = terms; term < end; term++) {
    if (term->column == ranged && plan_is_bound(term->operation)) use_term(planner, term, true);
  }
  planner->info->idxNum |= PLAN_BY_RANGE_INDEX;
  return true;
}

/* Tells SQLite if the rows already satisfy its ORDER BY. They come in the order of `ranged`, or of the sorted columns
 * if that is NULL. */
static void use_order(const Planner *planner, const Column *ranged) {
  sqlite3_index_info *info = planner->info;
  for (int i = 0; i < info->nOrderBy; i++) {
    int number = info->aOrderBy[i].iColumn;
    if (number < 0 || number >= planner->column_count || info->aOrderBy[i].desc != info->aOrderBy[0].desc) return;
    const Column *column = &planner->table->columns[number];
    if (ranged ? column != ranged : !(column->flags & SORTED)) return;
  }
  info->orderByConsumed = info->nOrderBy > 0;
  if (info->nOrderBy) info->idxNum |= PLAN_ORDERED | (info->aOrderBy[0].desc ? PLAN_BACKWARDS : 0);
}

/* In a UTF-16 database, SQLite orders text by other bytes than ours. */
static bool orders_text_as_utf8(sqlite3 *db) {
  Job job = {db};
  char *encoding;
  bool is_utf8 = !job_query(&job, &encoding, "PRAGMA encoding") && encoding && !strcmp(encoding, "UTF-8");
  sqlite3_free(encoding);
  sqlite3_free(job.message);
  return is_utf8;
}

/* Offers to order the rows for a GROUP BY. For an ORDER BY with a LIMIT, SQLite's sorter does better. Descending groups
 * are needed too, since SQLite gives a GROUP BY the directions of an ORDER BY with as many terms, as in a query for a
 * top ten. */
static void use_grouping(const Planner *planner) {
  sqlite3_index_info *info = planner->info;
  if (info->orderByConsumed || !info->nOrderBy || info->nOrderBy > MAX_GROUPING_COLUMNS ||
      sqlite3_vtab_distinct(info) != 1 || info->estimatedRows < FEWEST_ROWS_TO_GROUP)
    return;
  bool has_text = false;
  for (int i = 0; i < info->nOrderBy; i++) {
    int number = info->aOrderBy[i].iColumn;
    if (number < 0 || number >= planner->column_count) return;
    has_text |= !column_is_number(&planner->table->columns[number]);
  }
  if (has_text && !orders_text_as_utf8(planner->db)) return;
  for (int i = 0; i < info->nOrderBy; i++)
    sqlite3_str_appendf(planner->text, "%c%d ", info->aOrderBy[i].desc ? PLAN_GROUP_DESCENDING : PLAN_GROUP,
                        info->aOrderBy[i].iColumn);
  info->orderByConsumed = true;
}

/* If the only condition is a search for literal text, the search gives exactly the wanted rows. They may be very many,
 * so SQLite is told not to check them. If a DISTINCT reads only columns that the rows of a match share, one row of each
 * match is enough. */
static bool use_exact_search(Planner *planner) {
  const Term *term = planner->terms;
  if (planner->term_count != 1 || !term->column->search || term->operation != '=' || !term->literal ||
      sqlite3_value_type(term->literal) != SQLITE_TEXT || !has_collation(planner, term->constraint, "BINARY"))
    return false;
  use(planner, term->constraint, PLAN_EXACT, number_of(planner, term->column), true);
  bool is_shared = sqlite3_vtab_distinct(planner->info) >= 2;
  for (const Column *column = planner->table->columns; column->name; column++)
    is_shared &=
        column == term->column || column->flags & SORTED || !is_used_by_query(planner, number_of(planner, column));
  if (is_shared) planner->info->idxNum |= PLAN_DISTINCT;
  return true;
}

static void use_terms(Planner *planner) {
  const Term *end = planner->terms + planner->term_count;
  for (const Term *term = planner->terms; term < end; term++) {
    if (!term->column->has_range_index || !plan_is_bound(term->operation) || !use_range_index(planner, term->column))
      continue;
    use_order(planner, term->column);
    return;
  }
  if (!use_exact_search(planner)) {
    for (const Term *term = planner->terms; term < end; term++)
      use_term(planner, term, term->column->flags & SORTED && term->operation != PLAN_IN);
  }
  use_order(planner, NULL);
  use_grouping(planner);
}

static int choose(Planner *planner, Rows *rows) {
  sqlite3_index_info *info = planner->info;
  TRY(use_arguments(planner));
  bool is_call = planner->used > 0;
  double count = rows ? rows->count : planner->table->typical_rows;
  TRY(find_terms(planner, rows, count));
  Estimate estimate = estimate_plan(count, planner->terms, planner->term_count);
  info->estimatedRows = (int64_t)estimate.rows;
  info->estimatedCost = is_call ? estimate_call(count, planner->term_count) : estimate.cost;
  if (info->idxNum & PLAN_LACKS_ARGUMENT) info->estimatedCost = COST_WITHOUT_ARGUMENT;
  use_terms(planner);
  return sqlite3_str_errcode(planner->text);
}

int plan_choose(sqlite3 *db, const Table *table, Rows *rows, sqlite3_index_info *info) {
  Planner planner = {db, table, table_column_count(table), info, sqlite3_str_new(NULL)};
  int rc = choose(&planner, rows);
  info->idxStr = sqlite3_str_finish(planner.text);
  info->needToFreeIdxStr = true;
  return rc;
}
