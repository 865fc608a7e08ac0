#include "ext/perfetto/definition.h"

#include "ext/core/sql_text.h"

enum { MAX_FIELDS = 2000 };

typedef struct {
  const char *name;
  int type;
} TypeName;

static const TypeName value_types[] = {{"LONG", SQLITE_INTEGER},
                                       {"BOOL", SQLITE_INTEGER},
                                       {"BOOLEAN", SQLITE_INTEGER},
                                       {"TIMESTAMP", SQLITE_INTEGER},
                                       {"DURATION", SQLITE_INTEGER},
                                       {"ID", SQLITE_INTEGER},
                                       {"JOINID", SQLITE_INTEGER},
                                       {"ARGSETID", SQLITE_INTEGER},
                                       {"INT", SQLITE_INTEGER},
                                       {"UINT", SQLITE_INTEGER},
                                       {"DOUBLE", SQLITE_FLOAT},
                                       {"FLOAT", SQLITE_FLOAT},
                                       {"STRING", SQLITE_TEXT},
                                       {"BYTES", SQLITE_BLOB},
                                       {"PROTO", SQLITE_BLOB},
                                       {"ANY", ANY_TYPE},
                                       {0}};

/* These are the kinds of a macro's parameters. Only their spelling is checked. */
static const TypeName macro_kinds[] = {
    {"Expr"},     {"TableOrSubquery"}, {"ColumnName"},     {"ColumnNameList"},      {"_ColumnNameList"},
    {"ExprList"}, {"UnparenExprList"}, {"_TableNameList"}, {"_ProjectionFragment"}, {0}};

typedef struct {
  Span rest;
  Definition *definition;
  Job *job;
} Parser;

static int fail_expecting(const Parser *parser, const char *wanted) {
  const Token *found = parser->rest.at;
  if (found == parser->rest.end)
    return token_fail(found - 1, parser->job, "the statement ends too early; %s must follow", wanted);
  return token_fail(found, parser->job, "found \"%.*s\" where %s belongs", TOKEN_TEXT(found), wanted);
}

static int expect(Parser *parser, const char *text) {
  return span_accept(&parser->rest, text) ? SQLITE_OK : fail_expecting(parser, text);
}

const char *token_name(const Token *token, Arena *names) {
  return token->kind == TOKEN_QUOTED_NAME ? sql_unquote(token->text, token->size, names)
                                          : arena_copy(names, token->text, token->size);
}

static int parse_name(Parser *parser, const char **name) {
  const Token *token = parser->rest.at;
  if (token == parser->rest.end || !token_is_name(token)) {
    return fail_expecting(parser, "a name");
  }
  *name = token_name(parser->rest.at++, &parser->definition->names);
  return *name ? SQLITE_OK : SQLITE_NOMEM;
}

static int parse_type(Parser *parser, const TypeName *known, int *type) {
  const char *wanted = known == macro_kinds ? "a known kind such as Expr, TableOrSubquery or ColumnName"
                                            : "a known type such as LONG, DOUBLE, STRING or BYTES";
  while (known->name && !span_accept(&parser->rest, known->name)) known++;
  if (!known->name) return fail_expecting(parser, wanted);
  *type = known->type;
  if (!text_ends_with(known->name, "ID") || !span_accept(&parser->rest, "(")) return SQLITE_OK;
  while (parser->rest.at != parser->rest.end && !token_is(parser->rest.at, ")"))
    parser->rest.at++; /* JOINID(table.column) */
  return expect(parser, ")");
}

int fields_find(const Fields *fields, const char *name, size_t size) {
  for (uint32_t i = 0; i < fields->count; i++) {
    const char *candidate = fields->items[i].name;
    if (strlen(candidate) == size && !sqlite3_strnicmp(candidate, name, (int)size)) return (int)i;
  }
  return -1;
}

/* Parses "(name type, ...)", or only names if `types` is NULL. */
static int parse_fields(Parser *parser, const TypeName *types, Fields *fields) {
  TRY(expect(parser, "("));
  if (span_accept(&parser->rest, ")")) return SQLITE_OK;
  do {
    Field field = {.token = parser->rest.at};
    TRY(parse_name(parser, &field.name));
    if (fields->count == MAX_FIELDS)
      return token_fail(field.token, parser->job, "a list may have %d names at most", MAX_FIELDS);
    if (fields_find(fields, field.name, strlen(field.name)) >= 0) {
      return token_fail(field.token, parser->job, "the name %s is repeated; give each its own", field.name);
    }
    if (types) TRY(parse_type(parser, types, &field.type));
    TRY(array_push(fields, field));
  } while (span_accept(&parser->rest, ","));
  return expect(parser, ")");
}

static int parse_parameters_and_result(Parser *parser, const TypeName *types) {
  Definition *definition = parser->definition;
  TRY(parse_fields(parser, types, &definition->parameters));
  TRY(expect(parser, "RETURNS"));
  if (definition->kind == DEFINE_FUNCTION && span_accept(&parser->rest, "TABLE")) {
    definition->kind = DEFINE_TABLE_FUNCTION;
    return parse_fields(parser, types, &definition->columns);
  }
  int unchecked;
  return parse_type(parser, types, &unchecked);
}

static int parse_index(Parser *parser) {
  TRY(expect(parser, "ON"));
  TRY(parse_name(parser, &parser->definition->table));
  TRY(parse_fields(parser, NULL, &parser->definition->columns));
  return parser->rest.at == parser->rest.end ? SQLITE_OK : fail_expecting(parser, ";");
}

static int parse_delegate(Parser *parser) {
  TRY(expect(parser, "TO"));
  TRY(parse_name(parser, &parser->definition->delegate));
  return parser->rest.at == parser->rest.end ? SQLITE_OK : fail_expecting(parser, ";");
}

const char *definition_kind_name(DefinitionKind kind) {
  static const char *const names[] = {"table", "view", "function", "table function", "macro", "index"};
  return names[kind];
}

static bool accept_prefix(Span *rest, bool *replaces) {
  if (!span_accept(rest, "CREATE")) return false;
  *replaces = span_accept(rest, "OR");
  return (!*replaces || span_accept(rest, "REPLACE")) && span_accept(rest, "PERFETTO");
}

bool statement_is_definition(Span statement) { return accept_prefix(&statement, &(bool){false}); }

int definition_parse(Span statement, Definition *definition, Job *job) {
  Parser parser = {statement, definition, job};
  if (!accept_prefix(&parser.rest, &definition->replaces))
    return job_fail(job, "a stored definition is damaged; create it again");
  while (!span_accept(&parser.rest, definition_kind_name(definition->kind))) {
    if (definition->kind++ == DEFINE_INDEX) return fail_expecting(&parser, "TABLE, VIEW, FUNCTION, MACRO or INDEX");
  }
  definition->signature.at = parser.rest.at;
  TRY(parse_name(&parser, &definition->name));
  if (definition->kind == DEFINE_INDEX) return parse_index(&parser);
  if (definition->kind == DEFINE_FUNCTION || definition->kind == DEFINE_MACRO) {
    TRY(parse_parameters_and_result(&parser, definition->kind == DEFINE_MACRO ? macro_kinds : value_types));
  } else if (parser.rest.at != parser.rest.end && token_is(parser.rest.at, "(")) {
    TRY(parse_fields(&parser, value_types, &definition->columns));
  }
  definition->signature.end = parser.rest.at;
  if (definition->kind == DEFINE_FUNCTION && span_accept(&parser.rest, "DELEGATES")) return parse_delegate(&parser);
  TRY(expect(&parser, "AS"));
  definition->body = parser.rest;
  return parser.rest.at == parser.rest.end ? fail_expecting(&parser, "a body") : SQLITE_OK;
}

void definition_free(Definition *definition) {
  array_free(&definition->parameters);
  array_free(&definition->columns);
  arena_free(&definition->names);
}

int owned_definition_parse(char *text, OwnedDefinition **out, Job *job) {
  OwnedDefinition *owned = sqlite3_malloc(sizeof *owned);
  if (!owned) {
    sqlite3_free(text);
    return SQLITE_NOMEM;
  }
  *owned = (OwnedDefinition){text, {text}};
  const char *position = text;
  int rc = statement_read(&owned->source, &position, &owned->tokens, job);
  if (!rc) rc = definition_parse(span_of(&owned->tokens), &owned->definition, job);
  if (rc) owned_definition_free(owned);
  *out = rc ? NULL : owned;
  return rc;
}

void owned_definition_free(OwnedDefinition *owned) {
  if (!owned) return;
  definition_free(&owned->definition);
  array_free(&owned->tokens);
  sqlite3_free(owned->text);
  sqlite3_free(owned);
}
