/* While modules are paired, `module_numbers` gives a name's place in its own side's `module_names`. pair_modules ends
 * by giving the new side's modules their partners' numbers. */
#include "vtab/analysis/diff/modules.h"

#include <ctype.h>

static const char *name_of(const Comparison *comparison, Side side, uint32_t module) {
  return comparison->module_names[side].items[module];
}

static Key key_of_name(const void *context, Side side, uint32_t module) {
  return key_of_text(name_of(context, side, module));
}

/* The ".so" of a library's name, or NULL. */
static const char *library_suffix(const char *name) {
  const char *at = name;
  while ((at = strstr(at, ".so")) && isalnum((unsigned char)at[3])) at++;
  return at;
}

/* Gives a key that ignores the version in names such as libz.so.1.3 and libc-2.31.so. */
static Key key_of_stem(const void *context, Side side, uint32_t module) {
  const char *name = name_of(context, side, module), *end = library_suffix(name);
  if (!end) end = strstr(name, DELETED_MARK);
  if (!end) end = name + strlen(name);
  const char *dash = name;
  while (dash < end && !(dash[0] == '-' && isdigit((unsigned char)dash[1]))) dash++;
  return key_join(key_of_bytes(name, (size_t)(dash - name)), (Key){library_suffix(name) != NULL});
}

/* Whether the module is a program, as opposed to a library or a name in brackets, and has no partner yet. */
static bool is_unpaired_program(const Comparison *comparison, Side side, uint32_t module) {
  const char *name = name_of(comparison, side, module);
  return comparison->modules.partner[side][module] == NO_ID && name[0] != '[' && !library_suffix(name);
}

/* How many function names two programs share with each other alone. */
typedef struct {
  uint32_t old, new, names;
} Overlap;

typedef struct {
  Comparison *comparison;
  Map owner_by_name[SIDES], by_pair;
  ARRAY(Overlap) list;
} Overlaps;

enum { SEVERAL_OWNERS = NO_ID - 1 };

static int note_owners(Overlaps *overlaps, Side side) {
  const Stacks *stacks = overlaps->comparison->stacks[side];
  for (uint32_t i = 0; i < stacks->functions.count; i++) {
    const Function *function = &stacks->functions.items[i];
    uint32_t module = module_number(overlaps->comparison, side, function);
    if (!function->name || !is_unpaired_program(overlaps->comparison, side, module)) continue;
    Key name = key_of_text(function->name);
    uint32_t owner = map_get(&overlaps->owner_by_name[side], name);
    TRY(map_put(&overlaps->owner_by_name[side], name, owner == NO_ID || owner == module ? module : SEVERAL_OWNERS));
  }
  return SQLITE_OK;
}

static int compare_overlaps(const void *left, const void *right) {
  const Overlap *a = left, *b = right;
  int order = COMPARE(b->names, a->names);
  if (!order) order = COMPARE(a->old, b->old);
  return order ? order : COMPARE(a->new, b->new);
}

static int pair_by_overlap(Overlaps *overlaps) {
  for (Side side = OLD; side < SIDES; side++) TRY(note_owners(overlaps, side));
  const Stacks *stacks = overlaps->comparison->stacks[OLD];
  for (uint32_t i = 0; i < stacks->functions.count; i++) {
    Key name = key_of_text(stacks->functions.items[i].name);
    uint32_t old = map_get(&overlaps->owner_by_name[OLD], name), new = map_get(&overlaps->owner_by_name[NEW], name), id;
    if (old >= SEVERAL_OWNERS || new >= SEVERAL_OWNERS) continue;
    TRY(map_intern(&overlaps->by_pair, ((Key){old, new}), &overlaps->list, &id, (Overlap){old, new}));
    overlaps->list.items[id].names++;
  }
  array_sort(&overlaps->list, compare_overlaps);
  for (uint32_t i = 0; i < overlaps->list.count; i++)
    matching_join(&overlaps->comparison->modules, overlaps->list.items[i].old, overlaps->list.items[i].new);
  return SQLITE_OK;
}

/* Gives the side's only unpaired program, or NO_ID if it has none or several. */
static uint32_t only_unpaired_program(const Comparison *comparison, Side side) {
  uint32_t found = NO_ID;
  for (uint32_t module = 0; module < comparison->modules.count[side]; module++) {
    if (!is_unpaired_program(comparison, side, module)) continue;
    if (found != NO_ID) return NO_ID;
    found = module;
  }
  return found;
}

static int pair_programs(Comparison *comparison) {
  Overlaps overlaps = {comparison};
  int rc = pair_by_overlap(&overlaps);
  map_free(&overlaps.owner_by_name[OLD]);
  map_free(&overlaps.owner_by_name[NEW]);
  map_free(&overlaps.by_pair);
  array_free(&overlaps.list);
  return rc;
}

static void pair_jit_modules(Comparison *comparison) {
  uint32_t numbers[SIDES];
  for (Side side = OLD; side < SIDES; side++)
    numbers[side] = map_get(&comparison->module_numbers[side], key_of_pointer(comparison->foldings[side].jit_module));
  if (numbers[OLD] != NO_ID && numbers[NEW] != NO_ID) matching_join(&comparison->modules, numbers[OLD], numbers[NEW]);
}

int pair_modules(Comparison *comparison) {
  Matching *modules = &comparison->modules;
  for (Side side = OLD; side < SIDES; side++) {
    const Stacks *stacks = comparison->stacks[side];
    for (uint32_t i = 0, id; i < stacks->functions.count; i++) {
      const char *name = stacks->functions.items[i].module;
      TRY(map_intern(&comparison->module_numbers[side], key_of_pointer(name), &comparison->module_names[side], &id,
                     name));
    }
  }
  TRY(matching_init(modules, comparison->module_names[OLD].count, comparison->module_names[NEW].count));
  pair_jit_modules(comparison);
  TRY(matching_pass(modules, key_of_name, comparison));
  TRY(pair_programs(comparison));
  TRY(matching_pass(modules, key_of_stem, comparison));
  uint32_t old = only_unpaired_program(comparison, OLD), new = only_unpaired_program(comparison, NEW);
  if (old != NO_ID && new != NO_ID) matching_join(modules, old, new);
  for (uint32_t i = 0; i < modules->count[NEW]; i++)
    TRY(map_put(&comparison->module_numbers[NEW], key_of_pointer(name_of(comparison, NEW, i)),
                matching_number(modules, NEW, i)));
  return SQLITE_OK;
}
