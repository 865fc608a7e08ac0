#include "vtab/binary/demangle_java.h"

#define CLASS_END ";[() "

static const char *primitive_name(char code) {
  static const char codes[] = "BCDFIJSZV";
  static const char *const names[] = {"byte", "char", "double", "float", "int", "long", "short", "boolean", "void"};
  const char *found = code ? strchr(codes, code) : NULL;
  return found ? names[found - codes] : NULL;
}

/* Gives what follows the type, or NULL if none starts here. */
static const char *after_type(const char *at) {
  at += strspn(at, "[");
  if (*at != 'L') return primitive_name(*at) ? at + 1 : NULL;
  size_t size = strcspn(at, CLASS_END);
  return size > 1 && at[size] == ';' ? at + size + 1 : NULL;
}

static bool is_descriptor(const char *symbol) {
  const char *method = *symbol == 'L' ? after_type(symbol) : NULL;
  if (!method) return false;
  const char *at = method + strcspn(method, ";[/()");
  if (at == method || *at++ != '(') return false;
  while (at && *at != ')') at = after_type(at);
  at = at ? after_type(at + 1) : NULL;
  return at && !*at;
}

static int append_type(const char *type, Buffer *out) {
  size_t dimensions = strspn(type, "[");
  type += dimensions;
  if (*type != 'L') {
    TRY(buffer_format(out, "%s", primitive_name(*type)));
  } else {
    while (*++type != ';') TRY(array_push(out, *type == '/' ? '.' : *type));
  }
  while (dimensions--) TRY(buffer_append(out, "[]", 2));
  return SQLITE_OK;
}

int demangle_java(const char *symbol, Buffer *out) {
  out->count = 0;
  if (!is_descriptor(symbol)) return SQLITE_OK;
  const char *method = after_type(symbol), *parameters = strchr(method, '(') + 1;
  TRY(append_type(symbol, out));
  /* As in perf, "<init>" follows its class directly. perf-map-agent writes a "::" of its own. */
  if (*method != '<' && *method != ':') TRY(array_push(out, '.'));
  TRY(buffer_append(out, method, (size_t)(parameters - method)));
  for (const char *type = parameters; *type != ')'; type = after_type(type)) {
    if (type != parameters) TRY(buffer_append(out, ", ", 2));
    TRY(append_type(type, out));
  }
  return array_push(out, ')');
}
