#include "vtab/import/script/layout.h"

#include "vtab/import/script/messages.h"
#include "vtab/import/script/sample_line.h"

/* A sample must show within the first TELLING_LINES, since any text may quote samples further down. The columns are
 * then judged from SURVEYED_LINES. Comments and perf's warnings count toward neither limit. */
enum { TELLING_LINES = 40, SURVEYED_LINES = 400 };
enum { LOWEST_ADDRESS = 0x400 };

static Text take_line(Text *rest) {
  const char *end = find(*rest, "\n");
  Text line = end ? before(*rest, end) : *rest;
  *rest = from(*rest, end ? end + 1 : end_of(*rest));
  while (drop_end(&line, "\r")) continue;
  return line;
}

static bool ends_with_module(Text text) { return last_of(text) == ')' && (find(text, " (/") || find(text, " ([")); }

/* Whether the text begins with an address as perf pads it. This is strict, since any indented text may begin with a
 * number, or with a word such as "add" that is valid hexadecimal. */
static bool begins_with_address(Text text) {
  Word word = first_word(text);
  uint64_t address;
  if (!word.gap || !read_hex(word.text, &address)) return false;
  bool is_padded = width_of(word) >= ADDRESS_WIDTH, has_tab = *text.at == '\t' && !begins(text, "\t\t");
  if (ends_with_module(text)) return is_padded || has_tab;
  bool is_word = true;
  for (size_t i = 0; i < word.text.size; i++) is_word &= !is_digit(word.text.at[i]);
  return is_padded && !is_word && address >= LOWEST_ADDRESS && !find(from(text, end_of(word.text)), "  ") &&
         (!has_tab || width_of(word) == ADDRESS_WIDTH);
}

static bool is_binary(Text line) {
  for (size_t i = 0; i < line.size; i++) {
    if ((uint8_t)line.at[i] < '\t') return true;
  }
  return false;
}

/* Whether the line is surely a frame. An address with no module after it counts only if it has perf's exact padding, or
 * if the next line has an address of the same width. */
static bool is_telling_frame(Text line, Text next_line) {
  if (!begins_with_address(line)) return false;
  size_t width = width_of(first_word(line));
  return ends_with_module(line) || width == ADDRESS_WIDTH ||
         (begins_with_address(next_line) && width_of(first_word(next_line)) == width);
}

/* Whether the line is surely a sample. Lines of logs and folded stacks may read as samples by chance. */
static bool is_telling(Text line, const SampleLine *sample, Text next_line) {
  Word word = first_word(sample->tail);
  bool has_columns = sample->is_aligned || sample->event.size || sample->ts != NO_VALUE || sample->cpu != NO_ID;
  if (begins_with_address(sample->tail) && (has_columns || ends_with_module(line))) return true;
  if (has_columns && begins_with_address(next_line)) return true;
  /* A data address may be 0, and the sampled address may follow it. */
  if (has_columns && width_of(word) == ADDRESS_WIDTH && is_hex(word.text)) return true;
  if (sample->ts != NO_VALUE) return sample->has_tid || sample->event.size || (!word.text.size && last_of(line) == ' ');
  bool is_tracepoint = find(sample->event, ":") && *sample->event.at != ':' && !ends(sample->event, ":");
  if (is_tracepoint && (sample->is_aligned || find(word.text, "="))) return true;
  return sample->is_aligned && (*line.at == ' ' || sample->event.size || sample->has_pid) && last_of(line) == ' ';
}

static void note_line(Layout *layout, Text line, Text next_line, bool *has_other_text) {
  SampleLine sample;
  bool is_sample = *line.at != '\t' && sample_line_read(line, &sample);
  /* Padding alone matches some line of many a source file, so it counts only while all lines may be perf's. */
  bool is_strong = (is_sample && sample.ts != NO_VALUE) || ends_with_module(line) || ends_with_module(next_line);
  if (!layout->is_script && *has_other_text && !is_strong) return;
  *has_other_text |= !is_sample && !begins_with_address(line);
  if (!is_sample ||
      (sample.ts == NO_VALUE && begins_with_address(line) && (!sample.event.size || !sample.is_aligned))) {
    layout->is_script |= is_telling_frame(line, next_line);
    return;
  }
  if (!is_telling(line, &sample, next_line) || (layout->has_times && sample.ts == NO_VALUE)) return;
  if (sample.ts != NO_VALUE && !layout->has_times) *layout = (Layout){.has_times = true};
  layout->is_script = true;
  layout->has_events |= sample.event.size > 0;
}

Layout layout_of(const Head *head) {
  Layout layout = {0};
  bool has_other_text = false;
  Text rest = {head->text, head->size};
  drop_start(&rest, BYTE_ORDER_MARK);
  for (size_t count = 0; rest.size && count < (layout.is_script ? SURVEYED_LINES : TELLING_LINES);) {
    Text line = take_line(&rest), following = rest, next_line = take_line(&following);
    SampleLine sample;
    if (!layout.is_script && is_binary(line)) break;
    if (equals(line, HEADER_RULE) && begins(next_line, "# captured on")) {
      const char *end = find(rest, "\n" HEADER_RULE);
      layout.is_script = true;
      if (end) rest = from(rest, end + 1);
    }
    if (!line.size || begins(line, "# ") || is_remark(line)) continue;
    if (find(line, "PERF_RECORD_")) {
      layout.is_script |= sample_line_read(line, &sample) && sample.ts != NO_VALUE;
    } else {
      note_line(&layout, line, next_line, &has_other_text);
      count++;
    }
  }
  return layout;
}
