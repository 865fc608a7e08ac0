/* SQL text as tokens that remember where they came from, so that an error can name the line and the chain of macros. */
#pragma once

#include "vtab/base/array.h"
#include "vtab/base/job.h"

/* A script, or one use of a macro or module. */
typedef struct Source {
  const char *text;
  const char *macro, *module; /* its name, if it is one */
  const struct Source *caller;
  const char *call; /* the place in the caller's text */
  bool is_library;
} Source;

typedef enum { TOKEN_WORD, TOKEN_QUOTED_NAME, TOKEN_STRING, TOKEN_NUMBER, TOKEN_VARIABLE, TOKEN_SYMBOL } TokenKind;

/* A symbol is one character: "!=" is two tokens with no space between. */
typedef struct {
  TokenKind kind;
  uint32_t size;
  uint32_t space; /* the bytes of white space and comments before it */
  const char *text;
  const Source *source;
} Token;

typedef ARRAY(Token) Tokens;

/* Borrowed tokens, from `at` up to but not including `end`. */
typedef struct {
  const Token *at, *end;
} Span;

#define TOKEN_TEXT(token) (int)(token)->size, (token)->text /* for "%.*s" */

static inline Span span_of(const Tokens *tokens) {
  return tokens->count ? (Span){tokens->items, tokens->items + tokens->count} : (Span){0};
}

/* Replaces `tokens` with the next statement at *position, without its ';'. They are empty at the end of the text. */
int statement_read(const Source *source, const char **position, Tokens *tokens, Job *job);

bool text_has_statement(const char *text);

/* Whether it is this keyword, in any case, or this symbol. */
bool token_is(const Token *token, const char *text);

static inline bool token_is_name(const Token *token) {
  return token->kind == TOKEN_WORD || token->kind == TOKEN_QUOTED_NAME;
}

/* Takes that keyword or symbol off the front, if it is there. */
bool span_accept(Span *span, const char *text);

/* The tokens as SQL, for the caller to free; NULL when out of memory. Comments stay only outside macros. */
char *span_text(Span span);

/* Like span_text, but each run of space and comments becomes one space. */
char *span_plain_text(Span span);

/* The token that lies `offset` bytes into span_text(span). */
const Token *span_token_at(Span span, size_t offset);

/* Adds the token's place to the job's message, unless `rc` is success, a lack of memory or an interrupt. Gives `rc`. */
int token_locate(const Token *token, Job *job, int rc);

#define token_fail(token, job, ...) \
  (token_locate(token, job, job_fail(job, __VA_ARGS__)) == SQLITE_NOMEM ? SQLITE_NOMEM : SQLITE_ERROR)
