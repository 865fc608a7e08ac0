#include "vtab/analysis/annotate/listing.h"

#include "vtab/binary/jit_dump.h"

/* Where a function cannot be disassembled, its lines are found by looking up at most this many evenly spaced
 * addresses. */
enum { MOST_PROBES = 1 << 16 };

/* A site is a spot, with the fields that identify its piece of code. A piece is one function's code in one build of a
 * binary. */
typedef struct {
  const char *module, *build;
  uint32_t binary; /* 0 if `build` identifies the binary */
  uint32_t holder; /* the function whose code it is */
  uint64_t start;  /* of that function, or of the mapping of code made at run time */
  uint64_t rel_pc;
  uint32_t spot;
} Site;

/* What is remembered about a place until its lines have been looked up. */
typedef struct {
  uint32_t holder;
  uint32_t frame; /* the frame of a spot at the place, or NO_ID */
} Origin;

typedef struct {
  Listing *listing;
  Reach *reach;
  const Stacks *stacks;
  const SymbolSources *sources;
  bool is_for_lines;
  CodeReader *reader;
  ARRAY(Site) sites;
  Map inlined_by_name; /* the chosen functions within each holder */

  /* These describe the current piece. */
  FunctionCode code;
  Place blank;
  uint32_t holder;

  /* These describe the current binary, whose places start at `first_place`. */
  uint32_t first_place;
  const ElfPair *files; /* NULL until a piece is found in them */
  ARRAY(Origin) origins;
  ARRAY(Keyed) addresses; /* as its debug data has them */
  IdArray first_source;
  SourceLines found;
} Lister;

/* One build may be several binaries of the model: a saved profile has one for each mapping, and many runs may share a
 * build. They are listed together, except for kernels and JIT code, whose addresses differ from run to run. */
static Site site_of(const Lister *lister, uint32_t spot) {
  const Model *model = lister->stacks->model;
  uint32_t frame = lister->reach->spots.items[spot].frame, holder = lister->stacks->symbols->function_of_frame[frame];
  const Mapping *mapping = frame_mapping(model, frame);
  const Binary *binary = frame_binary(model, frame);
  const char *build = binary->is_kernel || binary_is_jit(binary) ? NULL
                      : binary->build_id                         ? binary->build_id
                      : binary->is_named                         ? binary->path
                                                                 : NULL;
  return (Site){binary->module,
                build ? build : "",
                build ? 0 : mapping->binary,
                holder,
                binary_is_jit(binary) ? mapping->start : lister->stacks->functions.items[holder].start,
                model->frames.items[frame].rel_pc,
                spot};
}

static int compare_binaries(const Site *a, const Site *b) {
  int order = a->module == b->module ? 0 : strcmp(a->module, b->module);
  if (!order && a->build != b->build) order = strcmp(a->build, b->build);
  return order ? order : COMPARE(a->binary, b->binary);
}

static int compare_pieces(const Site *a, const Site *b) {
  int order = compare_binaries(a, b);
  return order ? order : a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->holder, b->holder);
}

static int compare_sites(const void *left, const void *right) {
  const Site *a = left, *b = right;
  int order = compare_pieces(a, b);
  return order ? order : a->rel_pc != b->rel_pc ? COMPARE(a->rel_pc, b->rel_pc) : COMPARE(a->spot, b->spot);
}

static int add_jit_line(Lister *lister, uint64_t address) {
  const JitDetails *details = lister->code.binary ? lister->code.binary->details : NULL;
  const JitLine *line = details ? jit_line_at(details, address - lister->code.bias) : NULL;
  TRY(array_push(&lister->first_source, line ? lister->found.count : NO_ID));
  return line ? array_push(&lister->found, (SourceLine){.file = line->file, line->line}) : SQLITE_OK;
}

static int add_place(Lister *lister, uint64_t address) {
  const FunctionCode *code = &lister->code;
  Place place = lister->blank;
  place.address = address;
  if (code->end) place.symbol_offset = (int64_t)(address - code->start);
  TRY(job_poll_at(lister->sources->job, lister->origins.count));
  if (code->files) TRY(array_push(&lister->addresses, (Keyed){address + code->file_shift, lister->origins.count}));
  TRY(add_jit_line(lister, address));
  TRY(array_push(&lister->origins, (Origin){lister->holder, NO_ID}));
  return array_push(&lister->listing->places, place);
}

static int add_instruction(Lister *lister, const CodeInstruction *instruction) {
  TRY(add_place(lister, instruction->address));
  if (lister->is_for_lines) return SQLITE_OK;
  Place *place = array_last(&lister->listing->places);
  if (instruction->has_target) place->jump_target = (int64_t)instruction->target;
  place->text = arena_copy(&lister->listing->text, instruction->text, strlen(instruction->text));
  return place->text ? SQLITE_OK : SQLITE_NOMEM;
}

/* Remembers the inlined function under each name that its lines may have. A saved profile's lines have no symbols. */
static int note_inlined(Lister *lister, const Spot *spot) {
  const SourceLine *source = &lister->stacks->lines->list.items[spot->line];
  const char *names[] = {source->symbol ? source->symbol : source->name,
                         lister->stacks->functions.items[spot->function].symbol};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    if (names[i]) TRY(map_put(&lister->inlined_by_name, (Key){(uintptr_t)names[i], lister->holder}, spot->function));
  }
  return SQLITE_OK;
}

/* Assigns the site to the place that was added last. */
static int settle_site(Lister *lister, const Site *site) {
  Spot *spot = &lister->reach->spots.items[site->spot];
  spot->place = lister->listing->places.count - 1;
  array_last(&lister->listing->places)->function = spot->function;
  array_last(&lister->origins)->frame = spot->frame;
  return spot->line == NO_ID ? SQLITE_OK : note_inlined(lister, spot);
}

static uint64_t site_address(const Lister *lister, const Site *site) { return site->rel_pc + lister->code.bias; }

/* Adds a place for each site up to the address `last`. These sites lie in no known instruction. */
static int add_lone_sites(Lister *lister, const Site **next, const Site *end, uint64_t last) {
  for (const Site *first = *next; *next < end && site_address(lister, *next) <= last; ++*next) {
    if (*next == first || (*next)[-1].rel_pc != (*next)->rel_pc) {
      TRY(add_place(lister, site_address(lister, *next)));
      array_last(&lister->listing->places)->needs_samples = true;
    }
    TRY(settle_site(lister, *next));
  }
  return SQLITE_OK;
}

static int add_probes(Lister *lister) {
  const FunctionCode *code = &lister->code;
  uint64_t size = code->end - code->start, count = MIN(size, MOST_PROBES);
  for (uint64_t i = 0; i < count; i++) TRY(add_place(lister, code->start + i * (size / count)));
  return SQLITE_OK;
}

static int read_code(Lister *lister, const Site *site) {
  const Stacks *stacks = lister->stacks;
  const Spot *spot = &lister->reach->spots.items[site->spot];
  const Function *holder = &stacks->functions.items[lister->holder = site->holder];
  const Mapping *mapping = frame_mapping(stacks->model, spot->frame);
  FunctionPlace place = {frame_binary(stacks->model, spot->frame),
                         stacks->symbols->statuses[mapping->binary],
                         mapping,
                         site->rel_pc,
                         holder->symbol,
                         holder->start,
                         holder->end};
  lister->blank = (Place){spot->line == NO_ID ? site->holder : NO_ID,
                          .line = NO_ID,
                          .own_line = NO_ID,
                          .holder = holder->symbol,
                          .symbol_offset = NO_VALUE,
                          .jump_target = NO_VALUE};
  TRY(job_poll(lister->sources->job));
  return code_reader_read(lister->reader, &place, &lister->code);
}

static int add_piece(Lister *lister, const Site *next, const Site *end) {
  const FunctionCode *code = &lister->code;
  TRY(read_code(lister, next));
  if (code->files) lister->files = code->files;
  if (code->missing_library) lister->listing->missing_library = code->missing_library;
  if (!code->count && lister->is_for_lines && code->binary && (code->files || code->binary->details))
    TRY(add_probes(lister));
  for (uint32_t i = 0; i < code->count; i++) {
    const CodeInstruction *instruction = &code->instructions[i];
    if (instruction->address) TRY(add_lone_sites(lister, &next, end, instruction->address - 1));
    TRY(add_instruction(lister, instruction));
    for (; next < end && site_address(lister, next) - instruction->address < instruction->size; next++)
      TRY(settle_site(lister, next));
  }
  return add_lone_sites(lister, &next, end, UINT64_MAX);
}

static uint32_t chosen_function(const Lister *lister, const SourceLine *source, uint32_t holder) {
  uint32_t function = map_get(&lister->inlined_by_name, (Key){(uintptr_t)source->symbol, holder});
  return function != NO_ID ? function : map_get(&lister->inlined_by_name, (Key){(uintptr_t)source->name, holder});
}

/* Fills in a place's lines. `innermost` is the first of the lines at the place, which go from the innermost inlined
 * function outwards. */
static void describe_place(const Lister *lister, Place *place, uint32_t holder, const SourceLine *innermost) {
  const SourceLine *own = innermost;
  while (own->inlined) own++;
  if (place->function != holder) {
    while (own > innermost && (!own->inlined || chosen_function(lister, own, holder) == NO_ID)) own--;
    if (place->function == NO_ID && own->inlined) place->function = chosen_function(lister, own, holder);
  }
  place->file = innermost->file;
  place->line = innermost->line;
  place->own_file = own->file;
  place->own_line = own->line;
  place->inlined = own == innermost ? NULL : innermost->name;
}

/* Even if the binary is missing, the profile may already have found the frame's lines, or have been given them. */
static const SourceLine *known_source(const Stacks *stacks, uint32_t frame) {
  if (frame == NO_ID) return NULL;
  if (stacks->lines->first_of_frame) return frame_source(stacks->lines, frame);
  uint32_t line = stacks->model->frames.items[frame].first_line;
  return line == NO_ID ? NULL : &stacks->model->lines.items[line];
}

/* Looks up all of a binary's places at once, so that its debug data is read once. */
static int finish_binary(Lister *lister) {
  if (lister->files) {
    TRY(lines_find_in_files(lister->sources, lister->code.binary, lister->files, lister->addresses.items,
                            lister->addresses.count, &lister->found, lister->first_source.items));
  }
  for (uint32_t i = 0; i < lister->origins.count; i++) {
    TRY(job_poll_at(lister->sources->job, i));
    Origin origin = lister->origins.items[i];
    uint32_t first = lister->first_source.items[i];
    const SourceLine *source =
        first == NO_ID ? known_source(lister->stacks, origin.frame) : &lister->found.items[first];
    if (source) describe_place(lister, &lister->listing->places.items[lister->first_place + i], origin.holder, source);
  }
  lister->files = NULL;
  lister->first_place = lister->listing->places.count;
  lister->origins.count = lister->addresses.count = lister->first_source.count = lister->found.count = 0;
  return SQLITE_OK;
}

static int list_places(Lister *lister) {
  for (uint32_t i = 0; i < lister->reach->spots.count; i++) TRY(array_push(&lister->sites, site_of(lister, i)));
  array_sort(&lister->sites, compare_sites);
  const Site *sites = lister->sites.items;
  for (uint32_t first = 0, end = 0, count = lister->sites.count; first < count; first = end) {
    while (end < count && !compare_pieces(&sites[first], &sites[end])) end++;
    TRY(add_piece(lister, sites + first, sites + end));
    if (end == count || compare_binaries(&sites[first], &sites[end])) TRY(finish_binary(lister));
  }
  return SQLITE_OK;
}

int listing_build(Listing *listing, Reach *reach, const Stacks *stacks, const SymbolSources *sources,
                  CodeReader *reader, bool is_for_lines) {
  Lister lister = {listing, reach, stacks, sources, is_for_lines, reader};
  int rc = list_places(&lister);
  array_free(&lister.sites);
  map_free(&lister.inlined_by_name);
  array_free(&lister.origins);
  array_free(&lister.addresses);
  array_free(&lister.first_source);
  array_free(&lister.found);
  return rc;
}

void listing_free(Listing *listing) {
  array_free(&listing->places);
  arena_free(&listing->text);
}
