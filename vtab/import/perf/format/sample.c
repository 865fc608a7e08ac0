#include "vtab/import/perf/format/sample.h"

#define SAMPLE_HIPERF_SERVERS (UINT64_C(1) << 31)

/* perf counts the times of its off-CPU sums up from here, so that they sort last. */
#define FIRST_TIME_OF_SUMS (UINT64_MAX << 32)

/* A run of 64-bit fields that is known to be whole, so that the reads need no checks. */
typedef struct {
  const uint8_t *at;
  bool swap;
} Words;

static inline const uint8_t *words_skip(Words *in) { return (in->at += 8) - 8; }
static inline uint64_t words_next(Words *in) { return load_u64(words_skip(in), in->swap); }

static inline void parse_task_and_time(Words *in, uint64_t type, Origin *origin) {
  origin->pid = origin->tid = 0;
  if (type & SAMPLE_TID) {
    origin->pid = (int32_t)load_u32(in->at, in->swap);
    origin->tid = (int32_t)load_u32(words_skip(in) + 4, in->swap);
  }
  origin->time = type & SAMPLE_TIME ? time_of(words_next(in)) : NO_VALUE;
}

static inline void parse_ids_and_cpu(Words *in, uint64_t type, Origin *origin) {
  if (type & SAMPLE_ID) origin->id = words_next(in);
  if (type & SAMPLE_STREAM_ID) words_skip(in);
  origin->cpu = type & SAMPLE_CPU ? load_u32(words_skip(in), in->swap) : NO_ID;
}

static inline void skip_readings(Bytes *in, uint64_t format) {
  uint64_t count = format & READ_GROUP ? bytes_u64(in) : 1;
  bytes_skip(in, fields_size(format & (READ_TIME_ENABLED | READ_TIME_RUNNING)));
  bytes_take(in, count, 8 + fields_size(format & (READ_ID | READ_LOST)));
}

static Bytes take_branches(Bytes *in, const RecordedEvent *event) {
  uint64_t count = bytes_u64(in);
  if (event->attr.branch_sample_type & BRANCH_HW_INDEX) bytes_skip(in, 8);
  Bytes entries = bytes_take(in, count, BRANCH_ENTRY_SIZE);
  if (event->has_branch_counters) bytes_take(in, count, 8);
  return entries;
}

BranchRecord branch_parse(Bytes *entries) {
  enum { EXTENDED_TYPE = 15 };
  BranchRecord branch = {.from = bytes_u64(entries)};
  branch.to = bytes_u64(entries);
  uint64_t flags = bytes_u64(entries);
  branch.cycles = (uint16_t)bit_field(flags, entries->swap, 4, 16);
  branch.mispredicted = bit_field(flags, entries->swap, 0, 1) ? 1 : bit_field(flags, entries->swap, 1, 1) ? 0 : -1;
  branch.type = (uint8_t)bit_field(flags, entries->swap, 20, 4);
  if (branch.type == EXTENDED_TYPE) branch.type += bit_field(flags, entries->swap, 26, 4);
  return branch;
}

static void skip_vector_registers(Bytes *in) {
  uint64_t counts[4]; /* vectors and the words of each, then the same for predicates */
  for (size_t i = 0; i < COUNT_OF(counts); i++) counts[i] = bytes_u64(in);
  for (size_t i = 0; i < COUNT_OF(counts); i += 2) bytes_take(in, counts[i], MIN(counts[i + 1], MAX_RECORD_SIZE) * 8);
}

static Bytes take_registers(Bytes *in, uint64_t mask, uint64_t *abi) {
  uint64_t flags = bytes_u64(in);
  *abi = flags & REGISTERS_WIDTH;
  Bytes registers = bytes_take(in, *abi ? fields_size(mask) : 0, 1);
  if (flags & REGISTERS_HAVE_VECTORS) skip_vector_registers(in);
  return registers;
}

static Bytes take_stack(Bytes *in, uint64_t *room) {
  Bytes stack = bytes_take(in, bytes_u64(in), 1);
  uint64_t valid = stack.left ? bytes_u64(in) : 0;
  *room = stack.left;
  stack.left = MIN(stack.left, valid);
  return stack;
}

#define WORD_OF(sample, flag) ((sample)->words[__builtin_ctzll(flag)])

/* Takes a word for each of these bits, lowest first. */
static void take_words(Bytes *in, uint64_t bits, Sample *sample) {
  for (; bits; bits &= bits - 1) WORD_OF(sample, bits) = bytes_u64(in);
}

/* The kernel adds each new 64-bit field after all the others, so a new line of SAMPLE_FIELDS needs no code here. */
static void parse_rare_fields(Bytes *in, const RecordedEvent *event, bool is_hiperf, Sample *sample) {
#define SAMPLE_FIELD_BIT(id, name, bit, ...) | (uint64_t)((bit) != NO_BIT) << (bit) % NO_BIT
  const uint64_t listed = 0 SAMPLE_FIELDS(SAMPLE_FIELD_BIT);
  const uint64_t last_words = listed & -((uint64_t)SAMPLE_REGS_INTR << 1) & ~(uint64_t)SAMPLE_WEIGHT_STRUCT;
  const Attr *attr = &event->attr;
  uint64_t type = attr->sample_type;
  if (type & SAMPLE_BRANCH_STACK) sample->branches = take_branches(in, event);
  if (type & SAMPLE_REGS_USER) sample->registers = take_registers(in, attr->sample_regs_user, &sample->register_abi);
  if (is_hiperf) sample->servers = bytes_take(in, type & SAMPLE_HIPERF_SERVERS ? bytes_u64(in) : 0, 8);
  if (type & SAMPLE_STACK_USER) sample->stack = take_stack(in, &sample->stack_room);
  if (type & SAMPLE_WEIGHT_STRUCT) { /* three weights in the place of one */
    WORD_OF(sample, SAMPLE_WEIGHT_STRUCT) = bytes_u64(in);
    WORD_OF(sample, SAMPLE_WEIGHT) = (uint32_t)WORD_OF(sample, SAMPLE_WEIGHT_STRUCT);
  } else {
    take_words(in, type & SAMPLE_WEIGHT, sample);
  }
  take_words(in, type & (SAMPLE_DATA_SRC | SAMPLE_TRANSACTION), sample);
  if (type & SAMPLE_REGS_INTR) take_registers(in, attr->sample_regs_intr, &(uint64_t){0});
  take_words(in, type & last_words, sample);
  if (is_hiperf) sample->stored_stack = !sample->chain.left && in->left == 8 ? bytes_u64(in) : 0;
}

/* From perf 6.16 on, BPF writes off-CPU samples while another task is on the CPU, and puts the real values in the
 * payload. */
static bool replace_from_payload(Sample *sample) {
  Bytes in = sample->raw;
  sample->origin.pid = (int32_t)bytes_u32(&in);
  sample->origin.tid = (int32_t)bytes_u32(&in);
  WORD_OF(sample, SAMPLE_PERIOD) = bytes_u64(&in);
  sample->chain = bytes_take(&in, bytes_u64(&in), 8);
  WORD_OF(sample, SAMPLE_CGROUP) = bytes_u64(&in);
  sample->ip = sample->chain.left >= 16 ? load_u64(sample->chain.at + 8, in.swap) : 0;
  sample->mode = MODE_USER;
  return !in.failed;
}

static bool mend_off_cpu(Bytes body, uint64_t type, Sample *sample) {
  bytes_skip(&body, fields_size(type & (SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID)));
  sample->is_sum = type & SAMPLE_TIME ? bytes_u64(&body) >= FIRST_TIME_OF_SUMS : !(type & SAMPLE_RAW);
  if (sample->is_sum) sample->origin.cpu = NO_ID;
  return !(type & SAMPLE_RAW) || replace_from_payload(sample);
}

FieldSet fields_of_type(uint64_t type) {
  if (type & SAMPLE_WEIGHT_STRUCT) type |= SAMPLE_WEIGHT;
  FieldSet fields = 0;
  for (int field = 0; field < FIELD_COUNT; field++) {
    if (sample_fields[field].bit != NO_BIT) fields |= (FieldSet)(type >> sample_fields[field].bit & 1) << field;
  }
  return fields;
}

/* Link-time optimisation inlines this, so that each caller computes only the fields that it uses. */
__attribute__((always_inline)) inline ParseResult sample_parse(const Recording *recording, const Record *record,
                                                               Sample *sample) {
  Bytes in = record->body;
  if (record->event == UNKNOWN_EVENT) return PARSE_UNKNOWN_EVENT;
  sample->origin.event = record->event;
  const RecordedEvent *event = &recording->events.items[sample->origin.event];
  const Attr *attr = &event->attr;
  uint64_t type = attr->sample_type;
  Words head = {in.at, in.swap};
  if (!bytes_skip(&in, attr->head_size)) return PARSE_TOO_SHORT;

  sample->mode = record_mode(record);
  sample->is_sum = false;
  sample->origin.id = type & SAMPLE_IDENTIFIER ? words_next(&head) : 0;
  sample->ip = type & SAMPLE_IP ? words_next(&head) : 0;
  parse_task_and_time(&head, type, &sample->origin);
  if (type & SAMPLE_ADDR) WORD_OF(sample, SAMPLE_ADDR) = words_next(&head);
  parse_ids_and_cpu(&head, type, &sample->origin);
  if (type & SAMPLE_PERIOD) WORD_OF(sample, SAMPLE_PERIOD) = words_next(&head);
  sample->readings.left = 0;
  if (type & SAMPLE_READ) {
    sample->readings = in;
    skip_readings(&in, attr->read_format);
    sample->readings.left -= in.left;
  }
  sample->chain = bytes_take(&in, type & SAMPLE_CALLCHAIN ? bytes_u64(&in) : 0, 8);
  sample->raw = type & SAMPLE_RAW ? bytes_take(&in, bytes_u32(&in), 1) : (Bytes){in.at};
  if ((type & ~(uint64_t)SAMPLE_IDENTIFIER) >= SAMPLE_BRANCH_STACK || recording->is_hiperf) {
    Bytes rest = in; /* a copy, so that `in` can stay in registers */
    parse_rare_fields(&rest, event, recording->is_hiperf, sample);
    in.failed = rest.failed;
  }
  if (event->is_off_cpu && !mend_off_cpu(record->body, type, sample)) return PARSE_TOO_SHORT;
  return in.failed ? PARSE_TOO_SHORT : PARSED;
}

ParseResult trailer_parse(const Recording *recording, const Record *record, Bytes *body, Origin *origin) {
  *body = record->body;
  *origin = (Origin){record->event, .cpu = NO_ID, .time = NO_VALUE};
  if (!recording->events.items[0].attr.sample_id_all) return PARSED;
  if (record->event == UNKNOWN_EVENT) return PARSE_UNKNOWN_EVENT;
  uint64_t type = recording->events.items[origin->event].attr.sample_type;
  size_t size =
      fields_size(type & (SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER));
  if (size > body->left) return PARSE_TOO_SHORT;
  body->left -= size;
  Words in = {body->at + body->left, body->swap};
  parse_task_and_time(&in, type, origin);
  parse_ids_and_cpu(&in, type, origin);
  return PARSED;
}
