#include "ext/perfetto/built_in_macros.h"

/* _profile!(table): that table in the profile's schema. */
static int replace_profile(MacroCall *call) {
  const char *schema;
  TRY(token_locate(call->name, call->job, script_schema(call->expansion->script, &schema)));
  if (schema) TRY(macro_emit_new(call, TOKEN_QUOTED_NAME, sqlite3_mprintf("\"%w\".", schema)));
  return macro_emit(call, call->arguments.items[0]);
}

/* _paste!(a, b): the two as one word. */
static int replace_paste(MacroCall *call) {
  const Span *parts = call->arguments.items;
  if (parts[0].end - parts[0].at != 1 || parts[1].end - parts[1].at != 1) {
    return token_fail(call->name, call->job, "_paste! joins two single tokens");
  }
  TRY(macro_spend(call, parts[0].at->size + parts[1].at->size));
  return macro_emit_new(call, TOKEN_WORD,
                        sqlite3_mprintf("%.*s%.*s", TOKEN_TEXT(parts[0].at), TOKEN_TEXT(parts[1].at)));
}

static bool is_variable(const Token *token, Span variable) {
  return variable.at != variable.end && token->kind == TOKEN_VARIABLE && token->size == variable.at->size &&
         !memcmp(token->text, variable.at->text, token->size);
}

static int repeat_template(MacroCall *call, const Spans *items) {
  enum { ITEM = 1, INDEX, TEMPLATE, SEPARATOR };
  const Span *arguments = call->arguments.items;
  for (uint32_t i = 0; i < items->count; i++) {
    if (i) TRY(macro_emit(call, span_without_parentheses(arguments[SEPARATOR])));
    for (Span rest = span_without_parentheses(arguments[TEMPLATE]); rest.at != rest.end; rest.at++) {
      TRY(is_variable(rest.at, arguments[INDEX])
              ? macro_emit_new(call, TOKEN_NUMBER, sqlite3_mprintf("%u", i))
              : macro_emit(call,
                           is_variable(rest.at, arguments[ITEM]) ? items->items[i] : (Span){rest.at, rest.at + 1}));
    }
  }
  return SQLITE_OK;
}

static int read_list(const MacroCall *call, Span list, Spans *items) {
  if (!span_is_parenthesised(list)) {
    return token_fail(list.at == list.end ? call->name : list.at, call->job,
                      "a list belongs here; write it in parentheses, as (a, b) or ()");
  }
  return span_split_list(&list, items, call->job);
}

/* _for_each!((a, b), $item, $index, (template), (separator)) */
static int replace_for_each(MacroCall *call) {
  Spans items = {0};
  int rc = read_list(call, call->arguments.items[0], &items);
  if (!rc) rc = repeat_template(call, &items);
  array_free(&items);
  return rc;
}

static int emit_symbol(MacroCall *call, char symbol) {
  return macro_emit_new(call, TOKEN_SYMBOL, sqlite3_mprintf("%c", symbol));
}

/* `second` is NULL where the macro takes one argument. */
static int emit_call(MacroCall *call, Span macro, Span first, const Span *second) {
  TRY(macro_emit(call, macro));
  TRY(emit_symbol(call, '!'));
  TRY(emit_symbol(call, '('));
  TRY(macro_emit(call, first));
  if (second) TRY(emit_symbol(call, ','));
  if (second) TRY(macro_emit(call, *second));
  return emit_symbol(call, ')');
}

/* __intrinsic_token_apply!(m, (a, b)[, (c, d)]). The suffixes of its name say how the calls are joined. */
static int replace_apply(MacroCall *call) {
  const Span *arguments = call->arguments.items;
  bool has_two_lists = call->arguments.count == 3;
  bool joins_with_and = memmem(call->name->text, call->name->size, "_and", strlen("_and"));
  bool has_prefix = memmem(call->name->text, call->name->size, "_prefix", strlen("_prefix"));
  Spans first = {0}, second = {0};
  int rc = read_list(call, arguments[1], &first);
  if (!rc && has_two_lists) rc = read_list(call, arguments[2], &second);
  for (uint32_t i = 0; !rc && i < first.count && (!has_two_lists || i < second.count); i++) {
    if (i || has_prefix)
      rc = joins_with_and ? macro_emit_new(call, TOKEN_WORD, sqlite3_mprintf("AND")) : emit_symbol(call, ',');
    if (!rc) rc = emit_call(call, arguments[0], first.items[i], has_two_lists ? &second.items[i] : NULL);
  }
  array_free(&first);
  array_free(&second);
  return rc;
}

/* __intrinsic_stringify!(tokens): their text between quotes, with those inside it left as they are. */
static int replace_stringify(MacroCall *call) {
  char *text = span_text(call->arguments.items[0]);
  int rc = text ? macro_spend(call, strlen(text)) : SQLITE_NOMEM;
  if (!rc) rc = macro_emit_new(call, TOKEN_STRING, sqlite3_mprintf("'%s'", text));
  sqlite3_free(text);
  return rc;
}

/* _quote!(query, $table): the expanded query as a string, in which the variable has become the name "$table". */
static int replace_quote(MacroCall *call) {
  Expansion *expansion = call->expansion;
  uint32_t first = expansion->tokens.count;
  TRY(expansion_rescan(expansion, call->arguments.items[0]));
  Tokens *tokens = &expansion->tokens;
  if (first == tokens->count) return macro_emit_new(call, TOKEN_STRING, sqlite3_mprintf("''"));
  for (uint32_t i = first; i < tokens->count; i++) {
    Token old = tokens->items[i];
    if (!is_variable(&old, call->arguments.items[1])) continue;
    char *name = sqlite3_mprintf("\"%.*s\"", TOKEN_TEXT(&old));
    TRY(expansion_make_token(expansion, &old, TOKEN_QUOTED_NAME, name, &tokens->items[i]));
  }
  char *text = span_plain_text((Span){tokens->items + first, tokens->items + tokens->count});
  tokens->count = first;
  int rc = text ? macro_spend(call, strlen(text) / 8) : SQLITE_NOMEM; /* each level of nesting doubles the quotes */
  if (!rc) rc = macro_emit_new(call, TOKEN_STRING, sqlite3_mprintf("%Q", text));
  sqlite3_free(text);
  return rc;
}

const BuiltInMacro *built_in_macro(const char *name, size_t size) {
  static const BuiltInMacro built_ins[] = {
      {"_profile", replace_profile, 1},
      {"_paste", replace_paste, 2},
      {"_for_each", replace_for_each, 5},
      {"_quote", replace_quote, 2},
      {"__intrinsic_stringify", replace_stringify, 1},
      {"__intrinsic_token_apply", replace_apply, 2, true},
      {"__intrinsic_token_apply_prefix", replace_apply, 2, true},
      {"__intrinsic_token_apply_and", replace_apply, 2, true},
      {"__intrinsic_token_apply_and_prefix", replace_apply, 2, true},
  };
  for (size_t i = 0; i < COUNT_OF(built_ins); i++) {
    if (strlen(built_ins[i].name) == size && !memcmp(built_ins[i].name, name, size)) return &built_ins[i];
  }
  return NULL;
}
