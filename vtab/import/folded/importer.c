#include "vtab/import/folded/importer.h"

#include "vtab/import/folded/line.h"
#include "vtab/import/folded/recognition.h"
#include "vtab/import/lines.h"

#define JIT_MARK "_[j]"
#define MOST_WEIGHT 0x1p63L

/* perf_health warns once rounding has moved more than this share of the weight. */
#define NOTABLE_ROUNDING 0.01L

enum { MOST_COLUMNS = 2 };

typedef struct {
  uint32_t id, columns;
  uint32_t events[MOST_COLUMNS];
} FoldedFile;

typedef struct {
  const FoldedFile *file;
  Builder *builder;
  TextLines lines;
  Map frames; /* by their text */
  uint32_t context;
  uint16_t samplers[MOST_COLUMNS];
  long double owed[MOST_COLUMNS]; /* what rounding has left out so far */
  long double total, moved;       /* the sum of the weights, and how much of it rounding moved */
  uint64_t stacks, pairs;         /* the lines read, and those of them with a further number before the weight */
  uint64_t first_single;          /* the number of the first line without one */
} Reader;

static int recognizes_head(const Head *head, bool *is_own) {
  *is_own = head_is_folded(head);
  return SQLITE_OK;
}

static Text current_line(const TextLines *lines) { return (Text){lines->text, lines->length}; }

/* Counts the columns of weights. A name may end in a number too, so there are two only if every line has two
 * numbers. */
static int count_columns(TextLines *lines, uint32_t *columns) {
  for (*columns = 1;;) {
    TRY(lines_next(lines));
    if (!lines->text) return SQLITE_OK;
    Text line = current_line(lines);
    long double number;
    if (!line_has_stack(line) || !line_take_number(&line, &number)) continue;
    *columns = line_take_number(&line, &number) ? 2 : 1;
    if (*columns == 1) return SQLITE_OK;
  }
}

static int add_events(FoldedFile *file, Builder *builder) {
  static const char *const names[MOST_COLUMNS][MOST_COLUMNS] = {{"samples"}, {"old", "new"}};
  Event events[MOST_COLUMNS];
  for (uint32_t i = 0; i < file->columns; i++) {
    const char *name;
    TRY(strings_intern(builder->model->strings, names[file->columns - 1][i], SIZE_MAX, &name));
    events[i] = (Event){name, name, .type = NO_ID, .group = NO_ID};
  }
  TRY(builder_add_events(builder, &(Events){events, file->columns}, file->events));
  return file->columns == 1 ? SQLITE_OK
                            : builder_add_fact(builder, (Fact){"default_event", events[NEW].name, NO_VALUE});
}

static int describe(SourceFile *source, const Import *import) {
  FoldedFile *file = source->state;
  TextLines lines = {&source->input, import};
  int rc = count_columns(&lines, &file->columns);
  lines_close(&lines);
  TRY(rc);
  TRY(add_events(file, import->builder));
  return import_add_named_file(import, source, (File){0}, &file->id);
}

static bool take_mark(Text *name, const char *mark) { return name->size > strlen(mark) && drop_end(name, mark); }

static int add_frame(Builder *builder, Text name, uint32_t *frame) {
  Strings *strings = builder->model->strings;
  NamedModule module = {take_mark(&name, KERNEL_MARK) ? CODE_KERNEL
                        : take_mark(&name, JIT_MARK)  ? CODE_JIT
                                                      : CODE_USER};
  NamedFunction function = {0};
  uint32_t mapping;
  TRY(strings_intern(strings, name.at, name.size, &function.name));
  bool is_resolved = trimmed(name).size && strcmp(function.name, UNKNOWN_NAME) != 0;
  /* An unresolved frame is shown as its module, so that must be [unknown] even for the kernel. */
  if (!is_resolved) TRY(strings_format(strings, &module.module, UNKNOWN_NAME));
  TRY(builder_find_named_mapping(builder, module, &mapping));
  return builder_find_named_frame(builder, mapping, 0, &function, is_resolved, frame);
}

/* `leaf` and `callsite` stay NO_ID for an empty stack. */
static int find_callsite(Reader *reader, Text stack, uint32_t *leaf, uint32_t *callsite) {
  uint32_t depth = 0;
  for (const char *at = stack.at, *end = at + stack.size; at < end;) {
    TRY(job_poll_at(reader->builder->job, depth++));
    const char *separator = memchr(at, ';', (size_t)(end - at));
    Text name = {at, (size_t)((separator ? separator : end) - at)};
    Key key = key_of_bytes(name.at, name.size);
    if ((*leaf = map_get(&reader->frames, key)) == NO_ID) {
      TRY(add_frame(reader->builder, name, leaf));
      TRY(map_put(&reader->frames, key, *leaf));
    }
    TRY(builder_find_callsite(reader->builder, *leaf, callsite));
    at += name.size + 1;
  }
  return SQLITE_OK;
}

/* Rounds a weight to a whole period. The error is carried on to the next lines, so that the sum stays right. */
static uint64_t round_weight(Reader *reader, uint32_t column, long double weight) {
  long double *owed = &reader->owed[column], period = floorl(weight);
  *owed += weight - period;
  if (*owed >= 0.5L) {
    --*owed;
    period++;
  }
  reader->total += weight;
  reader->moved += fabsl(period - weight);
  return (uint64_t)period;
}

static int add_samples(Reader *reader, Text stack, const long double *weights) {
  Builder *builder = reader->builder;
  uint32_t leaf = NO_ID, callsite = NO_ID, sample;
  TRY(find_callsite(reader, stack, &leaf, &callsite));
  /* Many tools never write the kernel's mark, so a frame without it need not be user code. */
  CpuMode mode = leaf != NO_ID && frame_binary(builder->model, leaf)->is_kernel ? MODE_KERNEL : MODE_UNKNOWN;
  TRY(builder_add_samples(builder, reader->file->columns, reader->lines.input->path, &sample));
  for (uint32_t column = 0; column < reader->file->columns; column++, sample++) {
    builder_set_moment(builder, sample, NO_VALUE, reader->context);
    builder_set_source(builder, sample, reader->samplers[column], NO_CPU, mode);
    builder_set_callsite(builder, sample, callsite);
    builder_set_field(builder, sample, FIELD_PERIOD, round_weight(reader, column, weights[column]));
    builder_set_field(builder, sample, FIELD_SAMPLE_COUNT, UNKNOWN_SAMPLE_COUNT);
  }
  return SQLITE_OK;
}

static void note_pair(Reader *reader, Text stack) {
  reader->stacks++;
  if (line_take_number(&stack, &(long double){0})) {
    reader->pairs++;
  } else if (!reader->first_single) {
    reader->first_single = reader->lines.number;
  }
}

static int read_line(Reader *reader) {
  TextLines *lines = &reader->lines;
  Text line = current_line(lines);
  if (memchr(line.at, '\r', line.size))
    return lines_reject(lines, "it holds a carriage return", "convert the line ends with tr '\\r' '\\n'");
  if (!line_has_stack(line)) return SQLITE_OK;
  long double weights[MOST_COLUMNS] = {0};
  for (uint32_t column = reader->file->columns; column-- > 0;) {
    if (!line_take_number(&line, &weights[column]))
      return lines_reject(lines, "it does not end in a space and a weight", "write it as in main;work 1234.5");
    if (weights[column] < 0) {
      return lines_reject(lines, "its weight is negative",
                          "to compare two profiles, give each line its old and its new weight, as in main;work 12 7");
    }
    if (weights[column] >= MOST_WEIGHT)
      return lines_reject(lines, "its weight is 2^63 or more, which is the limit", "use a larger unit");
  }
  note_pair(reader, line);
  return add_samples(reader, line_stack(line), weights);
}

static int report_doubts(const Reader *reader) {
  Builder *builder = reader->builder;
  Finding finding = {"weights", builder->model->files.items[reader->file->id].path, .samples = NO_VALUE, .pct = NAN};
  if (reader->file->columns == 1 && reader->pairs > reader->stacks / 2) {
    TRY(builder_add_finding(builder, finding,
                            "Most lines end in two numbers, but line %llu has one, so only the last is a weight and "
                            "the other is part of a name. If they are old and new weights, give every line both.",
                            (unsigned long long)reader->first_single));
  }
  if (reader->moved <= NOTABLE_ROUNDING * reader->total) return SQLITE_OK;
  return builder_add_finding(builder, finding,
                             "The weights are small fractions, and periods are whole numbers, so rounding moved weight "
                             "between stacks. Write them in a smaller unit, such as microseconds.");
}

static int read_lines(Reader *reader, const Import *import) {
  const FoldedFile *file = reader->file;
  TRY(import_begin_named_run(import, file->id, &(uint32_t){0}));
  TRY(builder_find_context(reader->builder, file->id, NULL, &reader->context));
  for (uint32_t column = 0; column < file->columns; column++) {
    Sampler sampler = {file->events[column], 1U << FIELD_PERIOD | 1U << FIELD_SAMPLE_COUNT};
    TRY(builder_find_sampler(reader->builder, sampler, &reader->samplers[column]));
  }
  for (;;) {
    TRY(lines_next(&reader->lines));
    if (!reader->lines.text) break;
    TRY(read_line(reader));
  }
  TRY(lines_report_skipped(&reader->lines.skipped, reader->lines.input, reader->builder));
  return report_doubts(reader);
}

static int read_file(const SourceFile *source, const Import *import) {
  Reader reader = {source->state, import->builder, {&source->input, import}, .context = NO_ID};
  int rc = read_lines(&reader, import);
  lines_close(&reader.lines);
  map_free(&reader.frames);
  return rc;
}

static int read_files(SourceFile *const *files, uint32_t count, const Import *import) {
  return import_read_each(files, count, import, read_file);
}

const Importer folded_importer = {NULL, sizeof(FoldedFile), describe, read_files, .recognizes_head = recognizes_head};
