/* The SQL functions of regular expressions. */
#include "ext/functions/calls.h"
#include "vtab/base/regex.h"

typedef int Search(Call *call, Regex *regex, const Buffer *subject);

static bool has_null_argument(const Call *call) {
  for (int i = 0; i < call->count; i++) {
    if (call_is_null(call, i)) return true;
  }
  return false;
}

/* The first two arguments are the pattern and the text, in either order. While the pattern is a constant, SQLite keeps
 * its compiled form as auxiliary data. */
static int search_with(Call *call, int pattern_index, bool ignores_case, Search *search) {
  Text pattern, text;
  TRY(call_as_text(call, pattern_index, &pattern));
  TRY(call_as_text(call, 1 - pattern_index, &text));
  Regex *regex = sqlite3_get_auxdata(call->context, pattern_index);
  bool is_new = !regex || regex_ignores_case(regex) != ignores_case;
  int rc = is_new ? regex_compile(pattern.at, pattern.size, ignores_case, &regex, &call->job) : SQLITE_OK;
  const Buffer *subject;
  if (!rc) rc = regex_set_subject(regex, text.at, text.size, &subject);
  if (!rc) rc = search(call, regex, subject);
  if (is_new && rc) regex_free(regex);
  if (is_new && !rc) sqlite3_set_auxdata(call->context, pattern_index, regex, regex_free);
  return rc;
}

static int test(Call *call, Regex *regex, const Buffer *subject) {
  (void)subject;
  RegexMatch match;
  TRY(regex_find(regex, 0, &match, &call->job));
  sqlite3_result_int(call->context, match.is_found);
  return SQLITE_OK;
}

static int regexp(Call *call) {
  if (has_null_argument(call)) return SQLITE_OK;
  const char *flags;
  TRY(call_text(call, 2, "flags", "", &flags));
  if (flags[strspn(flags, "ic")])
    return job_fail(&call->job, "regexp got an unknown flag in '%s'; give i to ignore case, or c to respect it", flags);
  return search_with(call, 0, text_ends_with(flags, "i"), test);
}

static int extract(Call *call, Regex *regex, const Buffer *subject) {
  if (regex_group_count(regex) > 1)
    return job_fail(&call->job, "the pattern of regexp_extract has more than one group; write the others as (?:...)");
  RegexMatch match;
  TRY(regex_find(regex, 0, &match, &call->job));
  Extent found = match.group.end > match.group.start ? match.group : match.whole;
  if (match.is_found) call_return_text(call, subject->items + found.start, found.end - found.start);
  return SQLITE_OK;
}

static int regexp_extract(Call *call) {
  return has_null_argument(call) ? SQLITE_OK : search_with(call, 1, false, extract);
}

static size_t next_character(const Buffer *text, size_t offset) {
  offset++;
  while (offset < text->count && (text->items[offset] & 0xc0) == 0x80) offset++;
  return offset;
}

static int append_replaced(Call *call, Regex *regex, const Buffer *subject, Buffer *out) {
  Text replacement;
  TRY(call_as_text(call, 2, &replacement));
  size_t copied = 0, longest = (size_t)sqlite3_limit(call->job.db, SQLITE_LIMIT_LENGTH, -1);
  for (size_t offset = 0; offset <= subject->count;) {
    RegexMatch match;
    TRY(regex_find(regex, offset, &match, &call->job));
    if (!match.is_found) break;
    if (out->count + (match.whole.start - copied) + replacement.size > longest) return SQLITE_TOOBIG;
    TRY(buffer_append(out, subject->items + copied, match.whole.start - copied));
    TRY(buffer_append(out, replacement.at, replacement.size));
    copied = match.whole.end;
    offset = copied > match.whole.start ? copied : next_character(subject, copied);
  }
  return buffer_append(out, subject->items + copied, subject->count - copied);
}

static int replace(Call *call, Regex *regex, const Buffer *subject) {
  Buffer out = {0};
  int rc = append_replaced(call, regex, subject, &out);
  if (!rc) call_return_text(call, out.items, out.count);
  array_free(&out);
  return rc;
}

static int regexp_replace_simple(Call *call) {
  return has_null_argument(call) ? SQLITE_OK : search_with(call, 1, false, replace);
}

const SqlFunction regex_functions[] = {
    {"regexp", 2, 3, PURE, regexp, .yields = true},
    {"regexp_extract", 2, 2, PURE, regexp_extract, .yields = true},
    {"regexp_replace_simple", 3, 3, PURE, regexp_replace_simple, .yields = true},
    {0},
};
