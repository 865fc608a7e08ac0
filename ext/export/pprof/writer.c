#include "ext/export/pprof/writer.h"

#define ZLIB_CONST
#include <math.h>
#include <zlib.h>

/* These are the numbers of the fields in profile.proto. */
enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION, PROFILE_STRING };
enum { PROFILE_DURATION = 10, PROFILE_DEFAULT_TYPE = 14 };
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER, LABEL_UNIT };
enum { MAPPING_ID = 1, MAPPING_START, MAPPING_END, MAPPING_OFFSET, MAPPING_FILE, MAPPING_BUILD_ID };
enum { MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES, MAPPING_HAS_LINES, MAPPING_HAS_INLINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYMBOL, FUNCTION_FILE };

static int put_varint(Buffer *out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) TRY(array_push(out, (uint8_t)(value | 0x80)));
  return array_push(out, (uint8_t)value);
}

/* A field that is left out reads as 0. */
static int put_number(Buffer *out, unsigned field, uint64_t value) {
  if (!value) return SQLITE_OK;
  TRY(put_varint(out, field << 3));
  return put_varint(out, value);
}

static int put_bytes(Buffer *out, unsigned field, const void *bytes, size_t size) {
  TRY(put_varint(out, field << 3 | 2));
  TRY(put_varint(out, size));
  return buffer_append(out, bytes, size);
}

/* Appends a nested message, and empties its buffer for the next one. */
static int put_message(Buffer *out, unsigned field, Buffer *message) {
  uint32_t size = message->count;
  message->count = 0;
  return put_bytes(out, field, message->items, size);
}

/* A text is given by its place in the profile's table of strings, which starts with "". */
static int put_text(PprofWriter *writer, Buffer *out, unsigned field, const char *text) {
  if (!writer->strings) {
    TRY(put_bytes(&writer->profile, PROFILE_STRING, "", 0));
    writer->strings++;
  }
  if (!text || !*text) return SQLITE_OK;
  uint32_t id = map_get(&writer->string_ids, key_of_pointer(text));
  if (id == NO_ID) {
    TRY(put_bytes(&writer->profile, PROFILE_STRING, text, strlen(text)));
    TRY(map_put(&writer->string_ids, key_of_pointer(text), id = writer->strings++));
  }
  return put_number(out, field, id);
}

int pprof_add_sample_type(PprofWriter *writer, const char *name, const char *unit) {
  TRY(put_text(writer, &writer->message, VALUE_TYPE, name));
  TRY(put_text(writer, &writer->message, VALUE_UNIT, strcmp(unit, "ns") != 0 ? unit : "nanoseconds"));
  return put_message(&writer->profile, PROFILE_SAMPLE_TYPE, &writer->message);
}

int pprof_set_default_type(PprofWriter *writer, const char *name) {
  return put_text(writer, &writer->profile, PROFILE_DEFAULT_TYPE, name);
}

int pprof_set_duration(PprofWriter *writer, uint64_t ns) { return put_number(&writer->profile, PROFILE_DURATION, ns); }

int pprof_add_mapping(PprofWriter *writer, uint32_t id, const PprofMapping *mapping) {
  Buffer *message = &writer->message;
  TRY(put_number(message, MAPPING_ID, id));
  TRY(put_number(message, MAPPING_START, mapping->start));
  TRY(put_number(message, MAPPING_END, mapping->end));
  TRY(put_number(message, MAPPING_OFFSET, mapping->offset));
  TRY(put_text(writer, message, MAPPING_FILE, mapping->file));
  TRY(put_text(writer, message, MAPPING_BUILD_ID, mapping->build_id));
  /* Otherwise pprof looks for a binary to take names from. */
  TRY(put_number(message, MAPPING_HAS_FUNCTIONS, true));
  TRY(put_number(message, MAPPING_HAS_FILES, mapping->has_lines));
  TRY(put_number(message, MAPPING_HAS_LINES, mapping->has_lines));
  TRY(put_number(message, MAPPING_HAS_INLINES, mapping->has_inlines));
  return put_message(&writer->profile, PROFILE_MAPPING, message);
}

static int find_function(PprofWriter *writer, const PprofLine *line, uint32_t *id) {
  const char *const texts[] = {line->name, line->symbol, line->file};
  Key key = key_of_bytes(texts, sizeof texts);
  if ((*id = map_get(&writer->function_ids, key)) != NO_ID) return SQLITE_OK;
  TRY(put_number(&writer->inner, FUNCTION_ID, *id = ++writer->functions));
  TRY(put_text(writer, &writer->inner, FUNCTION_NAME, line->name));
  /* The symbol is left out if it equals the name. pprof would otherwise demangle the name, which strips it of its
   * brackets. */
  if (line->symbol && strcmp(line->symbol, line->name) != 0)
    TRY(put_text(writer, &writer->inner, FUNCTION_SYMBOL, line->symbol));
  TRY(put_text(writer, &writer->inner, FUNCTION_FILE, line->file));
  TRY(put_message(&writer->profile, PROFILE_FUNCTION, &writer->inner));
  return map_put(&writer->function_ids, key, *id);
}

int pprof_add_location(PprofWriter *writer, uint32_t id, uint32_t mapping, uint64_t address, const PprofLine *lines,
                       uint32_t line_count) {
  TRY(put_number(&writer->message, LOCATION_ID, id));
  TRY(put_number(&writer->message, LOCATION_MAPPING, mapping));
  TRY(put_number(&writer->message, LOCATION_ADDRESS, address));
  for (uint32_t i = 0, function; i < line_count; i++) {
    TRY(find_function(writer, &lines[i], &function));
    TRY(put_number(&writer->inner, LINE_FUNCTION, function));
    TRY(put_number(&writer->inner, LINE_NUMBER, lines[i].line));
    TRY(put_message(&writer->message, LOCATION_LINE, &writer->inner));
  }
  return put_message(&writer->profile, PROFILE_LOCATION, &writer->message);
}

static int put_label(PprofWriter *writer, const PprofLabel *label) {
  TRY(put_text(writer, &writer->inner, LABEL_KEY, label->key));
  TRY(put_text(writer, &writer->inner, LABEL_TEXT, label->text));
  TRY(put_number(&writer->inner, LABEL_NUMBER, (uint64_t)label->number));
  /* pprof drops a label of 0 that has no unit. The unit "unit" keeps the label, and pprof does not print it. */
  if (!label->text) TRY(put_text(writer, &writer->inner, LABEL_UNIT, "unit"));
  return put_message(&writer->message, SAMPLE_LABEL, &writer->inner);
}

int pprof_add_sample(PprofWriter *writer, const PprofSample *sample) {
  for (uint32_t i = 0; i < sample->locations->count; i++) TRY(put_varint(&writer->inner, sample->locations->items[i]));
  TRY(put_message(&writer->message, SAMPLE_LOCATIONS, &writer->inner));
  for (uint32_t type = 0; type < sample->type_count; type++)
    TRY(put_varint(&writer->inner, type == sample->type ? sample->value : 0));
  TRY(put_message(&writer->message, SAMPLE_VALUES, &writer->inner));
  for (uint32_t i = 0; i < sample->label_count; i++) TRY(put_label(writer, &sample->labels[i]));
  return put_message(&writer->profile, PROFILE_SAMPLE, &writer->message);
}

int pprof_round(Weight *total, Weight weight, uint64_t *value, Job *job) {
  Weight before = roundl(*total), after = roundl(*total += weight);
  if (!(fabsl(after) <= INT64_MAX))
    return job_fail(job, "the weights add up to more than the 63 bits that pprof holds; divide them");
  *value = (uint64_t)(int64_t)after - (uint64_t)(int64_t)before;
  return SQLITE_OK;
}

static void *zlib_allocate(void *context, unsigned count, unsigned size) {
  (void)context;
  return items_new(count, size);
}

static void zlib_free(void *context, void *block) {
  (void)context;
  sqlite3_free(block);
}

static int deflate_all(z_stream *stream, Buffer *out, Job *job) {
  enum { BYTES_BETWEEN_POLLS = 64 << 10 };
  for (int status = Z_OK; status != Z_STREAM_END;) {
    TRY(job_poll(job));
    TRY(array_reserve(out, (uint64_t)out->count + BYTES_BETWEEN_POLLS));
    stream->next_out = out->items + out->count;
    stream->avail_out = BYTES_BETWEEN_POLLS;
    if ((status = deflate(stream, Z_FINISH)) == Z_STREAM_ERROR) return SQLITE_INTERNAL;
    out->count += BYTES_BETWEEN_POLLS - stream->avail_out;
  }
  return SQLITE_OK;
}

int pprof_finish(const PprofWriter *writer, Buffer *out, Job *job) {
  enum { GZIP_HEADER = 16, MEMORY_LEVEL = 8 };
  z_stream stream = {
      .next_in = writer->profile.items, .avail_in = writer->profile.count, .zalloc = zlib_allocate, .zfree = zlib_free};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + GZIP_HEADER, MEMORY_LEVEL, Z_DEFAULT_STRATEGY))
    return SQLITE_NOMEM;
  int rc = deflate_all(&stream, out, job);
  deflateEnd(&stream);
  return rc;
}

void pprof_writer_free(PprofWriter *writer) {
  array_free(&writer->profile);
  array_free(&writer->message);
  array_free(&writer->inner);
  map_free(&writer->string_ids);
  map_free(&writer->function_ids);
}
