#include "vtab/import/script/sample_line.h"

/* The kernel's thread names have at most 15 bytes, but Android's tools print whole paths and package names. */
enum { LONGEST_COMM = 15, LONGEST_OTHER_COMM = 200, MOST_WORDS = 24 };
enum { COMM_WIDTH = 16, TID_WIDTH = 5, PERIOD_WIDTH = 10, LATENCY_CPU_WIDTH = 3, NANOSECOND_DIGITS = 9 };

/* The words before the time, or else before the event or the first address. Each take_ function removes its column from
 * the end. They work from right to left, since only the first column, the thread's name, may hold any text. */
typedef struct {
  Text line;
  Word words[MOST_WORDS];
  size_t count;
} Columns;

static bool read_time(Text text, int64_t *ts) {
  if (!drop_end(&text, ":")) return false;
  const char *dot = find_last(text, '.');
  uint64_t seconds, fraction;
  if (!dot || !read_decimal(before(text, dot), &seconds) || !read_decimal(from(text, dot + 1), &fraction)) return false;
  size_t digits = from(text, dot + 1).size;
  if (digits > NANOSECOND_DIGITS || seconds >= INT64_MAX / 1000000000) return false;
  for (; digits < NANOSECOND_DIGITS; digits++) fraction *= 10;
  *ts = (int64_t)(seconds * 1000000000 + fraction);
  return true;
}

/* An event is a word that ends with a colon. A word that begins with a number and a dot is a damaged time instead. */
static bool is_event(Text text) {
  if (!drop_end(&text, ":")) return false;
  size_t digits = 0;
  while (digits < text.size && is_digit(text.at[digits])) digits++;
  return digits < text.size && text.at[digits] != '.';
}

static bool read_pid_and_tid(Text text, int32_t *pid, int32_t *tid) {
  const char *slash = find_last(text, '/');
  return slash && read_id(before(text, slash), pid) && read_id(from(text, slash + 1), tid);
}

/* Whether the word is an address, judged by its padding. Two other words may be as wide: the first word, if an empty
 * name comes before it, and a period after "pid/tid" if that tid has one digit, since perf pads it on its right. */
static bool is_address(const Columns *columns, Word word) {
  if (width_of(word) < ADDRESS_WIDTH || !is_hex(word.text)) return false;
  if (!columns->count) return width_of(word) == ADDRESS_WIDTH || word.text.size > PERIOD_WIDTH;
  int32_t tid;
  return width_of(word) > ADDRESS_WIDTH ||
         !read_pid_and_tid(columns->words[columns->count - 1].text, &(int32_t){0}, &tid) || tid < 0 || tid > 9;
}

/* Whether the word at `found`, which looked like an event, is part of a thread's name such as "pool: main". It is if a
 * padded tid, CPU or period follows it, and then another word that looks like an event. */
static bool has_later_event(const Columns *columns, size_t found) {
  Word number = columns->words[columns->count - 1];
  Text start = between(columns->words[0].text.at, end_of(columns->words[found].text));
  bool is_column = last_of(number.text) == ']' || (is_digit(last_of(number.text)) && !find(number.text, "="));
  return start.size <= LONGEST_COMM && is_column && width_of(number) > TID_WIDTH;
}

/* Collects the line's words up to the time or the event, and sets `tail` to the rest. The search goes on after a time
 * among the first two words, since that may be part of a thread's name. */
static void split(Columns *columns, SampleLine *line) {
  Text rest = columns->line;
  size_t found = MOST_WORDS;
  for (line->tail = rest; columns->count < MOST_WORDS; columns->count++) {
    Word word = columns->words[columns->count] = take_word(&rest);
    if (!word.text.size || is_address(columns, word)) break;
    if (read_time(word.text, &line->ts)) {
      found = columns->count;
      if (found > 1 || between(columns->words[0].text.at, end_of(word.text)).size > LONGEST_COMM) break;
    } else if (line->ts == NO_VALUE && is_event(word.text) &&
               (found == MOST_WORDS || has_later_event(columns, found))) {
      found = columns->count;
    }
  }
  if (found < MOST_WORDS) {
    Text word = columns->words[found].text;
    if (line->ts == NO_VALUE) line->event = before(word, end_of(word) - 1);
    line->tail = from(line->tail, end_of(word));
    columns->count = found;
  } else if (columns->count) {
    line->tail = from(line->tail, end_of(columns->words[columns->count - 1].text));
  }
}

static Text last_word(const Columns *columns, size_t back) {
  return back < columns->count ? columns->words[columns->count - 1 - back].text : (Text){columns->line.at};
}

/* The width to which the last word was padded. */
static size_t last_width(const Columns *columns) {
  size_t width = width_of(columns->words[columns->count - 1]);
  if (columns->count > 1) return width - 1;
  return width > COMM_WIDTH ? width - COMM_WIDTH - 1 : width;
}

static Text all_words(const Columns *columns) {
  return columns->count ? between(columns->words[0].text.at, end_of(last_word(columns, 0))) : (Text){columns->line.at};
}

/* Whether the words end exactly where the name's column does. Without call chains, perf aligns names to the right. */
static bool ends_with_comm_column(const Columns *columns) {
  return columns->count && columns->words[0].gap && end_of(last_word(columns, 0)) == columns->line.at + COMM_WIDTH;
}

static bool read_cpu(Text text, uint32_t *cpu) {
  int32_t number = -1;
  if (text.size < strlen("[000]") || !drop_start(&text, "[") || !drop_end(&text, "]")) return false;
  if (!equals(text, "-01") && !read_id(text, &number)) return false;
  *cpu = (uint32_t)number;
  return true;
}

static void take_period(Columns *columns, SampleLine *line) {
  if (!read_decimal(last_word(columns, 0), &line->period)) return;
  Text previous = last_word(columns, 1);
  line->has_period = last_width(columns) >= PERIOD_WIDTH || read_cpu(previous, &(uint32_t){0}) ||
                     (read_pid_and_tid(previous, &(int32_t){0}, &(int32_t){0}) && last_width(columns) > TID_WIDTH + 2);
  if (columns->count == 1 && ends_with_comm_column(columns)) line->has_period = false;
  line->is_aligned = line->has_period;
  columns->count -= line->has_period;
}

static void take_time_of_day(Columns *columns) {
  Text date = last_word(columns, 1), time = last_word(columns, 0);
  if (date.size == strlen("2000-01-01") && date.at[4] == '-' && date.at[7] == '-' && time.size > strlen("00:00:00") &&
      time.at[2] == ':')
    columns->count -= 2;
}

/* Takes the letters of -F misc, whose first gives the CPU mode. perf pads them on their right. */
static void take_misc(Columns *columns, SampleLine *line) {
  static const char letters[MODE_COUNT] = {'?', 'K', 'U', 'H', 'G', 'g'};
  Text word = last_word(columns, 0);
  if (!word.size || word.size > 3 || !begins(from(columns->line, end_of(word)), "   ")) return;
  const char *letter = memchr(letters, *word.at, sizeof letters);
  for (size_t i = 1; i < word.size; i++) {
    if (!strchr("KUHGgMESp", word.at[i])) return;
  }
  if (!letter || ends_with_comm_column(columns)) return;
  line->mode = (CpuMode)(letter - letters);
  columns->count--;
}

/* With --Latency the CPU has no brackets. */
static void take_cpu(Columns *columns, SampleLine *line) {
  int32_t cpu;
  if (ends_with_comm_column(columns) && columns->count == 1) return;
  if (read_cpu(last_word(columns, 0), &line->cpu)) {
    columns->count--;
  } else if (columns->count > 2 && last_width(columns) == LATENCY_CPU_WIDTH && last_word(columns, 0).size < 3 &&
             width_of(columns->words[columns->count - 2]) > TID_WIDTH && read_id(last_word(columns, 1), &cpu) &&
             read_id(last_word(columns, 0), &cpu)) {
    line->cpu = (uint32_t)cpu;
    columns->count--;
  }
}

static void take_task(Columns *columns, SampleLine *line) {
  Text word = last_word(columns, 0);
  const char *dash = find_last(word, '-');
  line->task = line->comm = all_words(columns);
  if (dash && dash - columns->line.at == COMM_WIDTH && read_id(from(word, dash + 1), &line->tid)) { /* Linux 2.6 */
    line->has_tid = true;
    line->comm = before(line->task, dash);
    return;
  }
  if (!columns->count) return;
  bool may_be_name = columns->words[columns->count - 1].gap <= 1 && line->task.size <= LONGEST_COMM;
  if (ends_with_comm_column(columns) && (may_be_name || columns->count == 1)) {
    line->is_aligned = true;
    return;
  }
  line->has_pid = read_pid_and_tid(word, &line->pid, &line->tid);
  if (!line->has_pid && !read_id(word, &line->tid)) return;
  bool is_padded = line->has_pid || last_width(columns) >= TID_WIDTH;
  if (may_be_name && !is_padded && line->ts == NO_VALUE && line->cpu == NO_ID) return; /* the number ends the name */
  line->has_tid = true;
  line->is_tid_in_doubt = may_be_name;
  line->is_aligned |= is_padded;
  columns->count--;
  line->comm = all_words(columns);
}

/* Reads the period and the event. A number after the time is the period, unless it is an address without letters. */
static void read_after_time(SampleLine *line) {
  Text rest = line->tail;
  Word word = take_word(&rest);
  if (read_decimal(word.text, &line->period)) {
    Text next = first_word(rest).text;
    line->has_period =
        is_event(next) || equals(next, "raw") ||
        (width_of(word) < ADDRESS_WIDTH && (!next.size || is_hex(next) || width_of(word) > PERIOD_WIDTH));
    if (!line->has_period) return;
    line->tail = rest;
    word = take_word(&rest);
  }
  if (equals(word.text, "raw")) word.text = before(word.text, end_of(take_word(&rest).text)); /* "raw 0x1a8:" */
  if (!is_event(word.text)) return;
  line->event = before(word.text, end_of(word.text) - 1);
  line->tail = rest;
}

bool sample_line_read(Text text, SampleLine *line) {
  Columns columns;
  columns.line = text;
  columns.count = 0;
  *line = (SampleLine){.cpu = NO_ID, .ts = NO_VALUE};
  split(&columns, line);
  if (line->ts == NO_VALUE) {
    take_period(&columns, line);
  } else {
    read_after_time(line);
  }
  take_time_of_day(&columns);
  take_misc(&columns, line);
  take_cpu(&columns, line);
  take_task(&columns, line);
  return line->comm.size <=
         ((line->has_tid && line->ts != NO_VALUE) || line->is_aligned ? LONGEST_OTHER_COMM : LONGEST_COMM);
}
