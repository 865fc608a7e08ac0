#include "ext/perfetto/expand.h"

#include "ext/perfetto/dialect.h"
#include "ext/perfetto/library.h"
#include "ext/perfetto/registry.h"
#include "ext/perfetto/shadow.h"

typedef ARRAY(Span) Spans;

/* One `name!(arguments)`. */
typedef struct {
  Expansion *expansion;
  const Token *name;
  Spans arguments;
  Tokens replacement; /* not yet scanned for further calls */
} MacroCall;

static int expand(Expansion *expansion, Span span);

static Job *job_of(const MacroCall *call) { return call->expansion->script->job; }

/* Splits "(a, b)" at the front of *rest, and steps past it. */
static int split_list(Span *rest, Spans *items, Job *job) {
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

static bool is_parenthesised(Span span) {
  int depth = 0;
  for (const Token *token = span.at; token != span.end; token++) {
    depth += token_is(token, "(") - token_is(token, ")");
    if (depth <= 0) return token != span.at && token + 1 == span.end;
  }
  return false;
}

static Span without_parentheses(Span span) { return is_parenthesised(span) ? (Span){span.at + 1, span.end - 1} : span; }

static int spend(MacroCall *call, uint64_t tokens) {
  call->expansion->tokens_made += tokens;
  if (call->expansion->tokens_made <= MAX_EXPANSION_TOKENS) return SQLITE_OK;
  return token_fail(call->name, job_of(call),
                    "macros expand to more than %d tokens, which is the limit; move a part into a view or table",
                    MAX_EXPANSION_TOKENS);
}

static int emit(MacroCall *call, Span span) {
  TRY(spend(call, (uint64_t)(span.end - span.at)));
  for (; span.at != span.end; span.at++) TRY(array_push(&call->replacement, *span.at));
  return SQLITE_OK;
}

/* A token that is in no source. Takes over `text`, which is NULL when out of memory. */
static int make_token(Expansion *expansion, const Token *near, TokenKind kind, char *text, Token *token) {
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

static int emit_new(MacroCall *call, TokenKind kind, char *text) {
  Token token;
  TRY(make_token(call->expansion, call->name, kind, text, &token));
  return emit(call, (Span){&token, &token + 1});
}

/* _profile!(table): that table in the profile's schema. */
static int replace_profile(MacroCall *call) {
  const char *schema;
  TRY(token_locate(call->name, job_of(call), script_schema(call->expansion->script, &schema)));
  if (schema) TRY(emit_new(call, TOKEN_QUOTED_NAME, sqlite3_mprintf("\"%w\".", schema)));
  return emit(call, call->arguments.items[0]);
}

/* _paste!(a, b): the two as one word. */
static int replace_paste(MacroCall *call) {
  const Span *parts = call->arguments.items;
  if (parts[0].end - parts[0].at != 1 || parts[1].end - parts[1].at != 1) {
    return token_fail(call->name, job_of(call), "_paste! joins two single tokens");
  }
  TRY(spend(call, parts[0].at->size + parts[1].at->size));
  return emit_new(call, TOKEN_WORD, sqlite3_mprintf("%.*s%.*s", TOKEN_TEXT(parts[0].at), TOKEN_TEXT(parts[1].at)));
}

static bool is_variable(const Token *token, Span variable) {
  return variable.at != variable.end && token->kind == TOKEN_VARIABLE && token->size == variable.at->size &&
         !memcmp(token->text, variable.at->text, token->size);
}

static int repeat_template(MacroCall *call, const Spans *items) {
  enum { ITEM = 1, INDEX, TEMPLATE, SEPARATOR };
  const Span *arguments = call->arguments.items;
  for (uint32_t i = 0; i < items->count; i++) {
    if (i) TRY(emit(call, without_parentheses(arguments[SEPARATOR])));
    for (Span rest = without_parentheses(arguments[TEMPLATE]); rest.at != rest.end; rest.at++) {
      TRY(is_variable(rest.at, arguments[INDEX])
              ? emit_new(call, TOKEN_NUMBER, sqlite3_mprintf("%u", i))
              : emit(call, is_variable(rest.at, arguments[ITEM]) ? items->items[i] : (Span){rest.at, rest.at + 1}));
    }
  }
  return SQLITE_OK;
}

static int read_list(const MacroCall *call, Span list, Spans *items) {
  if (!is_parenthesised(list)) {
    return token_fail(list.at == list.end ? call->name : list.at, job_of(call),
                      "a list belongs here; write it in parentheses, as (a, b) or ()");
  }
  return split_list(&list, items, job_of(call));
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
  return emit_new(call, TOKEN_SYMBOL, sqlite3_mprintf("%c", symbol));
}

/* `second` is NULL where the macro takes one argument. */
static int emit_call(MacroCall *call, Span macro, Span first, const Span *second) {
  TRY(emit(call, macro));
  TRY(emit_symbol(call, '!'));
  TRY(emit_symbol(call, '('));
  TRY(emit(call, first));
  if (second) TRY(emit_symbol(call, ','));
  if (second) TRY(emit(call, *second));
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
      rc = joins_with_and ? emit_new(call, TOKEN_WORD, sqlite3_mprintf("AND")) : emit_symbol(call, ',');
    if (!rc) rc = emit_call(call, arguments[0], first.items[i], has_two_lists ? &second.items[i] : NULL);
  }
  array_free(&first);
  array_free(&second);
  return rc;
}

/* __intrinsic_stringify!(tokens): their text between quotes, with those inside it left as they are. */
static int replace_stringify(MacroCall *call) {
  char *text = span_text(call->arguments.items[0]);
  int rc = text ? spend(call, strlen(text)) : SQLITE_NOMEM;
  if (!rc) rc = emit_new(call, TOKEN_STRING, sqlite3_mprintf("'%s'", text));
  sqlite3_free(text);
  return rc;
}

/* _quote!(query, $table): the expanded query as a string, in which the variable has become the name "$table". */
static int replace_quote(MacroCall *call) {
  Expansion *expansion = call->expansion;
  uint32_t first = expansion->tokens.count;
  expansion->depth++;
  int rc = expand(expansion, call->arguments.items[0]);
  expansion->depth--;
  TRY(rc);
  Tokens *tokens = &expansion->tokens;
  if (first == tokens->count) return emit_new(call, TOKEN_STRING, sqlite3_mprintf("''"));
  for (uint32_t i = first; i < tokens->count; i++) {
    Token old = tokens->items[i];
    if (!is_variable(&old, call->arguments.items[1])) continue;
    char *name = sqlite3_mprintf("\"%.*s\"", TOKEN_TEXT(&old));
    TRY(make_token(expansion, &old, TOKEN_QUOTED_NAME, name, &tokens->items[i]));
  }
  char *text = span_plain_text((Span){tokens->items + first, tokens->items + tokens->count});
  tokens->count = first;
  rc = text ? spend(call, strlen(text) / 8) : SQLITE_NOMEM; /* each level of nesting doubles the quotes */
  if (!rc) rc = emit_new(call, TOKEN_STRING, sqlite3_mprintf("%Q", text));
  sqlite3_free(text);
  return rc;
}

typedef struct {
  const char *name;
  int (*replace)(MacroCall *call);
  uint32_t arity;
  bool takes_one_more;
} BuiltIn;

static const BuiltIn *built_in_named(const char *name, size_t size) {
  static const BuiltIn built_ins[] = {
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

bool macro_is_built_in(const char *name) { return built_in_named(name, strlen(name)); }

static int load_macro(const char *name, OwnedDefinition **macro, Job *job) {
  Entry entry = {definition_kind_name(DEFINE_MACRO), name};
  char *module;
  TRY(registry_get(entry, "module", &module, job));
  bool is_library = !module || *module;
  const char *public_name = text_starts_with(name, PRIVATE_PREFIX) ? name + strlen(PRIVATE_PREFIX) : name;
  int rc = module ? registry_load(entry, macro, job) : prelude_macro(public_name, macro, job);
  sqlite3_free(module);
  if (!rc && *macro) (*macro)->is_library = is_library;
  return rc;
}

static int find_macro(MacroCall *call, const OwnedDefinition **macro) {
  Expansion *expansion = call->expansion;
  Key key = key_of_bytes(call->name->text, call->name->size);
  uint32_t id = map_get(&expansion->macro_by_name, key);
  if (id == NO_ID) {
    const char *name = token_name(call->name, &expansion->texts);
    OwnedDefinition *loaded;
    if (!name) return SQLITE_NOMEM;
    TRY(array_reserve(&expansion->macros, expansion->macros.count + 1));
    TRY(load_macro(name, &loaded, job_of(call)));
    if (!loaded) {
      return token_fail(call->name, job_of(call),
                        "no such macro: %s!; define it, or INCLUDE the module that perfetto_stdlib lists for it", name);
    }
    expansion->macros.items[id = expansion->macros.count++] = loaded;
    TRY(map_put(&expansion->macro_by_name, key, id));
  }
  *macro = expansion->macros.items[id];
  return SQLITE_OK;
}

static int check_arguments(const MacroCall *call, uint32_t arity) {
  if (call->arguments.count == arity) return SQLITE_OK;
  return token_fail(call->name, job_of(call),
                    "%.*s! takes %u argument%s and got %u; put a query or a list in parentheses of its own",
                    TOKEN_TEXT(call->name), arity, arity == 1 ? "" : "s", call->arguments.count);
}

static int replace_defined(MacroCall *call) {
  const OwnedDefinition *macro;
  TRY(find_macro(call, &macro));
  const Definition *definition = &macro->definition;
  TRY(check_arguments(call, definition->parameters.count));
  for (const Source *outer = call->name->source; outer; outer = outer->caller) {
    if (outer->text == macro->text) {
      return token_fail(call->name, job_of(call),
                        "the macro %s! calls itself, so its recursion has no limit; use a recursive CTE or a function",
                        definition->name);
    }
  }
  TRY(array_reserve(&call->expansion->calls, call->expansion->calls.count + 1));
  Source *source = sqlite3_malloc(sizeof *source);
  if (!source) return SQLITE_NOMEM;
  *source = (Source){macro->text, .macro = definition->name, .caller = call->name->source, .call = call->name->text,
                     .is_library = macro->is_library};
  call->expansion->calls.items[call->expansion->calls.count++] = source;
  for (const Token *at = definition->body.at; at != definition->body.end; at++) {
    Token token = *at;
    token.source = source;
    int parameter = *at->text == '$' ? fields_find(&definition->parameters, at->text + 1, at->size - 1) : -1;
    TRY(emit(call, parameter < 0 ? (Span){&token, &token + 1} : call->arguments.items[parameter]));
  }
  return SQLITE_OK;
}

static int has_yielded(Expansion *expansion, NameSpace space, const Token *word, bool *yielded) {
  if (!expansion->shadows) TRY(shadows_read(&expansion->shadows, expansion->script->job));
  *yielded = shadows_have(expansion->shadows, space, word->text, word->size);
  return SQLITE_OK;
}

/* Makes a word of the library its private name, if the user has taken the public one. `rest` follows the word. */
static int use_private_name(Expansion *expansion, Token *word, Span rest) {
  if (word->kind != TOKEN_WORD || !word->source->is_library) return SQLITE_OK;
  const Token *before = expansion->tokens.count ? array_last(&expansion->tokens) : NULL;
  if (before && before->text[before->size - 1] == '.') return SQLITE_OK;
  bool is_macro = span_accept(&rest, "!"), is_call = span_accept(&rest, "("), yielded;
  if (is_macro && is_call && built_in_named(word->text, word->size)) return SQLITE_OK;
  TRY(has_yielded(expansion, is_macro && is_call ? MACRO_NAMES : RELATION_NAMES, word, &yielded));
  if (!yielded && is_call && !is_macro) TRY(has_yielded(expansion, FUNCTION_NAMES, word, &yielded));
  if (!yielded) return SQLITE_OK;
  Token old = *word;
  return make_token(expansion, &old, TOKEN_WORD, sqlite3_mprintf(PRIVATE_PREFIX "%.*s", TOKEN_TEXT(&old)), word);
}

static int replace_and_rescan(MacroCall *call, Span *rest) {
  Expansion *expansion = call->expansion;
  if (expansion->depth == MAX_MACRO_DEPTH) {
    return token_fail(call->name, job_of(call),
                      "macros nest more than %d deep, which is the limit; move a part into a view", MAX_MACRO_DEPTH);
  }
  TRY(split_list(rest, &call->arguments, job_of(call)));
  TRY(spend(call, 1));
  const BuiltIn *built_in = built_in_named(call->name->text, call->name->size);
  bool yielded = false;
  if (built_in && !call->name->source->is_library) TRY(has_yielded(expansion, MACRO_NAMES, call->name, &yielded));
  if (yielded) built_in = NULL;
  if (built_in)
    TRY(check_arguments(call, built_in->arity + (built_in->takes_one_more && call->arguments.count > built_in->arity)));
  TRY(built_in ? built_in->replace(call) : replace_defined(call));
  expansion->depth++;
  int rc = expand(expansion, span_of(&call->replacement));
  expansion->depth--;
  return rc;
}

/* Where a script names its schema, trace_start() becomes trace_start('schema'). *rest is at the "(". */
static int bind_function(MacroCall *call, int arity, Span *rest) {
  Span after = *rest;
  TRY(split_list(&after, &call->arguments, job_of(call)));
  bool is_users_own;
  TRY(has_yielded(call->expansion, FUNCTION_NAMES, call->name, &is_users_own));
  if (is_users_own || call->arguments.count != (uint32_t)arity) return SQLITE_OK;
  TRY(emit(call, (Span){rest->at, after.at - 1}));
  TRY(emit_new(call, TOKEN_STRING, sqlite3_mprintf("%s%Q", arity ? ", " : "", call->expansion->script->schema)));
  TRY(emit(call, (Span){after.at - 1, after.at}));
  *rest = after;
  if (++call->expansion->depth > MAX_MACRO_DEPTH)
    return token_fail(call->name, job_of(call), "calls nest more than %d deep, which is the limit", MAX_MACRO_DEPTH);
  int rc = expand(call->expansion, span_of(&call->replacement));
  call->expansion->depth--;
  return rc;
}

static int expand(Expansion *expansion, Span span) {
  const Script *script = expansion->script;
  if (expansion->depth) TRY(dialect_check_stack(script->connection->dialect, "macros", script->job));
  while (span.at != span.end) {
    Token word = *span.at++;
    TRY(use_private_name(expansion, &word, span));
    MacroCall call = {expansion, &word};
    ptrdiff_t left = call.name->kind == TOKEN_WORD ? span.end - span.at : 0;
    int rc, arity;
    if (left >= 2 && token_is(span.at, "!") && token_is(span.at + 1, "(")) {
      span.at++;
      rc = replace_and_rescan(&call, &span);
    } else if (!(rc = array_push(&expansion->tokens, *call.name)) && left && token_is(span.at, "(") &&
               library_reads_profile(call.name, &arity)) {
      expansion->script->used_profile = true;
      if (expansion->script->schema) rc = bind_function(&call, arity, &span);
    }
    array_free(&call.arguments);
    array_free(&call.replacement);
    TRY(rc);
  }
  return SQLITE_OK;
}

int expansion_run(Expansion *expansion, Span span) {
  TRY(expand(expansion, span));
  if (!expansion->tokens.count) return token_fail(span.at, expansion->script->job, "the statement expands to nothing");
  /* A table macro brings parentheses, which SQLite does not take around a whole query. */
  expansion->result = span_of(&expansion->tokens);
  for (int i = 0; i < MAX_MACRO_DEPTH && expansion->result.end - expansion->result.at > 2; i++) {
    expansion->result = without_parentheses(expansion->result);
  }
  expansion->sql = span_text(expansion->result);
  return expansion->sql ? SQLITE_OK : SQLITE_NOMEM;
}

/* SQLite gives no offset for a missing table, but its message ends with the name. */
static const Token *guess_culprit(Span span, const char *message) {
  const char *name = message + strlen(message);
  while (name > message && name[-1] != ' ' && name[-1] != '.') name--;
  for (const Token *token = span.at; text_starts_with(message, "no such") && token != span.end; token++) {
    if (token_is(token, name)) return token;
  }
  return span.at;
}

int expansion_prepare(Expansion *expansion, sqlite3_stmt **prepared) {
  Script *script = expansion->script;
  Job *job = script->job;
  int rc = job_prepare(job, prepared, "%s", expansion->sql);
  if (!rc || !job->message) return rc;
  int offset = sqlite3_error_offset(job->db);
  const Token *culprit =
      offset >= 0 ? span_token_at(expansion->result, (size_t)offset) : guess_culprit(expansion->result, job->message);
  const char *advice = text_starts_with(job->message, "no such table") ? script_blame_missing_profile(script) : NULL;
  if (advice) rc = job_fail(job, "%s; %s", job->message, advice);
  return token_locate(culprit, job, rc);
}

void expansion_free(Expansion *expansion) {
  for (uint32_t i = 0; i < expansion->macros.count; i++) owned_definition_free(expansion->macros.items[i]);
  for (uint32_t i = 0; i < expansion->calls.count; i++) sqlite3_free(expansion->calls.items[i]);
  array_free(&expansion->macros);
  array_free(&expansion->calls);
  array_free(&expansion->tokens);
  map_free(&expansion->macro_by_name);
  arena_free(&expansion->texts);
  sqlite3_free(expansion->shadows);
  sqlite3_free(expansion->sql);
}
