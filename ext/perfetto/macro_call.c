#include "ext/perfetto/macro_call.h"

int span_split_list(Span *rest, Spans *items, Job *job) {
  const Token *open = rest->at, *start = open + 1;
  int depth = 0;
  for (const Token *token = open; token != rest->end; token++) {
    char symbol = token->kind == TOKEN_SYMBOL ? *token->text : '\0';
    depth += (symbol == '(') - (symbol == ')');
    if (depth > 1 || (depth == 1 && symbol != ',')) continue;
    if (depth || token != open + 1) TRY(array_push(items, (Span){start, token}));
    start = rest->at = token + 1;
    if (!depth) return SQLITE_OK;
  }
  return token_fail(open, job, "this ( is never closed; add the )");
}

bool span_is_parenthesised(Span span) {
  int depth = 0;
  for (const Token *token = span.at; token != span.end; token++) {
    depth += token_is(token, "(") - token_is(token, ")");
    if (depth <= 0) return token != span.at && token + 1 == span.end;
  }
  return false;
}

Span span_without_parentheses(Span span) {
  return span_is_parenthesised(span) ? (Span){span.at + 1, span.end - 1} : span;
}

int macro_spend(MacroCall *call, uint64_t tokens) {
  call->expansion->tokens_made += tokens;
  if (call->expansion->tokens_made <= MAX_EXPANSION_TOKENS) return SQLITE_OK;
  return token_fail(call->name, call->job,
                    "macros expand to more than %d tokens, which is the limit; move a part into a view or table",
                    MAX_EXPANSION_TOKENS);
}

int macro_emit(MacroCall *call, Span span) {
  TRY(macro_spend(call, (uint64_t)(span.end - span.at)));
  for (; span.at != span.end; span.at++) TRY(array_push(&call->replacement, *span.at));
  return SQLITE_OK;
}

int expansion_make_token(Expansion *expansion, const Token *near, TokenKind kind, char *text, Token *token) {
  Source *source = text ? sqlite3_malloc(sizeof *source) : NULL;
  *token = (Token){kind, text ? (uint32_t)strlen(text) : 0, .source = source};
  token->text = source ? arena_copy(&expansion->texts, text, token->size) : NULL;
  sqlite3_free(text);
  if (token->text && array_push(&expansion->calls, source) == SQLITE_OK) {
    *source = (Source){token->text, .macro = "built-in", .caller = near->source, .call = near->text,
                       .is_library = near->source->is_library};
    return SQLITE_OK;
  }
  sqlite3_free(source);
  return SQLITE_NOMEM;
}

int macro_emit_new(MacroCall *call, TokenKind kind, char *text) {
  Token token;
  TRY(expansion_make_token(call->expansion, call->name, kind, text, &token));
  return macro_emit(call, (Span){&token, &token + 1});
}
