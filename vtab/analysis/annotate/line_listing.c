#include "vtab/analysis/annotate/line_listing.h"

#include "vtab/analysis/annotate/source_text.h"

/* Compilers give a few instructions the line of some distant function. So a run of more than this many lines without
 * code is left out. */
enum { LONGEST_GAP = 100 };

/* A source line that has code. Instructions without a line share one CodeLine, which has neither a file nor a
 * number. */
typedef struct {
  const char *file;
  uint32_t function, line;
  uint32_t file_rank; /* a function's files come in the order of their first instructions */
  uint32_t id;        /* its index before the sort */
} CodeLine;

typedef struct {
  Listing *listing;
  Reach *reach;
  const SymbolSources *sources;
  const char *folder;
  ARRAY(CodeLine) lines;
  Map by_line, rank_of_file;
  uint32_t *line_of_place, *place_of_line;
  SourceText text;
  const char *open_file;
} LineLister;

static int add_code_line(LineLister *lister, const Place *place, uint32_t *id) {
  CodeLine line = {NULL, place->function, NO_ID, NO_ID, lister->lines.count};
  if (place->own_file && place->own_line != NO_ID) {
    Key file = {(uintptr_t)place->own_file, place->function};
    line.file = place->own_file;
    line.line = place->own_line;
    line.file_rank = MIN(map_get(&lister->rank_of_file, file), lister->rank_of_file.count);
    TRY(map_put(&lister->rank_of_file, file, line.file_rank));
  }
  return map_intern(&lister->by_line, ((Key){(uint64_t)line.file_rank << 32 | line.line, line.function}),
                    &lister->lines, id, line);
}

static int compare_lines(const void *left, const void *right) {
  const CodeLine *a = left, *b = right;
  return a->file_rank != b->file_rank ? COMPARE(a->file_rank, b->file_rank)
         : a->line != b->line         ? COMPARE(a->line, b->line)
                                      : COMPARE(a->function, b->function);
}

static int add_place(LineLister *lister, const CodeLine *line, uint32_t number) {
  Place place = {line->function, .file = line->file, .line = number, .needs_samples = !line->file};
  if (line->file) TRY(source_text_line(&lister->text, number, &lister->listing->text, &place.text));
  return array_push(&lister->listing->places, place);
}

/* Adds the lines without code since the previous line, and then the line itself. */
static int add_places(LineLister *lister, const CodeLine *line) {
  bool continues = line->file && line > lister->lines.items && line[-1].file_rank == line->file_rank;
  if (line->file && !continues) {
    TRY(job_poll(lister->sources->job));
    if (line->file != lister->open_file)
      TRY(source_text_open(&lister->text, lister->sources, lister->folder, lister->open_file = line->file));
  }
  if (continues && line->line - line[-1].line - 1 <= LONGEST_GAP) {
    for (uint32_t number = line[-1].line + 1; number < line->line; number++) TRY(add_place(lister, line, number));
  }
  lister->place_of_line[line->id] = lister->listing->places.count;
  return add_place(lister, line, line->line);
}

static int list_lines(LineLister *lister) {
  Listing *listing = lister->listing;
  Job *job = lister->sources->job;
  for (uint32_t i = 0; i < listing->places.count; i++) {
    TRY(job_poll_at(job, i));
    const Place *place = &listing->places.items[i];
    if (place->function != NO_ID) TRY(add_code_line(lister, place, &lister->line_of_place[i]));
  }
  array_sort(&lister->lines, compare_lines);
  listing->places.count = 0;
  for (uint32_t i = 0; i < lister->lines.count; i++) {
    TRY(job_poll_at(job, i));
    TRY(add_places(lister, &lister->lines.items[i]));
  }
  for (uint32_t i = 0; i < lister->reach->spots.count; i++) {
    uint32_t *place = &lister->reach->spots.items[i].place;
    *place = lister->place_of_line[lister->line_of_place[*place]];
  }
  return SQLITE_OK;
}

int listing_to_lines(Listing *listing, Reach *reach, const SymbolSources *sources, const char *folder) {
  LineLister lister = {listing,
                       reach,
                       sources,
                       folder,
                       .line_of_place = items_new(listing->places.count, sizeof(uint32_t)),
                       .place_of_line = items_new(listing->places.count, sizeof(uint32_t))};
  int rc = lister.line_of_place && lister.place_of_line ? list_lines(&lister) : SQLITE_NOMEM;
  array_free(&lister.lines);
  map_free(&lister.by_line);
  map_free(&lister.rank_of_file);
  sqlite3_free(lister.line_of_place);
  sqlite3_free(lister.place_of_line);
  source_text_free(&lister.text);
  return rc;
}
