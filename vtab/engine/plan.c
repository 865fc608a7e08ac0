#include "vtab/engine/plan.h"

#include "vtab/engine/grouping.h"

/* Guesses at the rows that a condition leaves. */
enum { ROWS_PER_KEY = 10, COMMON_VALUES = 4, BOUND_DIVISOR = 8 };

enum { FEWEST_ROWS_TO_GROUP = 100 };

/* On the inner side of a join, a function's arguments are copied and compared for every outer row. This cost moves
 * it outside, unless they depend on that row. */
#define CALL_COST 1e9

static const struct {
  char operation;
  int comparison;
} bounds[] = {{'=', SQLITE_INDEX_CONSTRAINT_EQ},
              {'<', SQLITE_INDEX_CONSTRAINT_LT},
              {'l', SQLITE_INDEX_CONSTRAINT_LE},
              {'>', SQLITE_INDEX_CONSTRAINT_GT},
              {'g', SQLITE_INDEX_CONSTRAINT_GE}};

typedef struct {
  const Table *table;
  int column_count;
  double row_count;
  sqlite3_index_info *info;
  sqlite3_str *text;
  int used;
  double rows; /* that the plan visits */
  bool has_key;
} Planner;

int plan_comparison(char operation) {
  size_t i = 0;
  while (bounds[i].operation != operation) i++;
  return bounds[i].comparison;
}

/* 0 if the constraint is no bound. */
static char operation_of(const Planner *planner, int constraint) {
  for (size_t i = 0; i < COUNT_OF(bounds); i++) {
    if (bounds[i].comparison == planner->info->aConstraint[constraint].op) return bounds[i].operation;
  }
  return 0;
}

static void use(Planner *planner, int constraint, char operation, int number, bool is_exact) {
  planner->info->aConstraintUsage[constraint].argvIndex = ++planner->used;
  planner->info->aConstraintUsage[constraint].omit = is_exact;
  sqlite3_str_appendf(planner->text, "%c%d ", operation, number);
}

/* The column of a usable bound or equality, unless that is an argument or the rowid. */
static const Column *column_of(const Planner *planner, int constraint) {
  const struct sqlite3_index_constraint *term = &planner->info->aConstraint[constraint];
  if (!term->usable || term->iColumn < 0 || term->iColumn >= planner->column_count ||
      !operation_of(planner, constraint))
    return NULL;
  const Column *column = &planner->table->columns[term->iColumn];
  bool is_binary = !sqlite3_stricmp(sqlite3_vtab_collation(planner->info, constraint), "BINARY");
  return is_binary || strcmp(column->type, "TEXT") != 0 ? column : NULL;
}

static int number_of(const Planner *planner, const Column *column) { return (int)(column - planner->table->columns); }

static void count_key(Planner *planner, const Column *column) {
  double rows = column->rows_per_key      ? column->rows_per_key
                : column->flags & COMMON  ? planner->row_count / COMMON_VALUES
                : column->flags == ROW_ID ? 1
                : column->flags & SORTED  ? ROWS_PER_KEY / 2.0
                                          : ROWS_PER_KEY;
  planner->rows = MIN(planner->rows / 2, rows);
  planner->has_key = true;
}

/* SQLITE_CONSTRAINT tells SQLite to try another join order, in which the argument is known. */
static int use_arguments(Planner *planner) {
  const sqlite3_index_info *info = planner->info;
  for (int argument = 0; planner->table->arguments[argument]; argument++) {
    int rc = SQLITE_OK;
    for (int i = 0; i < info->nConstraint; i++) {
      const struct sqlite3_index_constraint *term = &info->aConstraint[i];
      if (term->iColumn != planner->column_count + argument || term->op != SQLITE_INDEX_CONSTRAINT_EQ) continue;
      rc = term->usable ? SQLITE_OK : SQLITE_CONSTRAINT;
      if (!term->usable) continue;
      use(planner, i, PLAN_ARGUMENT, argument, true);
      break;
    }
    TRY(rc);
  }
  return SQLITE_OK;
}

/* Those on `only`, or without it those on all sorted columns. */
static void use_bounds(Planner *planner, const Column *only) {
  for (int i = 0; i < planner->info->nConstraint; i++) {
    const Column *column = column_of(planner, i);
    if (!column || (only ? column != only : !(column->flags & SORTED))) continue;
    use(planner, i, operation_of(planner, i), number_of(planner, column), true);
    if (operation_of(planner, i) == '=') {
      count_key(planner, column);
    } else {
      planner->rows /= BOUND_DIVISOR;
    }
  }
}

/* An index holds hashes of text, so SQLite still checks each row. With several, xFilter takes the shortest list. */
static void use_lookups(Planner *planner, unsigned common) {
  if (planner->has_key && planner->rows <= ROWS_PER_KEY) return;
  for (int i = 0; i < planner->info->nConstraint; i++) {
    const Column *column = column_of(planner, i);
    if (!column || column->flags & (SORTED | UNINDEXED) || (column->flags & COMMON) != common ||
        operation_of(planner, i) != '=')
      continue;
    use(planner, i, PLAN_LOOKUP, number_of(planner, column), false);
    count_key(planner, column);
    if (common) return;
  }
}

/* Uses the column's range index if its key is known, and no other column promises fewer rows. */
static bool use_range_index(Planner *planner, const Column *ranged) {
  int key = -1;
  for (int i = 0; i < planner->info->nConstraint; i++) {
    const Column *column = column_of(planner, i);
    if (!column || operation_of(planner, i) != '=') continue;
    if (column == ranged->range_key) {
      key = i;
    } else if (!ranged->range_key || column->rows_per_key < ranged->range_key->rows_per_key) {
      return false;
    }
  }
  if (ranged->range_key && key < 0) return false;
  if (key >= 0) {
    use(planner, key, PLAN_RANGE_KEY, number_of(planner, ranged), false);
    count_key(planner, ranged->range_key);
  }
  use_bounds(planner, ranged);
  return true;
}

/* Rows come in the order of `ranged`, or without it of all sorted columns. */
static void use_order(const Planner *planner, const Column *ranged) {
  sqlite3_index_info *info = planner->info;
  for (int i = 0; i < info->nOrderBy; i++) {
    int number = info->aOrderBy[i].iColumn;
    if (number < 0 || number >= planner->column_count || info->aOrderBy[i].desc != info->aOrderBy[0].desc) return;
    const Column *column = &planner->table->columns[number];
    if (ranged ? column != ranged : !(column->flags & SORTED)) return;
  }
  info->orderByConsumed = info->nOrderBy > 0;
  info->idxNum = info->nOrderBy && info->aOrderBy[0].desc ? PLAN_BACKWARDS : 0;
}

/* Only for a GROUP BY: for an ORDER BY with a LIMIT, SQLite's sorter does better. */
static void use_grouping(const Planner *planner) {
  sqlite3_index_info *info = planner->info;
  if (info->orderByConsumed || !info->nOrderBy || info->nOrderBy > MAX_GROUPING_COLUMNS ||
      sqlite3_vtab_distinct(info) != 1)
    return;
  if (planner->rows < FEWEST_ROWS_TO_GROUP) return;
  for (int i = 0; i < info->nOrderBy; i++) {
    int number = info->aOrderBy[i].iColumn;
    if (number < 0 || number >= planner->column_count || info->aOrderBy[i].desc) return;
  }
  for (int i = 0; i < info->nOrderBy; i++)
    sqlite3_str_appendf(planner->text, "%c%d ", PLAN_GROUP, info->aOrderBy[i].iColumn);
  info->orderByConsumed = true;
}

static void use_constraints(Planner *planner) {
  for (int i = 0; i < planner->info->nConstraint; i++) {
    const Column *column = column_of(planner, i);
    if (!column || !column->has_range_index || !use_range_index(planner, column)) continue;
    use_order(planner, column);
    return;
  }
  use_bounds(planner, NULL);
  use_lookups(planner, 0);
  use_lookups(planner, COMMON);
  use_order(planner, NULL);
  use_grouping(planner);
}

int plan_choose(const Table *table, double row_count, sqlite3_index_info *info) {
  Planner planner = {table, table_column_count(table), row_count,
                     info,  sqlite3_str_new(NULL),     .rows = MAX(row_count, 1)};
  int rc = use_arguments(&planner);
  bool is_call = planner.used > 0;
  use_constraints(&planner);
  info->estimatedRows = (int64_t)MAX(planner.rows, 1);
  info->estimatedCost = MAX(planner.rows, 1) + 1;
  if (is_call) info->estimatedCost += planner.has_key ? CALL_COST / 2 : CALL_COST;
  if (!rc) rc = sqlite3_str_errcode(planner.text);
  info->idxStr = sqlite3_str_finish(planner.text);
  info->needToFreeIdxStr = true;
  return rc;
}
