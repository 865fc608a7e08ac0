#include "vtab/import/folded/recognition.h"

#include "vtab/import/folded/line.h"

enum { ENOUGH_LINES = 1000 };

typedef struct {
  uint32_t lines;
  uint32_t weighted; /* the lines that end in a weight */
  uint32_t stacks;   /* the weighted lines with several frames */
  uint32_t names;    /* the weighted lines with a single function */
} Evidence;

static bool has_any(Text text, const char *characters) {
  for (; *characters; characters++) {
    if (memchr(text.at, *characters, text.size)) return true;
  }
  return false;
}

static bool is_text(Text line) {
  for (size_t i = 0; i < line.size; i++) {
    if ((uint8_t)line.at[i] < ' ' && line.at[i] != '\t') return false;
  }
  return true;
}

/* Whether a semicolon joins two names. Prose, code and tables put a space or a quote after theirs. */
static bool joins_frames(Text stack) {
  for (size_t i = 1; i + 1 < stack.size; i++) {
    if (stack.at[i] == ';' && !strchr(" \t\";", stack.at[i + 1])) return true;
  }
  return false;
}

/* Whether the text may be a function's name. A name has spaces and commas only if it also has arguments or a source
 * line, as in "f(int, int)" and "f (a.py:3)". */
static bool is_function(Text name) {
  if (!name.size || is_digit(*name.at) || strchr(":=,;-", name.at[name.size - 1])) return false;
  return !has_any(name, "\t\"") && (!has_any(name, " ,;") || (has_any(name, "(<") && has_any(name, ")>")));
}

/* A malformed weight such as 1,234 is accepted here, so that the importer gets the file and its error names the
 * line. */
static bool take_weight(Text *line) {
  long double number;
  if (line_take_number(line, &number)) return true;
  Text word = line_take_word(line);
  return word.size && is_digit(*word.at) && strspn(word.at, "0123456789.,") == word.size && joins_frames(*line);
}

static void weigh_line(Evidence *evidence, Text line) {
  evidence->lines++;
  if (!is_text(line) || !take_weight(&line)) return;
  bool follows_space = line.at[line.size - 1] == ' ';
  line_take_number(&line, &(long double){0});
  line = trimmed(line);
  evidence->weighted++;
  evidence->stacks += joins_frames(line);
  evidence->names += follows_space && is_function(line);
}

/* If some line joins frames, up to half of the lines may be damaged, and the importer reports those. Otherwise there is
 * less evidence, so every line must be a function and a weight. */
bool head_is_folded(const Head *head) {
  Evidence evidence = {0};
  const char *at = head->text, *end = at + head->size;
  if (text_starts_with(at, BYTE_ORDER_MARK)) at += strlen(BYTE_ORDER_MARK);
  while (at < end && evidence.lines < ENOUGH_LINES) {
    Text line = {at, 0};
    while (at < end && *at != '\n' && *at != '\r') at++;
    line.size = (size_t)(at - line.at);
    bool has_ended = at++ < end;
    if (!line_has_stack(line)) continue;
    if (has_ended || head->is_whole) {
      weigh_line(&evidence, line);
    } else if (!evidence.lines) { /* the first stack is longer than the head */
      return is_text(line) && joins_frames(line) && !strchr("{<\"", *line.at);
    }
  }
  if (evidence.stacks) return 2 * evidence.weighted >= evidence.lines;
  return evidence.lines && evidence.names == evidence.lines;
}
