/* perf_pprof: a gzipped protocol buffer, as pprof's profile.proto defines it. */
#define ZLIB_CONST
#include <zlib.h>

#include "ext/core/function.h"
#include "ext/export/stack_tree.h"

enum { PROFILE_SAMPLE_TYPE = 1, PROFILE_SAMPLE, PROFILE_MAPPING, PROFILE_LOCATION, PROFILE_FUNCTION, PROFILE_STRING };
enum { VALUE_TYPE = 1, VALUE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUE };
enum {
  ID = 1,
  MAPPING_HAS_FUNCTIONS = 7,
  LOCATION_MAPPING = 2,
  LOCATION_LINE = 4,
  LINE_FUNCTION = 1,
  FUNCTION_NAME = 2
};
enum { ONLY_MAPPING = 1 };

typedef struct {
  Buffer profile, message, inner;
  uint32_t strings;
  Map id_by_name; /* one number serves a name's string, function and location */
} Encoder;

static int put_varint(Buffer *out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) TRY(array_push(out, (uint8_t)(value | 0x80)));
  return array_push(out, (uint8_t)value);
}

static int put_number(Buffer *out, unsigned field, uint64_t value) {
  TRY(put_varint(out, field << 3));
  return put_varint(out, value);
}

static int put_bytes(Buffer *out, unsigned field, const void *bytes, size_t size) {
  TRY(put_varint(out, field << 3 | 2));
  TRY(put_varint(out, size));
  return buffer_append(out, bytes, size);
}

/* Empties `message`. */
static int put_message(Buffer *out, unsigned field, Buffer *message) {
  uint32_t size = message->count;
  message->count = 0;
  return put_bytes(out, field, message->items, size);
}

static int put_string(Encoder *encoder, const char *text, uint32_t *id) {
  *id = encoder->strings++;
  return put_bytes(&encoder->profile, PROFILE_STRING, text, strlen(text));
}

static int put_header(Encoder *encoder, const char *unit) {
  if (!strcmp(unit, "ns")) unit = "nanoseconds";
  uint32_t id;
  TRY(put_string(encoder, "", &id));
  TRY(put_string(encoder, text_ends_with(unit, "seconds") ? "time" : "weight", &id));
  TRY(put_number(&encoder->message, VALUE_TYPE, id));
  TRY(put_string(encoder, unit, &id));
  TRY(put_number(&encoder->message, VALUE_UNIT, id));
  TRY(put_message(&encoder->profile, PROFILE_SAMPLE_TYPE, &encoder->message));
  /* Without a mapping that says so, pprof looks for a binary to take names from. */
  TRY(put_number(&encoder->message, ID, ONLY_MAPPING));
  TRY(put_number(&encoder->message, MAPPING_HAS_FUNCTIONS, true));
  return put_message(&encoder->profile, PROFILE_MAPPING, &encoder->message);
}

static int put_function(Encoder *encoder, const char *name) {
  uint32_t id;
  TRY(put_string(encoder, name, &id));
  TRY(put_number(&encoder->message, ID, id));
  TRY(put_number(&encoder->message, FUNCTION_NAME, id));
  TRY(put_message(&encoder->profile, PROFILE_FUNCTION, &encoder->message));
  TRY(put_number(&encoder->message, ID, id));
  TRY(put_number(&encoder->message, LOCATION_MAPPING, ONLY_MAPPING));
  TRY(put_number(&encoder->inner, LINE_FUNCTION, id));
  TRY(put_message(&encoder->message, LOCATION_LINE, &encoder->inner));
  TRY(put_message(&encoder->profile, PROFILE_LOCATION, &encoder->message));
  return map_put(&encoder->id_by_name, key_of_pointer(name), id);
}

static int put_sample(Encoder *encoder, const StackTree *tree, uint32_t leaf, uint64_t value) {
  const StackNode *nodes = tree->nodes.items;
  for (uint32_t id = leaf; id != TREE_ROOT; id = nodes[id].parent)
    TRY(put_varint(&encoder->inner, map_get(&encoder->id_by_name, key_of_pointer(tree->names.items[nodes[id].name]))));
  TRY(put_message(&encoder->message, SAMPLE_LOCATIONS, &encoder->inner));
  TRY(put_number(&encoder->message, SAMPLE_VALUE, value));
  return put_message(&encoder->profile, PROFILE_SAMPLE, &encoder->message);
}

/* Values are integers. Rounding the running total keeps the sum of fractional weights right. */
static int encode(Encoder *encoder, const StackTree *tree, Job *job) {
  TRY(put_header(encoder, tree->label ? tree->label : "count"));
  Weight total = 0;
  for (uint32_t id = TREE_ROOT + 1; id < tree->nodes.count; id++) {
    const StackNode *node = &tree->nodes.items[id];
    TRY(job_poll_at(job, id));
    if (map_get(&encoder->id_by_name, key_of_pointer(tree->names.items[node->name])) == NO_ID)
      TRY(put_function(encoder, tree->names.items[node->name]));
    Weight before = roundl(total);
    total += node->weights[0];
    if (roundl(total) > INT64_MAX)
      return job_fail(job, "the weights given to perf_pprof add up to more than 63 bits hold; divide them");
    if (roundl(total) > before) TRY(put_sample(encoder, tree, id, (uint64_t)(roundl(total) - before)));
  }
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

static int gzip(const Buffer *in, Buffer *out) {
  enum { GZIP_HEADER = 16, MEMORY_LEVEL = 8 };
  z_stream stream = {.next_in = in->items, .avail_in = in->count, .zalloc = zlib_allocate, .zfree = zlib_free};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + GZIP_HEADER, MEMORY_LEVEL, Z_DEFAULT_STRATEGY))
    return SQLITE_NOMEM;
  int rc = array_reserve(out, deflateBound(&stream, in->count));
  stream.next_out = out->items;
  stream.avail_out = out->capacity;
  if (!rc && deflate(&stream, Z_FINISH) != Z_STREAM_END) rc = SQLITE_NOMEM;
  out->count = (uint32_t)stream.total_out;
  deflateEnd(&stream);
  return rc;
}

static int pprof_finish(Call *call) {
  TRY(stack_tree_settle(call->state));
  Encoder encoder = {0};
  Buffer packed = {0};
  int rc = encode(&encoder, call->state, &call->job);
  if (!rc) rc = gzip(&encoder.profile, &packed);
  array_free(&encoder.profile);
  array_free(&encoder.message);
  array_free(&encoder.inner);
  map_free(&encoder.id_by_name);
  return call_return_blob(call, rc, &packed);
}

const SqlFunction pprof_functions[] = {
    {"perf_pprof", 2, 3, PURE, stack_tree_step, sizeof(StackTree), pprof_finish, stack_tree_clear},
    {0},
};
