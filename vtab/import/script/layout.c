#include "vtab/import/script/layout.h"

#include "vtab/import/script/messages.h"
#include "vtab/import/script/sample_line.h"

/* Neither counts comments or warnings. Any text may quote some samples, but few begin with them. */
enum { TELLING_LINES = 40, SURVEYED_LINES = 400 };

static Text take_line(Text *rest) {
  const char *end = find(*rest, "\n");
  Text line = end ? before(*rest, end) : *rest;
  *rest = from(*rest, end ? end + 1 : end_of(*rest));
  while (drop_end(&line, "\r")) continue;
  return line;
}

static bool is_frame(Text line) {
  Word word = first_word(line);
  return word.gap && is_hex(word.text) &&
         (width_of(word) >= ADDRESS_WIDTH || (*line.at == '\t' && last_of(line) == ')'));
}

/* Whether the line has more in common with a sample than a line of a log, or a folded stack, may have by chance. */
static bool is_telling(Text line, const SampleLine *sample, Text next_line) {
  Word word = first_word(sample->tail);
  bool has_address = width_of(word) >= ADDRESS_WIDTH && is_hex(word.text);
  if (has_address || is_frame(next_line)) return true;
  if (sample->ts != NO_VALUE) return sample->has_tid || sample->event.size || (!word.text.size && last_of(line) == ' ');
  if (find(sample->event, ":") && (sample->is_aligned || find(sample->tail, "="))) return true;
  return sample->is_aligned && (*line.at == ' ' || sample->event.size || sample->has_pid) && last_of(line) == ' ';
}

static void note_line(Layout *layout, Text line, Text next_line) {
  SampleLine sample;
  bool is_sample = *line.at != '\t' && sample_line_read(line, &sample);
  if (!is_sample || (sample.ts == NO_VALUE && is_frame(line) && (!sample.event.size || !sample.is_aligned))) {
    layout->is_script |= is_frame(line);
    return;
  }
  if (!is_telling(line, &sample, next_line) || (layout->has_times && sample.ts == NO_VALUE)) return;
  if (sample.ts != NO_VALUE && !layout->has_times) *layout = (Layout){.has_times = true};
  layout->is_script = true;
  layout->has_events |= sample.event.size > 0;
}

Layout layout_of(const Head *head) {
  Layout layout = {0};
  Text rest = {head->text, head->size};
  drop_start(&rest, "\xef\xbb\xbf");
  for (size_t count = 0; rest.size && count < (layout.is_script ? SURVEYED_LINES : TELLING_LINES);) {
    Text line = take_line(&rest), following = rest, next_line = take_line(&following);
    SampleLine sample;
    if (equals(line, HEADER_RULE) && begins(next_line, "# captured on")) {
      const char *end = find(rest, "\n" HEADER_RULE);
      layout.is_script = true;
      if (end) rest = from(rest, end + 1);
    }
    if (!line.size || begins(line, "# ") || is_remark(line)) continue;
    if (find(line, "PERF_RECORD_")) {
      layout.is_script |= sample_line_read(line, &sample) && sample.ts != NO_VALUE;
    } else {
      note_line(&layout, line, next_line);
      count++;
    }
  }
  return layout;
}
