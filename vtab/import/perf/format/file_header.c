#include "vtab/import/perf/format/file_header.h"

#include "vtab/import/perf/format/features.h"

enum { PIPE_HEADER_SIZE = 16, OLD_HEADER_SIZE = 72, HEADER_SIZE = 104, SECTION_SIZE = 16, EVENT_TYPE_SIZE = 72 };
enum { READ_AHEAD = 8 << 10 };

typedef struct {
  uint64_t offset, size;
} Section;

typedef struct {
  Recording *recording;
  Job *job;
  Buffer table, item; /* a section that lists things, and one thing that it points to */
  Buffer ahead;       /* most sections are small and follow one another, so one read serves many */
  uint64_t ahead_offset;
} HeaderReader;

bool magic_is_perf(const uint8_t *magic) {
  return !memcmp(magic, "PERFILE2", MAGIC_SIZE) || !memcmp(magic, "2ELIFREP", MAGIC_SIZE) ||
         !memcmp(magic, "PERFFILE", MAGIC_SIZE) || !memcmp(magic, "ELIFFREP", MAGIC_SIZE);
}

static int fail_as_foreign(const char *path, const uint8_t *start, Job *job) {
  static const struct {
    const char *magic, *explanation;
  } known[] = {
      {"\x1f\x8b", "it is gzipped; unpack it with gunzip first"},
      {"\x28\xb5\x2f\xfd", "it is a zstd archive; unpack it with unzstd first"},
      {"\xfd\x37zXZ", "it is an xz archive; unpack it with unxz first"},
      {"BZh", "it is a bzip2 archive; unpack it with bunzip2 first"},
      {"\xff\xfe", "it is UTF-16 text; convert it with iconv -f UTF-16 -t UTF-8"},
      {"\177ELF", "it is a program; give the file that perf record wrote, not the program it ran"},
      {"SQLite f", "it is an SQLite database; open it with a plain ATTACH"},
      {"",
       "it does not start with PERFILE2; give the file that perf record wrote, the text of perf script, folded "
       "stacks, a pprof file or a saved profile"},
  };
  size_t i = 0;
  while (!text_starts_with((const char *)start, known[i].magic)) i++;
  return job_fail(job, "'%s' is not a perf.data file: %s", path, known[i].explanation);
}

static int fail_as_headless(const Recording *recording, Job *job) {
  return job_fail(job,
                  "'%s' is truncated or damaged within its header, so even salvage=1 finds nothing; "
                  "copy or record it again",
                  recording->input->path);
}

static Section section_parse(Bytes *in) {
  Section section;
  section.offset = bytes_u64(in);
  section.size = bytes_u64(in);
  return section;
}

static bool section_fits(const Recording *recording, Section section) {
  uint64_t file_size = recording->input->size;
  return !section.size || (section.offset <= file_size && section.size <= file_size - section.offset);
}

/* The section must fit. */
static int section_read(HeaderReader *reader, Section section, Buffer *buffer, Bytes *out) {
  const Recording *recording = reader->recording;
  const Input *input = recording->input;
  Buffer *ahead = &reader->ahead;
  TRY(array_reserve(buffer, section.size + 1));
  *out = (Bytes){buffer->items, section.size, recording->swap, false};
  if (!section.size || section.size > READ_AHEAD)
    return recording_read(recording, input->fd, buffer->items, section.size, section.offset, reader->job);
  if (section.offset < reader->ahead_offset || section.offset + section.size > reader->ahead_offset + ahead->count) {
    TRY(array_reserve(ahead, READ_AHEAD));
    ahead->count = (uint32_t)MIN(input->size - section.offset, READ_AHEAD);
    reader->ahead_offset = section.offset;
    TRY(recording_read(recording, input->fd, ahead->items, ahead->count, section.offset, reader->job));
  }
  memcpy(buffer->items, ahead->items + (section.offset - reader->ahead_offset), section.size);
  return SQLITE_OK;
}

static int read_events(HeaderReader *reader, Section attrs, uint64_t stride) {
  Recording *recording = reader->recording;
  if (stride < MIN_ATTR_SIZE + SECTION_SIZE || attrs.size % stride || !section_fits(recording, attrs)) {
    return fail_as_headless(recording, reader->job);
  }
  Bytes table, ids;
  TRY(section_read(reader, attrs, &reader->table, &table));
  for (uint64_t id_bytes = 0; table.left;) {
    Bytes attr = bytes_take(&table, stride - SECTION_SIZE, 1);
    Section section = section_parse(&table);
    id_bytes += section.size; /* sections that overlap could make a small file slow to read */
    if (!section_fits(recording, section) || id_bytes > recording->input->size) {
      return fail_as_headless(recording, reader->job);
    }
    TRY(section_read(reader, section, &reader->item, &ids));
    TRY(recording_add_event(recording, attr, ids, reader->job));
  }
  return SQLITE_OK;
}

/* Before EVENT_DESC existed, this section held the names. */
static int read_event_types(HeaderReader *reader, Section section) {
  if (!section_fits(reader->recording, section) || section.size / EVENT_TYPE_SIZE > MAX_EVENTS) return SQLITE_OK;
  Bytes table;
  TRY(section_read(reader, section, &reader->table, &table));
  while (table.left >= EVENT_TYPE_SIZE)
    TRY(event_type_parse(reader->recording, bytes_take(&table, EVENT_TYPE_SIZE, 1)));
  return SQLITE_OK;
}

/* The bitmap is an array of the writer's `long`, whose size the file does not give. HOSTNAME is always set, so the
 * position of its bit shows the size. */
static void bitmap_parse(Bytes in, uint64_t *bitmap) {
  for (int i = 0; i < FEATURE_BITS / 64; i++) bitmap[i] = bytes_u64(&in);
  bool has_short_words = !(bitmap[0] >> FEATURE_HOSTNAME & 1) && bitmap[0] >> (32 + FEATURE_HOSTNAME) & 1;
  for (int i = 0; has_short_words && i < FEATURE_BITS / 64; i++) bitmap[i] = bitmap[i] << 32 | bitmap[i] >> 32;
}

static bool bitmap_has(const uint64_t *bitmap, uint32_t bit) { return bitmap[bit / 64] >> bit % 64 & 1; }

static int note_cut_features(const HeaderReader *reader) {
  return recording_damaged(reader->recording, reader->job, 0,
                           "is truncated at byte %" PRIu64 ", in the event names and build ids that follow its records",
                           reader->recording->input->size);
}

static int read_features(HeaderReader *reader, const uint64_t *bitmap, uint64_t offset) {
  Recording *recording = reader->recording;
  Section index = {offset, 0};
  for (int i = 0; i < FEATURE_BITS / 64; i++) index.size += (uint64_t)__builtin_popcountll(bitmap[i]) * SECTION_SIZE;
  if (!section_fits(recording, index)) return note_cut_features(reader);
  Bytes table, content;
  TRY(section_read(reader, index, &reader->table, &table));
  for (uint32_t bit = 0; bit < FEATURE_BITS; bit++) {
    if (!bitmap_has(bitmap, bit)) continue;
    Section section = section_parse(&table);
    if (!section_fits(recording, section)) {
      TRY(note_cut_features(reader));
    } else if (feature_is_used(bit)) {
      TRY(section_read(reader, section, &reader->item, &content));
      TRY(feature_parse(recording, bit, content, reader->job));
    }
  }
  return SQLITE_OK;
}

static int add_first_part(Recording *recording, uint64_t start, uint64_t end) {
  return array_push(&recording->parts, (Part){MIN(start, end), end});
}

static int read_sections(HeaderReader *reader, Bytes header) {
  Recording *recording = reader->recording;
  uint64_t file_size = recording->input->size, bitmap[FEATURE_BITS / 64];
  uint64_t attr_stride = bytes_u64(&header);
  Section attrs = section_parse(&header);
  Section data = section_parse(&header);
  Section event_types = section_parse(&header);
  bitmap_parse(header, bitmap);
  recording->is_hiperf = bitmap_has(bitmap, FEATURE_HIPERF_SYMBOLS) || bitmap_has(bitmap, FEATURE_HIPERF_DATE);
  TRY(read_events(reader, attrs, attr_stride));
  TRY(read_event_types(reader, event_types));
  if (data.size && section_fits(recording, data)) {
    TRY(add_first_part(recording, data.offset, data.offset + data.size));
    return read_features(reader, bitmap, data.offset + data.size);
  }
  TRY(add_first_part(recording, data.offset, file_size));
  if (!data.size) {
    return recording_damaged(recording, reader->job, 0,
                             "is from a perf record that did not finish: it was killed or is still running");
  }
  return recording_damaged(recording, reader->job, 0,
                           "is truncated: it has %" PRIu64 " bytes, but its records should reach byte %" PRIu64,
                           file_size, data.offset + data.size);
}

int file_header_read(Recording *recording, Job *job) {
  const Input *input = recording->input;
  if (!input->size)
    return job_fail(job, "'%s' is empty; perf record wrote nothing, so see what it printed", input->path);
  const uint8_t *start = input->start;
  size_t available = MIN(input->size, HEADER_SIZE);
  bool is_cut_magic = available < MAGIC_SIZE && !memcmp(start, "PERFILE2", available);
  if (!magic_is_perf(start) && !is_cut_magic) return fail_as_foreign(input->path, start, job);
  if (available < PIPE_HEADER_SIZE) return fail_as_headless(recording, job);

  /* The old magic reads the same in both byte orders; the header's small size does not. */
  recording->swap = load_u64(start + MAGIC_SIZE, false) > UINT32_MAX;
  uint64_t header_size = load_u64(start + MAGIC_SIZE, recording->swap);
  recording->is_pipe = header_size == PIPE_HEADER_SIZE;
  if (recording->is_pipe) return add_first_part(recording, PIPE_HEADER_SIZE, input->size);
  if (header_size < OLD_HEADER_SIZE || header_size > input->size) return fail_as_headless(recording, job);

  HeaderReader reader = {.recording = recording, .job = job};
  Bytes header = {start + PIPE_HEADER_SIZE, MIN(header_size, HEADER_SIZE) - PIPE_HEADER_SIZE, recording->swap, false};
  int rc = read_sections(&reader, header);
  array_free(&reader.table);
  array_free(&reader.item);
  array_free(&reader.ahead);
  return rc;
}
