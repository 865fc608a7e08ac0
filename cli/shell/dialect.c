#include "cli/shell/dialect.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cli/common/fail.h"
#include "cli/common/text.h"

#define REPEATED(text) "replace(hex(zeroblob(%d)), '00', " text ")"

/* This is what is known of the current statement so far. */
typedef struct {
  size_t tokens;
  int lines_before, columns_before;
  int depth; /* of parentheses */
  bool may_define, is_query, needs_dialect;
  bool follows_dialect; /* An earlier statement was PerfettoSQL. */
} Statement;

typedef struct {
  FILE *output;
  const char *schema;
  const char *closer; /* what ends the open quote or comment, or NULL */
  sqlite3_str *held;  /* the statement's text, from its first token on */
  Statement statement;
  bool has_seen_dialect;
  int lines, columns; /* the place in the input that has been reached */
} Translator;

static bool is_word_byte(char c) { return isalnum((unsigned char)c) || c == '_' || c == '$' || (c & 0x80); }

static bool is_one_of(const char *word, size_t size, const char *const *keywords) {
  while (*keywords && (strlen(*keywords) != size || strncasecmp(word, *keywords, size) != 0)) keywords++;
  return *keywords;
}

#define IS_ONE_OF(word, size, ...) is_one_of(word, size, (const char *const[]){__VA_ARGS__, NULL})

/* Looks for Unicode's spaces and punctuation, which come with pasted text. A statement that has one goes to
 * perfetto_exec, whose errors point such characters out. */
static bool has_look_alike(const char *word, size_t size) {
  static const char *const starts[] = {"\xc2\xa0", "\xc2\xad", "\xe2\x80", "\xe2\x81", "\xe3\x80"};
  for (size_t i = 0; i < COUNT_OF(starts); i++)
    if (memmem(word, size, starts[i], 2)) return true;
  return false;
}

static void note_word(Statement *statement, const char *word, size_t size) {
  if (!statement->tokens) {
    statement->needs_dialect = IS_ONE_OF(word, size, "INCLUDE");
    statement->may_define = IS_ONE_OF(word, size, "CREATE", "DROP");
    statement->is_query = IS_ONE_OF(word, size, "SELECT", "VALUES", "WITH");
  } else if (statement->may_define) {
    statement->needs_dialect |= IS_ONE_OF(word, size, "PERFETTO");
    /* A script for Perfetto also has plain views and span joins of the profile, which perfetto_exec moves to temp. */
    statement->needs_dialect |= statement->follows_dialect && IS_ONE_OF(word, size, "VIEW", "VIRTUAL");
    statement->may_define = IS_ONE_OF(word, size, "OR", "REPLACE");
  } else if (!statement->depth && IS_ONE_OF(word, size, "INTO", "UPDATE", "DELETE")) {
    statement->is_query = false;
  }
  statement->needs_dialect |= has_look_alike(word, size);
}

/* Writes the statement that has been held back, wrapped in perfetto_exec if it needs the dialect. */
static void release(Translator *translator) {
  const Statement *statement = &translator->statement;
  size_t size = (size_t)sqlite3_str_length(translator->held);
  char *text = text_finish(translator->held);
  if (statement->needs_dialect) {
    translator->has_seen_dialect = true;
    /* The statement is padded with as many lines and columns as came before it, so that an error gives its place in the
     * whole input. perfetto_exec would refuse to replace the empty view that DIALECT_SHOW_RESULT may have made. */
    char *call = text_format(
        "DROP VIEW IF EXISTS temp.perfetto_result; "
        "SELECT 1 WHERE perfetto_exec(" REPEATED("char(10)") " || " REPEATED("' '") " || %Q, %Q) NOT NULL;%s",
        statement->lines_before, statement->columns_before, text, translator->schema,
        statement->is_query ? DIALECT_SHOW_RESULT : "");
    sqlite3_free(text);
    text = call;
    size = strlen(text);
  }
  fwrite(text, 1, size, translator->output);
  sqlite3_free(text);
  translator->held = sqlite3_str_new(NULL);
  translator->statement = (Statement){0};
}

static const char *closer_of(char quote) {
  return quote == '\'' ? "'" : quote == '"' ? "\"" : quote == '`' ? "`" : quote == '[' ? "]" : NULL;
}

static const char *skip_token(Translator *translator, const char *at) {
  Statement *statement = &translator->statement;
  const char *next = at + 1;
  if (!statement->tokens) {
    *statement = (Statement){.lines_before = translator->lines,
                             .columns_before = translator->columns,
                             .follows_dialect = translator->has_seen_dialect};
  }
  if (is_word_byte(*at)) {
    while (is_word_byte(*next)) next++;
    note_word(statement, at, (size_t)(next - at));
  }
  translator->closer = closer_of(*at);
  statement->depth += (*at == '(') - (*at == ')');
  statement->needs_dialect |= *at == '!' && *next != '='; /* a macro's call */
  statement->tokens++;
  return next;
}

/* Moves over one token, one space, or as much of a quote or comment as the line has. */
static const char *skip(Translator *translator, const char *at, const char *end) {
  const char *closer = translator->closer;
  if (closer) {
    const char *found = memmem(at, (size_t)(end - at), closer, strlen(closer));
    if (found) translator->closer = NULL;
    return found ? found + strlen(closer) : end;
  }
  if (text_starts_with(at, "--")) return end;
  if (text_starts_with(at, "/*")) {
    translator->closer = "*/";
    return at + 2;
  }
  if (text_starts_with(at, "\xef\xbb\xbf")) return at + 3; /* a byte order mark */
  return isspace((unsigned char)*at) ? at + 1 : skip_token(translator, at);
}

/* The shell also ends a statement at a line that holds only "go" or "/". */
static bool is_terminator(const char *line) {
  line += strspn(line, " \t");
  size_t size = strcspn(line, " \t\r\n");
  return IS_ONE_OF(line, size, "go", "/") && !line[size + strspn(line + size, " \t\r\n")];
}

static void translate_line(Translator *translator, const char *line, const char *end) {
  bool is_command = !translator->statement.tokens && (*line == '.' || *line == '#');
  if (!translator->closer && (is_command || is_terminator(line))) {
    bool takes_line_end = translator->statement.needs_dialect;
    release(translator);
    if (takes_line_end) fputc('\n', translator->output);
    fwrite(line, 1, (size_t)(end - line), translator->output);
    return;
  }
  for (const char *at = line, *next; at < end;) {
    bool is_last = !translator->closer && *at == ';';
    next = skip(translator, at, end);
    if (translator->statement.tokens) {
      sqlite3_str_append(translator->held, at, (int)(next - at));
    } else {
      fwrite(at, 1, (size_t)(next - at), translator->output);
    }
    for (; at < next; at++) translator->columns += (*at & 0xc0) != 0x80; /* in characters, not bytes */
    if (is_last) release(translator);
  }
}

void dialect_translate(FILE *input, FILE *output, const char *schema) {
  Translator translator = {output, schema, .held = sqlite3_str_new(NULL)};
  char *line = NULL;
  size_t capacity = 0;
  for (ssize_t size; (size = getline(&line, &capacity, input)) > 0 && !ferror(output); fflush(output)) {
    translate_line(&translator, line, line + size);
    translator.lines++;
    translator.columns = 0;
  }
  release(&translator);
  fflush(output);
  sqlite3_free(sqlite3_str_finish(translator.held));
  free(line);
}

char *dialect_translate_text(const char *text, const char *schema) {
  char *translated = NULL;
  size_t size;
  FILE *input = fmemopen((char *)text, strlen(text), "r"), *output = open_memstream(&translated, &size);
  if (!input || !output) fail("out of memory");
  dialect_translate(input, output, schema);
  fclose(input);
  if (fclose(output)) fail("out of memory");
  return translated;
}
