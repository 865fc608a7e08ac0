#include "ext/compare/comparison.h"

#include "ext/compare/modules.h"
#include "ext/connection.h"
#include "ext/save/saved.h"

typedef enum { SAME_NAME_AND_RATE, SAME_NAME, SAME_IDENTITY } EventLikeness;

typedef struct {
  const Comparison *comparison;
  Map *group_ids;
  ARRAY(uint64_t) groups; /* the sum of its members' keys, so that their order does not matter */
  EventLikeness likeness;
} EventPairing;

static Key key_of_identity(const Event *event) {
  return key_join(key_of_text(event->identity), key_of_text(event->cgroup));
}

static Key key_of_event(const void *context, Side side, uint32_t id) {
  const EventPairing *pairing = context;
  const Event *event = &pairing->comparison->profiles[side]->events.items[id];
  uint64_t group =
      event->group == NO_ID ? 0 : pairing->groups.items[map_get(pairing->group_ids, (Key){event->group, side})];
  Key key = key_join(key_of_identity(event), (Key){group});
  if (pairing->likeness <= SAME_NAME) key = key_join(key, key_of_text(event->name));
  return pairing->likeness == SAME_NAME_AND_RATE ? key_join(key, (Key){event->attr->sample_period}) : key;
}

static int sum_groups(EventPairing *pairing, Side side) {
  const Profile *profile = pairing->comparison->profiles[side];
  for (const Event *event = profile->events.items; event < profile->events.items + profile->events.count; event++) {
    uint32_t id;
    TRY(map_intern(pairing->group_ids, ((Key){event->group, side}), &pairing->groups, &id, 0));
    pairing->groups.items[id] += key_of_identity(event).wide;
  }
  return SQLITE_OK;
}

static int pair_events(Comparison *comparison) {
  Map group_ids = {0};
  EventPairing pairing = {comparison, &group_ids};
  int rc = matching_init(&comparison->events, comparison->profiles[OLD]->events.count,
                         comparison->profiles[NEW]->events.count);
  for (Side side = OLD; !rc && side < SIDES; side++) rc = sum_groups(&pairing, side);
  for (; !rc && pairing.likeness <= SAME_IDENTITY; pairing.likeness++)
    rc = matching_pass(&comparison->events, key_of_event, &pairing);
  map_free(&group_ids);
  array_free(&pairing.groups);
  return rc;
}

static int open_side(Comparison *comparison, const Rows *rows, Side side, Stage stage) {
  if (sqlite3_value_type(rows->arguments[side]) != SQLITE_TEXT) {
    return job_fail(rows->job, "argument %d of %s is not the name of a schema; write it in single quotes",
                    (int)side + 1, rows->table->name);
  }
  const char *schema = (const char *)sqlite3_value_text(rows->arguments[side]);
  if (!schema) return SQLITE_NOMEM;
  if (schema_is_saved(rows->job->db, schema)) return saved_restore(schema, &comparison->profiles[side], rows->job);
  Profile *profile;
  TRY(connection_find_profile(rows->host, &schema, &profile, rows->job));
  comparison->profiles[side] = profile_retain(profile);
  TRY(profile_need(profile, STAGE_SYMBOLS, rows->job));
  return profile_need(profile, stage, rows->job);
}

int comparison_open(Comparison *comparison, const Rows *rows, Stage stage) {
  for (Side side = OLD; side < SIDES; side++) TRY(open_side(comparison, rows, side, stage));
  if (comparison->profiles[OLD]->options.inlines != comparison->profiles[NEW]->options.inlines)
    return job_fail(rows->job,
                    "only one side of %s has inlines=1, so their functions differ; attach or save both alike",
                    rows->table->name);
  TRY(pair_events(comparison));
  return pair_modules(comparison);
}

void comparison_free(Comparison *comparison) {
  matching_free(&comparison->events);
  matching_free(&comparison->modules);
  for (Side side = OLD; side < SIDES; side++) {
    profile_release(comparison->profiles[side]);
    array_free(&comparison->module_names[side]);
    map_free(&comparison->module_numbers[side]);
  }
}

Cell get_paired_event_label(const At *at) {
  const Comparison *comparison = at->rows->owned;
  Side side = matching_item(&comparison->events, OLD, at->row) == NO_ID ? NEW : OLD;
  return cell_copy(comparison->profiles[side]->events.items[matching_item(&comparison->events, side, at->row)].label);
}

Cell get_paired_event_id(const At *at) {
  const Comparison *comparison = at->rows->owned;
  return cell_id(matching_item(&comparison->events, at->column->parameter, at->row));
}
