/* One call of a macro, `name!(arguments)`, and the means to build the tokens that replace it. */
#pragma once

#include "ext/perfetto/expand.h"

typedef ARRAY(Span) Spans;

typedef struct {
  Expansion *expansion;
  Job *job;
  const Token *name;
  Spans arguments;
  Tokens replacement; /* not yet scanned for further calls */
} MacroCall;

/* Splits the list "(a, b)" at the front of *rest into its items, and steps past it. */
int span_split_list(Span *rest, Spans *items, Job *job);
/* Whether one pair of parentheses encloses the whole span. */
bool span_is_parenthesised(Span span);
Span span_without_parentheses(Span span);

/* Counts tokens towards MAX_EXPANSION_TOKENS, and fails when they exceed it. */
int macro_spend(MacroCall *call, uint64_t tokens);
/* Appends the tokens to the call's replacement. */
int macro_emit(MacroCall *call, Span span);
/* Appends a token that expansion_make_token makes of `text`. */
int macro_emit_new(MacroCall *call, TokenKind kind, char *text);

/* Makes a token that appears in no script; errors in it are reported at `near`. It frees `text`, for which NULL means
 * out of memory. */
int expansion_make_token(Expansion *expansion, const Token *near, TokenKind kind, char *text, Token *token);
