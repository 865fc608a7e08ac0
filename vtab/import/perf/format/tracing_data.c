#include "vtab/import/perf/format/tracing_data.h"

#include <ctype.h>
#include <stdlib.h>

#define TRACING_MAGIC "\x17\x08\x44tracing"

static uint32_t number_after(const char *line, const char *label) {
  const char *at = strstr(line, label);
  unsigned long number = at ? strtoul(at + strlen(label), NULL, 10) : 0;
  return (uint32_t)MIN(number, UINT32_MAX);
}

static bool is_number_size(uint32_t size) { return size == 1 || size == 2 || size == 4 || size == 8; }

/* For arrays whose length is not a plain number, only the type's name tells. */
static uint32_t item_size_of(const char *type) {
  if (strstr(type, "64") || strstr(type, "long")) return 8;
  if (strstr(type, "16") || strstr(type, "short")) return 2;
  return strstr(type, "32") || (strstr(type, "int") && !strstr(type, "int8")) ? 4 : 1;
}

/* "char comm[16];	offset:8;	size:16;	signed:1;" or "__data_loc char[] name;	offset:..." */
static int parse_field(TraceFormat *format, char *declaration, Strings *strings) {
  char *end = strchr(declaration, ';');
  if (!end) return SQLITE_OK;
  TraceField field = {.offset = number_after(end, "offset:"),
                      .size = number_after(end, "size:"),
                      .is_signed = number_after(end, "signed:")};
  *end = '\0';
  char *bracket = end > declaration && end[-1] == ']' ? strchr(declaration, '[') : NULL,
       *name = bracket ? bracket : end;
  while (name > declaration && (isalnum((unsigned char)name[-1]) || name[-1] == '_')) name--;
  TRY(strings_intern(strings, name, (size_t)((bracket ? bracket : end) - name), &field.name));
  uint32_t length = bracket ? number_after(bracket, "[") : 0;
  *name = '\0';

  field.place = strstr(declaration, "__data_loc")  ? FIELD_DATA_LOC
                : strstr(declaration, "__rel_loc") ? FIELD_REL_LOC
                                                   : FIELD_IN_PLACE;
  if (bracket || field.place != FIELD_IN_PLACE || !is_number_size(field.size)) {
    bool is_counted = length && field.size % length == 0 && is_number_size(field.size / length);
    field.item_size = is_counted ? field.size / length : item_size_of(declaration);
    field.is_text = field.item_size == 1 && strstr(declaration, "char") && !strstr(declaration, "unsigned");
  }
  return array_push(&format->fields, field);
}

static int parse_lines(TraceFormats *formats, const char *system, char *text, Strings *strings) {
  TRY(array_push(&formats->formats, (TraceFormat){"", ""}));
  TraceFormat *format = array_last(&formats->formats);
  while (text) {
    char *line = strsep(&text, "\n");
    line += strspn(line, " \t");
    if (text_starts_with(line, "name: "))
      TRY(strings_format(strings, &format->name, "%s:%s", system, line + strlen("name: ")));
    if (text_starts_with(line, "ID: "))
      TRY(map_put(&formats->by_id, (Key){number_after(line, "ID: "), 0}, formats->formats.count - 1));
    if (text_starts_with(line, "field:")) TRY(parse_field(format, line + strlen("field:"), strings));
    if (text_starts_with(line, "print fmt:")) return strings_format(strings, &format->print_format, "%s", line);
  }
  return SQLITE_OK;
}

static Bytes sized_text(Bytes *in) { return bytes_take(in, bytes_u64(in), 1); }

static int parse_system(TraceFormats *formats, const char *system, Bytes *in, Strings *strings) {
  for (uint32_t left = bytes_u32(in); left && !in->failed; left--) {
    Bytes stored = sized_text(in);
    char *text = sqlite3_mprintf("%.*s", (int)stored.left, stored.at);
    int rc = text ? parse_lines(formats, system, text, strings) : SQLITE_NOMEM;
    sqlite3_free(text);
    TRY(rc);
  }
  return SQLITE_OK;
}

int trace_formats_parse(TraceFormats *formats, Bytes *data, Strings *strings) {
  if (!text_starts_with(bytes_string(data), TRACING_MAGIC)) data->failed = true; /* the version follows it */
  data->swap = bytes_u8(data) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
  bytes_skip(data, 5); /* the sizes of a long and a page */
  for (int header = 0; header < 2; header++) {
    bytes_string(data);
    sized_text(data);
  }
  TRY(parse_system(formats, "ftrace", data, strings));
  for (uint32_t left = bytes_u32(data); left && !data->failed; left--)
    TRY(parse_system(formats, bytes_string(data), data, strings));
  return SQLITE_OK;
}

void trace_formats_free(TraceFormats *formats) {
  for (uint32_t i = 0; i < formats->formats.count; i++) array_free(&formats->formats.items[i].fields);
  array_free(&formats->formats);
  map_free(&formats->by_id);
}

const TraceFormat *trace_format_find(const TraceFormats *formats, uint64_t id) {
  uint32_t index = map_get(&formats->by_id, (Key){id, 0});
  return index == NO_ID ? NULL : &formats->formats.items[index];
}
