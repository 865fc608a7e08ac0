#include "vtab/import/script/layout.h"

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

static bool ends_plainly(const SampleLine *sample) {
  Word word = first_word(sample->tail);
  return !word.text.size || (width_of(word) >= ADDRESS_WIDTH && is_hex(word.text));
}

static void note_sample(Layout *layout, Text line, const SampleLine *sample, bool is_frame_next) {
  bool is_timed = sample->ts != NO_VALUE;
  bool has_tracepoint = find(sample->event, ":") && find(sample->tail, "=");
  bool is_padded = sample->is_aligned && (*line.at == ' ' || sample->event.size) && last_of(line) == ' ';
  if (is_timed
          ? !sample->has_tid && !sample->event.size && !ends_plainly(sample)
          : !is_frame_next && !is_padded && !has_tracepoint && !(ends_plainly(sample) && trimmed(sample->tail).size) &&
                !(sample->is_aligned && find(sample->event, ":")))
    return;
  layout->is_script = true;
  layout->has_times |= is_timed;
  layout->has_events |= sample->event.size > 0;
}

Layout layout_of(const Head *head) {
  Layout layout = {0};
  Text rest = {head->text, head->size};
  drop_start(&rest, "\xef\xbb\xbf");
  for (size_t count = 0; rest.size && count < (layout.is_script ? SURVEYED_LINES : TELLING_LINES);) {
    Text line = take_line(&rest), following = rest;
    SampleLine sample;
    layout.is_script |=
        equals(line, "# ========") && (begins(rest, "# captured on") || begins(rest, "#\n") || begins(rest, "#\r"));
    if (!line.size || begins(line, "# ") || ends(line, " without symbols") || find(line, "Warning:")) continue;
    if (find(line, "PERF_RECORD_")) {
      layout.is_script |= sample_line_read(line, &sample) && sample.ts != NO_VALUE;
      continue;
    }
    count++;
    bool is_read = *line.at != '\t' && sample_line_read(line, &sample);
    if (is_read && (sample.ts != NO_VALUE || sample.event.size || !is_frame(line))) {
      note_sample(&layout, line, &sample, is_frame(take_line(&following)));
    } else {
      layout.is_script |= is_frame(line);
    }
  }
  return layout;
}
