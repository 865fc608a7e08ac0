#include "vtab/analysis/annotate/annotation.h"

#include "vtab/analysis/annotate/costs.h"
#include "vtab/analysis/annotate/line_listing.h"

static int compare_costs(const void *left, const void *right) {
  const Cost *a = left, *b = right;
  return a->event != b->event                 ? COMPARE(a->event, b->event)
         : a->self.period != b->self.period   ? COMPARE(b->self.period, a->self.period)
         : a->total.period != b->total.period ? COMPARE(b->total.period, a->total.period)
                                              : COMPARE(a->place, b->place);
}

/* Adds up the cost of each whole function, and sorts the functions into the order of the rows. The sort spoils the map,
 * so only `functions->list` may be used. */
static int rank_functions(Reach *reach, Costs *functions, Job *job) {
  for (uint32_t i = 0; i < reach->spots.count; i++) reach->spots.items[i].place = reach->spots.items[i].function;
  TRY(costs_add_up(functions, reach, job));
  array_sort(&functions->list, compare_costs);
  return SQLITE_OK;
}

static int add_rows(Annotation *annotation, const Costs *functions, const Costs *costs, Keyed *by_function, Job *job) {
  const Place *places = annotation->listing.places.items;
  uint32_t count = annotation->listing.places.count;
  for (uint32_t i = 0; i < count; i++) by_function[i] = (Keyed){places[i].function, i};
  TRY(keyed_sort(by_function, count));
  for (uint32_t i = 0; i < functions->list.count; i++) {
    uint32_t event = functions->list.items[i].event, function = functions->list.items[i].place;
    for (uint32_t at = keyed_count_below(by_function, count, function); at < count && by_function[at].key == function;
         at++) {
      TRY(job_poll_at(job, annotation->rows.count));
      const Place *place = &places[by_function[at].id];
      const Cost *cost = costs_find(costs, event, by_function[at].id);
      if (cost) TRY(array_push(&annotation->rows, (AnnotationRow){cost->self, cost->total, place, event}));
      if (!cost && !place->needs_samples) TRY(array_push(&annotation->rows, (AnnotationRow){.place = place, event}));
    }
  }
  return SQLITE_OK;
}

static int annotate(Annotation *annotation, const AnnotationRequest *request, const SymbolSources *sources,
                    Costs *functions, Costs *costs) {
  Job *job = sources->job;
  Reach *reach = &annotation->reach;
  TRY(reach_find(reach, request->shown, request->stacks, request->is_chosen, request->selection, job));
  TRY(rank_functions(reach, functions, job));
  TRY(listing_build(&annotation->listing, reach, request->stacks, sources, request->reader, request->is_by_line));
  if (request->is_by_line) TRY(listing_to_lines(&annotation->listing, reach, sources, request->source_folder));
  TRY(costs_add_up(costs, reach, job));
  Keyed *by_function = items_new(annotation->listing.places.count, sizeof *by_function);
  int rc = by_function ? add_rows(annotation, functions, costs, by_function, job) : SQLITE_NOMEM;
  sqlite3_free(by_function);
  return rc;
}

int annotation_build(Annotation *annotation, const AnnotationRequest *request, const SymbolSources *sources) {
  Costs functions = {0}, costs = {0};
  int rc = annotate(annotation, request, sources, &functions, &costs);
  costs_free(&functions);
  costs_free(&costs);
  return job_blame_full_array(sources->job, rc, &annotation->listing.places, "instructions or lines",
                              "pass a selection of fewer samples");
}

void annotation_free(Annotation *annotation) {
  array_free(&annotation->rows);
  listing_free(&annotation->listing);
  reach_free(&annotation->reach);
}
