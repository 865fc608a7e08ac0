#include "ext/perfetto/expand.h"

#include "ext/perfetto/built_in_macros.h"
#include "ext/perfetto/dialect.h"
#include "ext/perfetto/library.h"
#include "ext/perfetto/registry.h"
#include "ext/perfetto/shadow.h"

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
    TRY(load_macro(name, &loaded, call->job));
    if (!loaded) {
      return token_fail(call->name, call->job,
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
  return token_fail(call->name, call->job,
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
      return token_fail(call->name, call->job,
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
    TRY(macro_emit(call, parameter < 0 ? (Span){&token, &token + 1} : call->arguments.items[parameter]));
  }
  return SQLITE_OK;
}

static int has_yielded(Expansion *expansion, NameSpace space, const Token *word, bool *yielded) {
  if (!expansion->shadows) TRY(shadows_read(&expansion->shadows, expansion->script->job));
  *yielded = shadows_have(expansion->shadows, space, word->text, word->size);
  return SQLITE_OK;
}

/* Replaces a word in the library's text by its private name (see shadow.h), if the user has taken the public name.
 * `rest` is what follows the word. */
static int use_private_name(Expansion *expansion, Token *word, Span rest) {
  if (word->kind != TOKEN_WORD || !word->source->is_library) return SQLITE_OK;
  const Token *before = expansion->tokens.count ? array_last(&expansion->tokens) : NULL;
  if (before && before->text[before->size - 1] == '.') return SQLITE_OK;
  bool is_macro = span_accept(&rest, "!"), is_call = span_accept(&rest, "("), yielded;
  if (is_macro && is_call && built_in_macro(word->text, word->size)) return SQLITE_OK;
  TRY(has_yielded(expansion, is_macro && is_call ? MACRO_NAMES : RELATION_NAMES, word, &yielded));
  if (!yielded && is_call && !is_macro) TRY(has_yielded(expansion, FUNCTION_NAMES, word, &yielded));
  if (!yielded) return SQLITE_OK;
  Token old = *word;
  return expansion_make_token(expansion, &old, TOKEN_WORD, sqlite3_mprintf(PRIVATE_PREFIX "%.*s", TOKEN_TEXT(&old)),
                              word);
}

static int replace_and_rescan(MacroCall *call, Span *rest) {
  Expansion *expansion = call->expansion;
  if (expansion->depth == MAX_MACRO_DEPTH) {
    return token_fail(call->name, call->job,
                      "macros nest more than %d deep, which is the limit; move a part into a view", MAX_MACRO_DEPTH);
  }
  TRY(span_split_list(rest, &call->arguments, call->job));
  TRY(macro_spend(call, 1));
  const BuiltInMacro *built_in = built_in_macro(call->name->text, call->name->size);
  bool yielded = false;
  if (built_in && !call->name->source->is_library) TRY(has_yielded(expansion, MACRO_NAMES, call->name, &yielded));
  if (yielded) built_in = NULL;
  if (built_in)
    TRY(check_arguments(call, built_in->arity + (built_in->takes_one_more && call->arguments.count > built_in->arity)));
  TRY(built_in ? built_in->replace(call) : replace_defined(call));
  return expansion_rescan(expansion, span_of(&call->replacement));
}

/* Where a script names its schema, trace_start() becomes trace_start('schema'). *rest is at the "(". */
static int bind_function(MacroCall *call, int arity, Span *rest) {
  Span after = *rest;
  TRY(span_split_list(&after, &call->arguments, call->job));
  bool is_users_own;
  TRY(has_yielded(call->expansion, FUNCTION_NAMES, call->name, &is_users_own));
  if (is_users_own || call->arguments.count != (uint32_t)arity) return SQLITE_OK;
  TRY(macro_emit(call, (Span){rest->at, after.at - 1}));
  TRY(macro_emit_new(call, TOKEN_STRING, sqlite3_mprintf("%s%Q", arity ? ", " : "", call->expansion->script->schema)));
  TRY(macro_emit(call, (Span){after.at - 1, after.at}));
  *rest = after;
  if (call->expansion->depth >= MAX_MACRO_DEPTH)
    return token_fail(call->name, call->job, "calls nest more than %d deep, which is the limit", MAX_MACRO_DEPTH);
  return expansion_rescan(call->expansion, span_of(&call->replacement));
}

static int expand(Expansion *expansion, Span span) {
  const Script *script = expansion->script;
  if (expansion->depth) TRY(dialect_check_stack(script->connection->dialect, "macros", script->job));
  while (span.at != span.end) {
    Token word = *span.at++;
    TRY(use_private_name(expansion, &word, span));
    MacroCall call = {expansion, script->job, &word};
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

int expansion_rescan(Expansion *expansion, Span span) {
  expansion->depth++;
  int rc = expand(expansion, span);
  expansion->depth--;
  return rc;
}

int expansion_run(Expansion *expansion, Span span) {
  TRY(expand(expansion, span));
  if (!expansion->tokens.count) return token_fail(span.at, expansion->script->job, "the statement expands to nothing");
  /* A table macro brings parentheses, which SQLite does not take around a whole query. */
  expansion->result = span_of(&expansion->tokens);
  for (int i = 0; i < MAX_MACRO_DEPTH && expansion->result.end - expansion->result.at > 2; i++) {
    expansion->result = span_without_parentheses(expansion->result);
  }
  expansion->sql = span_text(expansion->result);
  return expansion->sql ? SQLITE_OK : SQLITE_NOMEM;
}

/* Guesses the token that an error is about. SQLite gives no offset for a missing table, but its message ends with the
 * name. */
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
