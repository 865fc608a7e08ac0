/* perf_frame: every frame of every callsite's stack. There are far too many to store, so a row is only a number, from
 * which its callsite and depth follow. */
#include "vtab/engine/keys.h"
#include "vtab/tables/catalog.h"
#include "vtab/tables/getters.h"

/* One function at one callsite. It is at the same depth in the stacks of all callsites below that one. */
typedef struct {
  uint32_t callsite, depth;
  uint32_t next;  /* the next occurrence of the name: further out at this callsite, or at an earlier one */
  uint32_t outer; /* the next occurrence outwards on its stack, once a search has found it; or NO_ID */
} Occurrence;

typedef struct {
  const char *text;
  uint32_t last_occurrence;
  uint32_t next; /* the next name with the same cell_key */
} Name;

typedef struct {
  uint32_t *first_row; /* for each callsite, and one more */
  uint32_t callsite;   /* of the last row read */
  uint32_t unfolded;   /* the callsite whose steps are in `stack` */
  StackWalk *stack;    /* by depth */

  /* For searches by function. */
  uint32_t *first_child, *next_sibling;
  ARRAY(Occurrence) occurrences;
  ARRAY(Name) names;
  Map name_by_text, name_by_key;
} Frames;

static uint32_t stack_height(const Frames *frames, uint32_t callsite) {
  return callsite == NO_ID ? 0 : frames->first_row[callsite + 1] - frames->first_row[callsite];
}

static uint32_t to_callsite(const At *at) {
  Frames *frames = at->rows->state;
  const uint32_t *first_row = frames->first_row;
  if (at->row - first_row[frames->callsite] < stack_height(frames, frames->callsite)) return frames->callsite;
  return frames->callsite = run_holding(first_row, model_at(at)->callsites.count, at->row);
}

static uint32_t depth_of(const At *at) {
  return at->row - ((const Frames *)at->rows->state)->first_row[to_callsite(at)];
}

static const StackWalk *frame_of(const At *at) {
  Frames *frames = at->rows->state;
  uint32_t callsite = to_callsite(at);
  if (frames->unfolded != callsite) {
    uint32_t depth = stack_height(frames, callsite);
    for (StackWalk walk = stack_walk_from(&profile_at(at)->stacks, callsite); stack_walk_next(&walk);)
      frames->stack[--depth] = walk;
    frames->unfolded = callsite;
  }
  return &frames->stack[depth_of(at)];
}

static Cell get_depth(const At *at) { return cell_integer(depth_of(at)); }
static Cell get_function(const At *at) { return cell_text(function_name(stack_walk_function(frame_of(at)))); }
static Cell get_module(const At *at) { return cell_text(stack_walk_function(frame_of(at))->module); }
static Cell get_is_kernel(const At *at) { return cell_integer(stack_walk_in_kernel(frame_of(at))); }

static Cell get_source_file(const At *at) { return cell_source_file(stack_walk_source(frame_of(at))); }
static Cell get_line(const At *at) { return cell_line(stack_walk_source(frame_of(at))); }

static int find_name(Frames *frames, const char *text, Name **name) {
  uint32_t id = map_get(&frames->name_by_text, key_of_text(text));
  if (id == NO_ID) {
    Key key = {cell_key(cell_text(text))};
    TRY(map_intern(&frames->name_by_text, key_of_text(text), &frames->names, &id,
                   (Name){text, NO_ID, map_get(&frames->name_by_key, key)}));
    TRY(map_put(&frames->name_by_key, key, id));
  }
  *name = &frames->names.items[id];
  return SQLITE_OK;
}

static int add_occurrences(Frames *frames, const Profile *profile, uint32_t callsite) {
  uint32_t parent = profile->model.callsites.items[callsite].parent, first = stack_height(frames, parent);
  StackWalk walk = stack_walk_from(&profile->stacks, callsite);
  for (uint32_t depth = stack_height(frames, callsite); depth-- > first && stack_walk_next(&walk);)
    frames->stack[depth] = walk;
  frames->unfolded = NO_ID;
  for (uint32_t depth = first; depth < stack_height(frames, callsite); depth++) {
    Name *name;
    TRY(find_name(frames, function_name(stack_walk_function(&frames->stack[depth])), &name));
    TRY(array_push(&frames->occurrences, (Occurrence){callsite, depth, name->last_occurrence, NO_ID}));
    name->last_occurrence = frames->occurrences.count - 1;
  }
  frames->next_sibling[callsite] = parent == NO_ID ? NO_ID : frames->first_child[parent];
  if (parent != NO_ID) frames->first_child[parent] = callsite;
  return SQLITE_OK;
}

static void forget_search(Frames *frames) {
  sqlite3_free(frames->first_child);
  sqlite3_free(frames->next_sibling);
  frames->first_child = frames->next_sibling = NULL;
  array_free(&frames->occurrences);
  array_free(&frames->names);
  map_free(&frames->name_by_text);
  map_free(&frames->name_by_key);
}

static int prepare_search(Frames *frames, const Profile *profile) {
  if (frames->first_child) return SQLITE_OK;
  frames->first_child = items_new_filled(profile->model.callsites.count, sizeof(uint32_t), FILL_NO_ID);
  frames->next_sibling = items_new(profile->model.callsites.count, sizeof(uint32_t));
  int rc = frames->first_child && frames->next_sibling ? SQLITE_OK : SQLITE_NOMEM;
  for (uint32_t i = 0; !rc && i < profile->model.callsites.count; i++) rc = add_occurrences(frames, profile, i);
  if (rc) forget_search(frames);
  return rc;
}

/* In a depth-first walk below `root`, gives the callsite that follows the subtree of `at`; or NO_ID at the end. */
static uint32_t next_beside(const Frames *frames, const Model *model, uint32_t root, uint32_t at) {
  while (at != root && frames->next_sibling[at] == NO_ID) at = model->callsites.items[at].parent;
  return at == root ? NO_ID : frames->next_sibling[at];
}

/* Finds the callsites whose stacks have the name. Each match holds a callsite's first row and the innermost occurrence
 * on its stack. Inner occurrences go first, and each takes only the callsites that are not yet taken, so recursion adds
 * no work. */
static int match_name(Rows *rows, const Name *name, Map *taken, int64_t *budget, KeyedColumn *matches) {
  Frames *frames = rows->state;
  Occurrence *occurrences = frames->occurrences.items;
  for (uint32_t id = name->last_occurrence; id != NO_ID && *budget >= 0; id = occurrences[id].next) {
    uint32_t root = occurrences[id].callsite;
    for (uint32_t at = root; at != NO_ID && --*budget >= 0;) {
      uint32_t inner = map_get(taken, (Key){at});
      if (inner != NO_ID) occurrences[inner].outer = id;
      if (inner == NO_ID) TRY(chunked_push(matches, (Keyed){frames->first_row[at], id}));
      at = inner == NO_ID && frames->first_child[at] != NO_ID ? frames->first_child[at]
                                                              : next_beside(frames, rows_model(rows), root, at);
    }
    TRY(map_put(taken, (Key){root}, id));
  }
  return SQLITE_OK;
}

static int find_function(Rows *rows, uint64_t key, const Cell *exact, int64_t *budget, KeyedColumn *matches) {
  Frames *frames = rows->state;
  TRY(prepare_search(frames, rows_profile(rows)));
  for (uint32_t id = map_get(&frames->name_by_key, (Key){key}); id != NO_ID; id = frames->names.items[id].next) {
    const Name *name = &frames->names.items[id];
    if (exact && (strlen(name->text) != exact->size || memcmp(name->text, exact->text, exact->size) != 0)) continue;
    Map taken = {0};
    int rc = match_name(rows, name, &taken, budget, matches);
    map_free(&taken);
    TRY(rc);
  }
  return SQLITE_OK;
}

static int expand_function(Rows *rows, Keyed match, uint32_t most, KeyedColumn *found) {
  const Occurrence *occurrences = ((const Frames *)rows->state)->occurrences.items;
  uint32_t count = 0;
  for (uint32_t id = match.id; id != NO_ID && count < most; id = occurrences[id].outer) count++;
  TRY(chunked_resize(found, count));
  for (uint32_t id = match.id; count-- > 0; id = occurrences[id].outer)
    chunked_at(found, count)->id = (uint32_t)match.key + occurrences[id].depth;
  return SQLITE_OK;
}

static const TextSearch search_function = {find_function, expand_function};

static int open_frames(Rows *rows) {
  Job *job = rows->job;
  const Profile *profile = rows_profile(rows);
  Frames *frames = rows->state;
  if (!(frames->first_row = items_new_filled(profile->model.callsites.count + 1, sizeof(uint32_t), 0)))
    return SQLITE_NOMEM;
  uint32_t tallest = 0;
  for (uint32_t i = 0; i < profile->model.callsites.count; i++) {
    const Callsite *callsite = &profile->model.callsites.items[i];
    uint32_t height = stack_height(frames, callsite->parent) + 1;
    for (StackWalk walk = stack_walk_at(&profile->stacks, callsite->frame); stack_walk_next(&walk);) height++;
    if (height >= NO_ID - rows->count) {
      return job_fail(
          job, "perf_frame would have more than %u rows, which is the limit; walk stack_profile_callsite instead",
          NO_ID - 1);
    }
    frames->first_row[i + 1] = rows->count += height;
    tallest = MAX(tallest, height);
  }
  frames->unfolded = NO_ID;
  frames->stack = items_new(tallest, sizeof *frames->stack);
  return frames->stack ? SQLITE_OK : SQLITE_NOMEM;
}

static void clear_frames(void *state) {
  Frames *frames = state;
  forget_search(frames);
  sqlite3_free(frames->first_row);
  sqlite3_free(frames->stack);
}

static const Column columns[] = {
    {"callsite_id", "INTEGER", get_row_id, .flags = SORTED, .via = to_callsite},
    {"depth", "INTEGER", get_depth, .flags = UNINDEXED},
    {"function", "TEXT", get_function, .search = &search_function},
    {"module", "TEXT", get_module, .flags = UNINDEXED},
    {"is_kernel", "INTEGER", get_is_kernel, .flags = UNINDEXED},
    {"source_file", "TEXT", get_source_file, .flags = UNINDEXED, .needs = STAGE_LINES},
    {"line", "INTEGER", get_line, .flags = UNINDEXED, .needs = STAGE_LINES},
    {0},
};
const Table stack_frame_table = {"perf_frame", columns,        STAGE_STACKS, 6000000,
                                 open_frames,  sizeof(Frames), clear_frames};
