#include "ext/perfetto/tokenizer.h"

#include "ext/core/sql_text.h"
#include "ext/perfetto/look_alike.h"

static const char *skip_token(const char *at, TokenKind *kind) {
  if (sql_is_quote(*at)) {
    *kind = *at == '\'' ? TOKEN_STRING : TOKEN_QUOTED_NAME;
    return sql_skip_quoted(at);
  }
  *kind = sql_starts_word(*at)  ? TOKEN_WORD
          : sql_is_digit(*at)   ? TOKEN_NUMBER
          : strchr("$:@?", *at) ? TOKEN_VARIABLE
                                : TOKEN_SYMBOL;
  return *kind == TOKEN_SYMBOL ? at + 1 : sql_skip_word(at + 1);
}

bool token_is(const Token *token, const char *text) {
  return token->size == strlen(text) && !sqlite3_strnicmp(token->text, text, (int)token->size);
}

bool span_accept(Span *span, const char *text) {
  if (span->at == span->end || !token_is(span->at, text)) return false;
  span->at++;
  return true;
}

/* A trigger's body has semicolons of its own, and ends with "; END". */
static bool is_open_trigger(const Tokens *tokens) {
  Span start = span_of(tokens);
  if (!span_accept(&start, "CREATE")) return false;
  if (!span_accept(&start, "TEMP")) span_accept(&start, "TEMPORARY");
  return span_accept(&start, "TRIGGER") && !(token_is(start.end - 1, "END") && token_is(start.end - 2, ";"));
}

int statement_read(const Source *source, const char **position, Tokens *tokens, Job *job) {
  tokens->count = 0;
  for (const char *start; *(start = sql_skip_blanks(*position));) {
    Token token = {.space = (uint32_t)(start - *position), .text = start, .source = source};
    const char *end = skip_token(start, &token.kind);
    if (!end) return token_fail(&token, job, "the quote %c is never closed; add the closing one", *start);
    token.size = (uint32_t)(end - start);
    *position = end;
    if (*start != ';' || is_open_trigger(tokens)) {
      TRY(array_push(tokens, token));
    } else if (tokens->count) {
      break;
    }
  }
  return SQLITE_OK;
}

/* Gives the text to put before a token that is not the span's first. Tokens that were not neighbours in their source
 * get a space, so that they do not run together. */
static const char *space_before(const Token *token, bool keep_comments, int *size) {
  bool follows = token[-1].text + token[-1].size + token->space == token->text;
  bool verbatim = follows && (!token->space || (keep_comments && !token->source->macro));
  *size = verbatim ? (int)token->space : 1;
  return verbatim ? token->text - token->space : " ";
}

static char *join_tokens(Span span, bool keep_comments) {
  sqlite3_str *text = sqlite3_str_new(NULL);
  for (const Token *token = span.at; token != span.end; token++) {
    int size = 0;
    const char *space = token == span.at ? "" : space_before(token, keep_comments, &size);
    sqlite3_str_append(text, space, size);
    sqlite3_str_append(text, token->text, (int)token->size);
  }
  char *joined = sqlite3_str_finish(text);
  return span.at == span.end && !joined ? sqlite3_mprintf("") : joined;
}

char *span_text(Span span) { return join_tokens(span, true); }
char *span_plain_text(Span span) { return join_tokens(span, false); }

const Token *span_token_at(Span span, size_t offset) {
  for (size_t end = span.at->size; end <= offset && span.at + 1 < span.end;) {
    int space;
    space_before(++span.at, true, &space);
    end += (size_t)space + span.at->size;
  }
  return span.at;
}

static void append_place(sqlite3_str *message, const Source *source, const char *place) {
  int line = 1, column = 1;
  for (const char *at = source->text; at < place; at++) {
    line += *at == '\n';
    column = *at == '\n' ? 1 : column + ((*at & 0xc0) != 0x80); /* in characters, not bytes */
  }
  sqlite3_str_appendf(message, " at line %d, column %d", line, column);
  if (source->macro) sqlite3_str_appendf(message, " of macro %s!", source->macro);
  if (source->module) sqlite3_str_appendf(message, " of module %s", source->module);
}

/* Points out a look-alike character in the culprit's statement. SQLite reads such characters as letters, so its own
 * message shows a name that looks right. */
static void append_look_alike(sqlite3_str *message, const Token *culprit) {
  LookAlike found = {0};
  const char *at = culprit->source->text;
  for (const char *end; *(at = sql_skip_blanks(at)); at = end) {
    TokenKind kind;
    if (!(end = skip_token(at, &kind)) || (*at == ';' && at >= culprit->text)) break;
    if (*at == ';') found = (LookAlike){0};
    if (!found.place && kind != TOKEN_STRING && kind != TOKEN_QUOTED_NAME) found = look_alike_find(at, end);
  }
  if (!found.place) return;
  sqlite3_str_appendf(message, "\n  there is %s (U+%04X)", found.name, found.code);
  append_place(message, culprit->source, found.place);
  sqlite3_str_appendf(message, ", which SQL takes for a letter; %s", found.remedy);
}

int token_locate(const Token *token, Job *job, int rc) {
  static const char prefix[] = "perfsql: ";
  if (rc == SQLITE_OK || rc == SQLITE_NOMEM || rc == SQLITE_INTERRUPT || !job->message) return rc;
  sqlite3_str *message = sqlite3_str_new(NULL);
  sqlite3_str_appendf(message, "%s%s\n ", text_starts_with(job->message, prefix) ? "" : prefix, job->message);
  append_place(message, token->source, token->text);
  for (const Source *source = token->source; source->caller; source = source->caller) {
    sqlite3_str_appendall(message, source->macro ? ",\n  called" : ",\n  included");
    append_place(message, source->caller, source->call);
  }
  if (!token->source->is_library) append_look_alike(message, token);
  sqlite3_free(job->message);
  job->message = sqlite3_str_finish(message);
  return job->message ? rc : SQLITE_NOMEM;
}

bool text_has_statement(const char *text) {
  while (*(text = sql_skip_blanks(text)) == ';') text++;
  return *text;
}
