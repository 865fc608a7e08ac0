#include "vtab/import/script/messages.h"

/* Where a message begins in the line, or NULL. */
static const char *find_message(Text line) {
  static const char *const forms[][2] = {
      {"Failed to open ", ", continuing without symbols"}, {"no symbols found in ", ", maybe install a debug package?"},
      {"addr2line ", ": could not read first record"},     {"No kallsyms or vmlinux with build-id ", " was found"},
      {"unwind: target platform=", " is not supported"},   {"Warning:", "Warning:"}};
  for (size_t i = 0; i < COUNT_OF(forms); i++) {
    if (ends(line, forms[i][1]) && find(line, forms[i][0])) return find(line, forms[i][0]);
  }
  return NULL;
}

static bool is_sentence(Text line) {
  return line.size && strchr(".!?", last_of(line)) && (is_digit(*line.at) || (*line.at >= 'A' && *line.at <= 'Z'));
}

/* Sets *is_message if the line is part of a warning. Any text before the warning is saved in `cut_line`. */
static int take_message(CleanLines *clean, Text line, bool *is_message) {
  bool expected_blank = clean->expects_blank;
  clean->expects_blank = false;
  *is_message = true;
  if (!line.size && expected_blank) return SQLITE_OK;
  if (clean->is_in_warning && is_sentence(line)) {
    clean->expects_blank = !ends(line, " recorded.");
    return SQLITE_OK;
  }
  const char *message = last_of(line) == ')' ? NULL : find_message(line);
  *is_message = message;
  clean->is_in_warning = message && last_of(line) == ':';
  if (!message || clean->cut_line.count > MAX_LINE_LENGTH) return SQLITE_OK;
  return buffer_append(&clean->cut_line, line.at, before(line, message).size);
}

int clean_lines_next(CleanLines *clean, Text *line) {
  clean->cut_line.count = 0;
  for (bool is_message = true; is_message;) {
    TRY(lines_next(&clean->lines));
    *line = (Text){clean->lines.text, clean->lines.text ? clean->lines.length : 0};
    if (!line->at) break;
    TRY(take_message(clean, *line, &is_message));
  }
  if (!clean->cut_line.count) return SQLITE_OK;
  if (line->size) TRY(buffer_append(&clean->cut_line, line->at, line->size));
  *line = (Text){(const char *)clean->cut_line.items, clean->cut_line.count};
  return SQLITE_OK;
}

void clean_lines_free(CleanLines *clean) {
  lines_close(&clean->lines);
  array_free(&clean->cut_line);
}

bool is_remark(Text line) {
  static const char *const starts[] = {"Warning:",
                                       "WARNING: ",
                                       "Failed to ",
                                       "failed to ",
                                       "Couldn't ",
                                       "BFD: ",
                                       "addr2line: ",
                                       "/usr/bin/addr2line: ",
                                       "unwind: ",
                                       "[ perf record: ",
                                       "No kallsyms or vmlinux ",
                                       "no symbols found in ",
                                       "symbol__",
                                       "dso__",
                                       "detected invalid ",
                                       "Continuing with best effort ",
                                       "         The output cannot relied upon",
                                       "         timestamps and the order "};
  for (size_t i = 0; i < COUNT_OF(starts); i++) {
    if (begins(line, starts[i])) return true;
  }
  return ends(line, " not found, continuing without symbols") && (*line.at == '/' || *line.at == '[');
}
