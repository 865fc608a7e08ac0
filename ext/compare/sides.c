#include "ext/compare/sides.h"

#include "ext/core/profiles.h"
#include "vtab/import/saved/format.h"

/* A saved file that is attached as a plain database is loaded for this one diff. */
static int find_side(const char *schema, Profile **profile, Job *job) {
  if (schema_is_saved(job->db, schema))
    return (*profile = profile_new()) ? sources_add_schema(&(*profile)->sources, schema, job) : SQLITE_NOMEM;
  Profile *attached;
  TRY(find_profile(&schema, &attached, job));
  *profile = profile_retain(attached);
  return SQLITE_OK;
}

static int open_side(Sides *sides, const Rows *rows, Side side, unsigned stages) {
  if (sqlite3_value_type(rows->arguments[side]) != SQLITE_TEXT) {
    return job_fail(rows->job, "argument %d of %s is not the name of a schema; write it in single quotes",
                    (int)side + 1, rows->table->name);
  }
  const char *schema = (const char *)sqlite3_value_text(rows->arguments[side]);
  if (!schema) return SQLITE_NOMEM;
  TRY(find_side(schema, &sides->profiles[side], rows->job));
  sides->comparison.shown[side] = &sides->profiles[side]->shown;
  return profile_need(sides->profiles[side], stages, rows->job);
}

int sides_open(Sides *sides, const Rows *rows, unsigned stages) {
  for (Side side = OLD; side < SIDES; side++) TRY(open_side(sides, rows, side, stages));
  if (sides->profiles[OLD]->model.has_inlines != sides->profiles[NEW]->model.has_inlines) {
    return job_fail(rows->job,
                    "only one side of %s has inlines=1, so their functions differ; attach or save both alike",
                    rows->table->name);
  }
  const Stacks *stacks[] = {&sides->profiles[OLD]->stacks, &sides->profiles[NEW]->stacks};
  return comparison_pair(&sides->comparison, stacks, rows->job);
}

void sides_free(Sides *sides) {
  comparison_free(&sides->comparison);
  for (Side side = OLD; side < SIDES; side++) profile_release(sides->profiles[side]);
}

Cell get_paired_event_label(const At *at) {
  const Sides *sides = at->rows->state;
  const Matching *events = &sides->comparison.events;
  Side side = matching_item(events, OLD, at->row) == NO_ID ? NEW : OLD;
  return cell_copy(sides->profiles[side]->model.events.items[matching_item(events, side, at->row)].label);
}

Cell get_paired_event_id(const At *at) {
  const Sides *sides = at->rows->state;
  return cell_id(matching_item(&sides->comparison.events, at->column->parameter, at->row));
}
