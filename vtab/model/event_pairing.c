/* Pairs the events of two profiles or files, in passes from the strictest likeness to the loosest. */
#include "vtab/model/events.h"

typedef enum { SAME_NAME_AND_RATE, SAME_NAME, SAME_IDENTITY } EventLikeness;

typedef struct {
  const Events *lists[SIDES];
  Map *group_ids;
  ARRAY(uint64_t) groups; /* for each group, the sum of its members' keys, in which their order does not matter */
  EventLikeness likeness;
  Side named;    /* the side whose events without a type look for partners */
  bool by_label; /* the partners are known by their labels rather than their names */
} EventPairing;

static Key key_of_identity(const Event *event) {
  return key_join(key_of_text(event->identity), key_of_text(event->cgroup));
}

static Key key_of_event(const void *context, Side side, uint32_t id) {
  const EventPairing *pairing = context;
  const Event *event = &pairing->lists[side]->items[id];
  uint64_t group =
      event->group == NO_ID ? 0 : pairing->groups.items[map_get(pairing->group_ids, (Key){event->group, side})];
  Key key = key_join(key_of_identity(event), (Key){group});
  if (pairing->likeness <= SAME_NAME) key = key_join(key, key_of_text(event->name));
  return pairing->likeness == SAME_NAME_AND_RATE ? key_join(key, (Key){event->rate}) : key;
}

/* An event that a file gives only by name pairs with any event that has the same name and unit. */
static Key key_of_name(const void *context, Side side, uint32_t id) {
  const EventPairing *pairing = context;
  const Event *event = &pairing->lists[side]->items[id];
  if (side == pairing->named && event->type != NO_ID) return (Key){id};
  bool uses_label = pairing->by_label && event->type != NO_ID && event->label;
  return key_join(key_of_text(uses_label ? event->label : event->name), key_of_text(event_unit(event)));
}

static int pair_by_name(EventPairing *pairing, bool by_label, Matching *matching) {
  pairing->by_label = by_label;
  for (pairing->named = OLD; pairing->named < SIDES; pairing->named++)
    TRY(matching_pass(matching, key_of_name, pairing));
  return SQLITE_OK;
}

static int sum_groups(EventPairing *pairing, Side side) {
  for (uint32_t i = 0; i < pairing->lists[side]->count; i++) {
    const Event *event = &pairing->lists[side]->items[i];
    uint32_t id;
    TRY(map_intern(pairing->group_ids, ((Key){event->group, side}), &pairing->groups, &id, 0));
    pairing->groups.items[id] += key_of_identity(event).wide;
  }
  return SQLITE_OK;
}

int events_pair(const Events *old, const Events *new, Matching *matching) {
  Map group_ids = {0};
  EventPairing pairing = {{old, new}, &group_ids};
  int rc = matching_init(matching, old->count, new->count);
  for (Side side = OLD; !rc && side < SIDES; side++) rc = sum_groups(&pairing, side);
  for (; !rc && pairing.likeness <= SAME_IDENTITY; pairing.likeness++)
    rc = matching_pass(matching, key_of_event, &pairing);
  if (!rc) rc = pair_by_name(&pairing, false, matching);
  if (!rc) rc = pair_by_name(&pairing, true, matching);
  map_free(&group_ids);
  array_free(&pairing.groups);
  return rc;
}
