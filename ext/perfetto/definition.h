/* The syntax of CREATE PERFETTO statements. */
#pragma once

#include "ext/perfetto/tokenizer.h"
#include "vtab/base/arena.h"

typedef enum {
  DEFINE_TABLE,
  DEFINE_VIEW,
  DEFINE_FUNCTION,
  DEFINE_TABLE_FUNCTION,
  DEFINE_MACRO,
  DEFINE_INDEX
} DefinitionKind;

enum { ANY_TYPE = 0 };

/* A parameter or a column. */
typedef struct {
  const char *name;
  int type; /* SQLITE_INTEGER and the like, or ANY_TYPE */
  const Token *token;
} Field;

typedef ARRAY(Field) Fields;

/* Zero-initialise, and free whatever happens. It borrows the statement's tokens. */
typedef struct {
  DefinitionKind kind;
  bool replaces;
  const char *name;
  const char *table; /* of an index */
  Fields parameters, columns;
  Span signature; /* from the name up to AS */
  Span body;
  const char *delegate; /* the function after DELEGATES TO, which stands in place of a body */
  Arena names;
} Definition;

/* Whether the statement starts with CREATE [OR REPLACE] PERFETTO. */
bool statement_is_definition(Span statement);

int definition_parse(Span statement, Definition *definition, Job *job);
void definition_free(Definition *definition);

/* A definition that owns its text and tokens, as one read back from the registry does. */
typedef struct {
  char *text;
  Source source;
  Tokens tokens;
  Definition definition;
  bool is_library; /* set for macros only */
} OwnedDefinition;

/* Takes over `text` whatever happens. */
int owned_definition_parse(char *text, OwnedDefinition **out, Job *job);
void owned_definition_free(OwnedDefinition *owned);

const char *definition_kind_name(DefinitionKind kind);

/* The position of the field with this name, in any case; -1 if there is none. */
int fields_find(const Fields *fields, const char *name, size_t size);

/* A bare or quoted name, without its quotes, copied to `names`. NULL when out of memory. */
const char *token_name(const Token *token, Arena *names);
