/* Decides what each line of the text is, and gathers the lines into samples. */
#include "vtab/import/script/collector.h"
#include "vtab/import/script/layout.h"
#include "vtab/import/script/messages.h"

#define REMEDY "write the text again with perf script, and keep other output out of it"
#define UNREADABLE "it is neither a frame nor a sample with the columns of the others"
#define CUT_SHORT "the file ends in the middle of a frame"

/* The most bytes that come before "PERF_RECORD_" in a line, and the width of the two columns of page sizes. */
enum { LONGEST_COLUMNS = 300, PAGE_SIZES_WIDTH = 12 };

typedef enum {
  BETWEEN_SAMPLES,
  IN_SAMPLE, /* below its first line, or below a frame */
  IN_RECORD, /* below a PERF_RECORD_ line, which may go on in indented lines */
} Position;

typedef struct {
  Collector collector;
  CleanLines clean;
  Layout layout;
  Position position;
  bool follows_blank;
  /* In a text without times and events: whether the last sample had an address on its first line. */
  bool had_address;
  bool is_in_header; /* between the two lines of HEADER_RULE */

  /* The sample being read. The tail of its first line can be read only once it is known whether frames follow. */
  PrintedSample sample;
  CpuMode mode;
  bool has_columns; /* its first line has columns before the tail */
  Buffer tail;
  IdArray frames;
  bool has_own_frame; /* the tail has been read, so no more frames may follow */
  bool has_source;    /* its last frame has had its source line */
} Parser;

static int reject(Parser *parser, const char *cause) { return lines_reject(&parser->clean.lines, cause, REMEDY); }

static int read_tail(Parser *parser) {
  Collector *collector = &parser->collector;
  const PrintedEvent *event = &collector->transcript->events.items[parser->sample.event];
  SampleTail tail = {0};
  if (parser->tail.count) {
    tail = sample_tail_read(
        (Text){(const char *)parser->tail.items, parser->tail.count},
        (TailForm){parser->frames.count, event->is_tracepoint, !parser->has_columns, event->names_data});
  }
  uint32_t frame = NO_ID;
  parser->has_own_frame = true;
  if (tail.frame.size) TRY(collect_frame(collector, tail.frame, &frame));
  if (frame != NO_ID) TRY(array_push(&parser->frames, frame));
  return collect_details(collector, &tail, parser->mode, &parser->sample.details);
}

static int end_sample(Parser *parser) {
  Transcript *transcript = parser->collector.transcript;
  bool was_open = parser->position == IN_SAMPLE;
  parser->position = BETWEEN_SAMPLES;
  if (!was_open) return SQLITE_OK;
  if (!parser->has_own_frame) TRY(read_tail(parser));
  TRY(collect_stack(&parser->collector, &parser->frames, &parser->sample.stack));
  transcript->tasks.items[parser->sample.task].last_sample = transcript->samples.count;
  return chunked_push(&transcript->samples, parser->sample);
}

static int fail_at_limit(const Parser *parser, int limit, const char *what) {
  const TextLines *lines = &parser->clean.lines;
  return job_fail(lines->import->job,
                  "'%s' has more than %d %s, which is the limit; print a part with perf script --time",
                  lines->input->path, limit, what);
}

/* Whether the file ends within this frame, so that its name may be cut. A whole frame ends with its module's ')'. */
static bool is_cut_frame(const Parser *parser, Text text) {
  return parser->clean.lines.is_cut && parser->collector.has_modules && last_of(trimmed(text)) != ')';
}

static int begin_sample(Parser *parser, const SampleLine *line, Text text) {
  Transcript *transcript = parser->collector.transcript;
  uint32_t event, task;
  TRY(end_sample(parser));
  TRY(collect_event(&parser->collector, line, &event));
  if (event >= MAX_EVENTS) return fail_at_limit(parser, MAX_EVENTS, "events");
  if (transcript->samples.count == MAX_SAMPLES) return fail_at_limit(parser, MAX_SAMPLES, "samples");
  const PrintedEvent *printed = &transcript->events.items[event];
  if (printed->has_periods != line->has_period || printed->has_times != (line->ts != NO_VALUE))
    return reject(parser, "its columns differ from those of the event's first sample");
  if (!printed->is_tracepoint && is_hex(first_word(line->tail).text) &&
      is_cut_frame(parser, without_trailing_columns(line->tail)))
    return reject(parser, CUT_SHORT);
  TRY(collect_task(&parser->collector, line, &task));
  parser->sample =
      (PrintedSample){line->ts, line->period, task, .event = (uint16_t)event, (uint16_t)MIN(line->cpu, NO_CPU)};
  parser->mode = line->mode;
  parser->has_columns = line->tail.at != text.at;
  parser->position = IN_SAMPLE;
  parser->is_in_header = false;
  parser->has_own_frame = parser->has_source = false;
  parser->frames.count = parser->tail.count = 0;
  return trimmed(line->tail).size ? buffer_append(&parser->tail, line->tail.at, line->tail.size) : SQLITE_OK;
}

/* Whether the text has neither times nor events, so that nothing clearly marks the first line of a sample. */
static bool is_unmarked(const Parser *parser) { return !parser->layout.has_times && !parser->layout.has_events; }

static int add_frame(Parser *parser, Text text) {
  uint32_t frame;
  if (is_cut_frame(parser, text)) return reject(parser, CUT_SHORT);
  TRY(collect_frame(&parser->collector, text, &frame));
  if (frame == NO_ID) return reject(parser, "it is indented like a frame, but does not begin with an address");
  /* With -F ip,sym, a sample's first line is empty. */
  if (parser->position != IN_SAMPLE && is_unmarked(parser))
    TRY(begin_sample(parser, &(SampleLine){.cpu = NO_ID, .ts = NO_VALUE, .tail = {text.at}}, text));
  if (parser->position != IN_SAMPLE || parser->has_own_frame)
    return reject(parser, "it is a frame that belongs to no sample");
  parser->has_source = false;
  return array_push(&parser->frames, frame);
}

static int add_source(Parser *parser, const SourceNote *note) {
  if (!parser->frames.count && !parser->has_own_frame) TRY(read_tail(parser));
  parser->has_source = true;
  return parser->frames.count ? collect_source(&parser->collector, note, array_last(&parser->frames)) : SQLITE_OK;
}

/* Notes which process a thread belongs to, for samples that are printed with a tid only. */
static int note_process(Transcript *transcript, Text pid_text, Text tid_text) {
  int32_t pid, tid;
  if (!read_id(pid_text, &pid) || !read_id(tid_text, &tid) || pid <= 0) return SQLITE_OK;
  Key key = {(uint32_t)tid};
  uint32_t known = map_get(&transcript->pid_by_tid, key);
  return map_put(&transcript->pid_by_tid, key, known == NO_ID || known == (uint32_t)pid ? (uint32_t)pid : 0);
}

/* Reads a PERF_RECORD_ line. Only losses, switches, and the records that give a thread's process matter here. */
static int read_record(Parser *parser, Text record) {
  Transcript *transcript = parser->collector.transcript;
  TRY(end_sample(parser));
  parser->position = IN_RECORD;
  const char *colon = find_last(record, ':'), *slash = find_last(record, '/'), *close = find(record, ")");
  uint64_t lost;
  transcript->has_switches |= begins(record, "PERF_RECORD_SWITCH");
  if (drop_start(&record, "PERF_RECORD_LOST lost ") && read_decimal(trimmed(record), &lost)) {
    transcript->lost += MIN(lost, INT64_MAX - transcript->lost);
  } else if (begins(record, "PERF_RECORD_COMM") && colon && slash && colon < slash) { /* name:pid/tid */
    return note_process(transcript, between(colon + 1, slash), trimmed(from(record, slash + 1)));
  } else if (close && drop_start(&record, "PERF_RECORD_FORK(") && (colon = find_last(before(record, close), ':'))) {
    return note_process(transcript, before(record, colon), between(colon + 1, close));
  }
  return SQLITE_OK;
}

/* Whether a line that reads as a sample has the columns that this text's samples have. */
static bool is_sample(const Parser *parser, const SampleLine *line, Text text) {
  if (parser->layout.has_events != (line->event.size > 0)) return false;
  if (*text.at == '#' && !line->has_tid && line->ts == NO_VALUE && (text.size == 1 || is_blank(text.at[1])))
    return false;
  /* A long comment only quotes a sample. */
  if (line->ts != NO_VALUE) return line->comm.size < ADDRESS_WIDTH || *text.at != '#';
  return !parser->layout.has_times || (line->event.size && line->has_tid && line->is_aligned);
}

static bool is_in_chain(const Parser *parser) {
  return parser->position == IN_SAMPLE && parser->frames.count && !parser->has_own_frame;
}

/* Whether the line is a frame whose tab has become spaces. With -F ip,sym and no call chains, a whole sample looks the
 * same, except that it is indented by one space only. */
static bool is_indented_frame(const Parser *parser, Text text) {
  Word word = first_word(text);
  if (!word.gap || width_of(word) < ADDRESS_WIDTH || !is_hex(word.text)) return false;
  if (!is_unmarked(parser) || is_in_chain(parser)) return true;
  if (parser->position == IN_SAMPLE) return !parser->tail.count && !begins(from(text, end_of(word.text)), "  ");
  return parser->follows_blank && width_of(word) > ADDRESS_WIDTH;
}

/* Whether the line is a frame that has lost its padding. The damaged first line of a sample must not pass for one. */
static bool is_unpadded_frame(const Parser *parser, Text text) {
  return parser->position == IN_SAMPLE && is_hex(first_word(text).text) &&
         (is_blank(*text.at) || last_of(text) == ')') && !find(text, ": ");
}

/* Whether the line holds only what the model has no use for: -F srccode, or the columns that follow a call chain. */
static bool is_further_column(const Parser *parser, Text text) {
  Word word = first_word(text);
  if (*text.at == '|' && text.size > 1 && is_digit(text.at[1])) return true;
  if (!trimmed(without_trailing_columns(text)).size) return true;
  if (!is_in_chain(parser) || find(text, "(")) return false;
  bool is_physical_address = width_of(word) == ADDRESS_WIDTH - 1 && is_hex(word.text);
  return is_physical_address || (word.gap == 1 && text.size < PAGE_SIZES_WIDTH && strchr("KMGA", last_of(text)));
}

/* The line from "PERF_RECORD_" on, or an empty text if the line is no such record. */
static Text record_in(Text text) {
  const char *record = find(text, "PERF_RECORD_");
  bool is_column = record && (record == text.at || record[-1] == ' ') && before(text, record).size < LONGEST_COLUMNS;
  return is_column ? from(text, record) : (Text){0};
}

/* Without times and events, nearly any short line reads as a sample. A stray line then shows only by its position, or
 * by lacking the address that the last sample had. */
static int begin_untimed_sample(Parser *parser, const SampleLine *line, Text text) {
  if (!is_unmarked(parser)) return begin_sample(parser, line, text);
  const Transcript *transcript = parser->collector.transcript;
  bool has_address = trimmed(line->tail).size;
  bool is_first = !transcript->samples.count && parser->position != IN_SAMPLE;
  bool lacks_columns = !is_first && parser->had_address && !has_address;
  bool may_be_chain = !is_first && parser->follows_blank && line->tail.at == text.at;
  if (is_in_chain(parser) || lacks_columns || may_be_chain) return reject(parser, UNREADABLE);
  parser->had_address = has_address;
  return begin_sample(parser, line, text);
}

/* The kinds of line are tried in order, starting with those that are hardest to mistake. */
static int read_tabless_line(Parser *parser, Text text) {
  Header *header = &parser->collector.transcript->header;
  bool is_comment = *text.at == '#';
  if (parser->is_in_header && header->is_in_command && !is_comment) return SQLITE_OK;
  parser->is_in_header ^= equals(text, HEADER_RULE);
  if (parser->is_in_header && is_comment) return header_read_line(header, text, parser->collector.strings);
  Text record = record_in(text);
  if (record.size) return read_record(parser, record);
  SampleLine line;
  bool is_read = sample_line_read(text, &line) && is_sample(parser, &line, text);
  if (is_read && line.ts != NO_VALUE) return begin_sample(parser, &line, text);
  SourceNote note;
  if (parser->position == IN_SAMPLE && !parser->has_source && source_note_read(without_trailing_columns(text), &note))
    return add_source(parser, &note);
  if (is_remark(text) || is_further_column(parser, text)) return SQLITE_OK;
  bool has_event = is_read && line.event.size && (line.has_tid || !is_in_chain(parser));
  if (!has_event && is_indented_frame(parser, text)) return add_frame(parser, text);
  if (is_read) return begin_untimed_sample(parser, &line, text);
  if (is_comment) return header_read_line(header, text, parser->collector.strings);
  if (parser->position == IN_RECORD && is_blank(*text.at)) return SQLITE_OK;
  return is_unpadded_frame(parser, text) ? add_frame(parser, text) : reject(parser, UNREADABLE);
}

static int read_line(Parser *parser, Text text) {
  if (!trimmed(text).size) { /* two spaces below a frame are an empty source line */
    return equals(text, "  ") && parser->frames.count ? SQLITE_OK : end_sample(parser);
  }
  if (*text.at != '\t') return read_tabless_line(parser, text);
  if (parser->position == IN_RECORD && !is_unmarked(parser)) return SQLITE_OK;
  return begins(text, "\t IPC: ") ? SQLITE_OK : add_frame(parser, text);
}

static int read_lines(Parser *parser) {
  for (;;) {
    Text text;
    TRY(clean_lines_next(&parser->clean, &text));
    if (!text.at) return end_sample(parser);
    TRY(read_line(parser, text));
    parser->follows_blank = !text.size;
  }
}

int transcript_read(Transcript *transcript, const Input *input, const Import *import) {
  Parser parser = {{transcript, import->builder->model->strings}, {{input, import}}};
  Head head;
  int rc = input_read_head(input, &head, import->job);
  if (!rc) parser.layout = layout_of(&head);
  sqlite3_free(head.text);
  if (!rc) rc = read_lines(&parser);
  transcript->skipped = parser.clean.lines.skipped;
  collector_free(&parser.collector);
  clean_lines_free(&parser.clean);
  array_free(&parser.tail);
  array_free(&parser.frames);
  return rc;
}
