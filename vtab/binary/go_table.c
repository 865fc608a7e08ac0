#include "vtab/binary/go_table.h"

enum { HEADER_SIZE = 8, LONGEST_HEADER = 256, LONGEST_TEXT = 64 << 10 };
enum { MODULE_FIRST_ADDRESS = 20, MODULE_LAST_ADDRESS, MODULE_TEXT }; /* words, from Go 1.16 on */

static GoLayout layout_of(uint32_t magic) {
  switch (magic) {
    case 0xfffffffb:
      return GO_1_2;
    case 0xfffffffa:
      return GO_1_16;
    case 0xfffffff0:
      return GO_1_18;
    case 0xfffffff1:
      return GO_1_20;
    default:
      return GO_NO_TABLE;
  }
}

/* The size of a number in the index, which holds each function's address and the offset of its record, and then the end
 * of the last function. */
static size_t index_word_size(const GoTable *table) { return table->layout >= GO_1_18 ? 4 : table->image.word_size; }

static uint64_t start_of(const GoTable *table, uint64_t function) {
  Bytes index = table->index;
  return table->text + bytes_word_at(&index, 2 * function, index_word_size(table));
}

static uint64_t module_word(const GoTable *table, uint32_t index) {
  Bytes module = table->module;
  return bytes_word_at(&module, index, table->image.word_size);
}

/* Addresses must rise, which bounds all later work by the size of the code. */
static bool is_index_sound(const GoTable *table) {
  for (uint32_t i = 0; i < table->function_count; i++) {
    if (start_of(table, i) > start_of(table, i + 1)) return false;
  }
  uint64_t first = start_of(table, 0), last = start_of(table, table->function_count);
  if (!go_image_is_code(&table->image, first, start_of(table, table->function_count - 1))) return false;
  if (table->layout < GO_1_18) return true;
  /* These differ in a very large program whose code is in several sections, where offsets leave out the gaps. */
  return module_word(table, MODULE_FIRST_ADDRESS) == first && module_word(table, MODULE_LAST_ADDRESS) == last;
}

static bool read_header(GoTable *table, uint64_t address) {
  const Bytes whole = go_image_from(&table->image, address);
  Bytes in = whole;
  size_t word = table->image.word_size;
  table->layout = layout_of(bytes_u32(&in));
  if (!table->layout || bytes_u16(&in)) return false;
  table->instruction_size = bytes_u8(&in);
  if (bytes_u8(&in) != word || !table->instruction_size) return false;
  uint64_t count = bytes_word(&in, word);
  if (!count || count > INT32_MAX) return false;
  table->function_count = (uint32_t)count;
  table->text = table->layout >= GO_1_18 ? module_word(table, MODULE_TEXT) : 0;
  if (table->layout == GO_1_2) {
    table->names = table->file_names = table->runs = table->functions = whole;
    table->index = bytes_take(&in, 2 * count + 1, word);
    table->file_ids = bytes_from(whole, bytes_u32(&in));
  } else {
    bytes_take(&in, table->layout >= GO_1_18 ? 2 : 1, word); /* the number of files, and once the start of the code */
    Bytes *parts[] = {&table->names, &table->file_ids, &table->file_names, &table->runs, &table->functions};
    for (size_t i = 0; i < COUNT_OF(parts); i++) *parts[i] = bytes_from(whole, bytes_word(&in, word));
    Bytes functions = table->functions;
    table->index = bytes_take(&functions, 2 * count + 1, index_word_size(table));
  }
  return !in.failed && !table->index.failed && is_index_sound(table);
}

/* Whether the bytes look like the runtime's moduledata. That starts with the table's address, followed by a Go slice of
 * what comes after the table's header. Before Go 1.16, the table's own length and capacity came before that slice. */
static bool looks_like_module(Bytes in, size_t word) {
  uint64_t words[6];
  for (size_t i = 0; i < COUNT_OF(words); i++) words[i] = bytes_word(&in, word);
  bool is_new = words[1] - words[0] - 1 < LONGEST_HEADER && words[2] && words[2] == words[3];
  bool is_old = words[1] == words[2] && words[3] == words[0] + HEADER_SIZE + word && words[4] == words[5];
  return is_new || is_old;
}

/* The table often has no section of its own, and its magic number may also be in another program that is embedded as
 * data. So it is found by the module that points to it. */
static int find_by_module(GoTable *table, const GElf_Phdr *segment, const Job *job, bool *is_found) {
  enum { MOST_TRIES = 16 };
  size_t word = table->image.word_size;
  Bytes in = bytes_from(go_image_from(&table->image, segment->p_vaddr), -segment->p_vaddr % word);
  for (uint64_t step = 0, tries = 0; in.left && tries < MOST_TRIES && !*is_found; step++, bytes_skip(&in, word)) {
    TRY(job_poll_at(job, step));
    if (!looks_like_module(in, word)) continue;
    table->module = in;
    *is_found = read_header(table, bytes_word_at(&in, 0, word));
    tries += table->layout != GO_NO_TABLE;
  }
  return SQLITE_OK;
}

int go_table_open(GoTable *table, const Job *job) {
  bool is_found = false;
  for (uint32_t i = table->image.segment_count; i-- > 0 && !is_found;) {
    const GElf_Phdr *segment = &table->image.segments[i].header;
    if (segment->p_flags & PF_W) TRY(find_by_module(table, segment, job, &is_found));
  }
  if (is_found) return SQLITE_OK;
  GElf_Shdr header;
  table->module = bytes_of_data(table->image.file, NULL);
  if (!elf_section_named(table->image.file, ".gopclntab", &header) || !read_header(table, header.sh_addr))
    table->layout = GO_NO_TABLE;
  return SQLITE_OK;
}

static const char *text_at(Bytes texts, uint64_t offset) {
  Bytes in = bytes_from(texts, offset);
  in.left = MIN(in.left, LONGEST_TEXT);
  const char *text = bytes_string(&in);
  return *text ? text : NULL;
}

const char *go_name_at(const GoTable *table, uint32_t offset) { return text_at(table->names, offset); }

const char *go_file_name(const GoTable *table, const GoFunction *function, uint32_t file) {
  if (file == NO_ID || (table->layout == GO_1_2 && !file)) return NULL;
  Bytes ids = table->file_ids;
  uint64_t offset = bytes_word_at(&ids, (uint64_t)function->first_file_id + file, 4);
  return ids.failed ? NULL : text_at(table->file_names, offset);
}

bool go_function_at(const GoTable *table, uint32_t index, GoFunction *function) {
  size_t word = index_word_size(table);
  Bytes places = table->index;
  Bytes in = bytes_from(table->functions, bytes_word_at(&places, 2 * (uint64_t)index + 1, word));
  *function = (GoFunction){start_of(table, index), start_of(table, index + 1)};
  if (table->text + bytes_word(&in, word) != function->start) return false;
  function->name = go_name_at(table, bytes_u32(&in));
  bytes_skip(&in, 8); /* the size of its arguments, and where deferred calls return */
  function->frame_sizes = bytes_u32(&in);
  function->files = bytes_u32(&in);
  function->lines = bytes_u32(&in);
  uint32_t run_count = bytes_u32(&in);
  if (table->layout >= GO_1_16) function->first_file_id = bytes_u32(&in);
  bytes_skip(&in, table->layout >= GO_1_20 ? 7 : 3); /* its first line, its kind and flags */
  uint8_t extra_count = bytes_u8(&in);
  function->more_runs = bytes_take(&in, run_count, 4);
  if (extra_count) bytes_skip(&in, (size_t)(in.at - table->functions.at) % word);
  function->extras = bytes_take(&in, extra_count, word);
  return function->name && !in.failed;
}

uint32_t go_function_holding(const GoTable *table, uint64_t address) {
  uint32_t low = 0, high = table->function_count + 1;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    if (start_of(table, middle) <= address) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low && low <= table->function_count ? low - 1 : NO_ID;
}

bool go_function_extra(const GoTable *table, const GoFunction *function, uint32_t kind, uint64_t *place) {
  Bytes extras = function->extras;
  *place = bytes_word_at(&extras, kind, index_word_size(table));
  return !extras.failed && *place != (table->layout >= GO_1_18 ? UINT32_MAX : 0);
}

/* Each run is encoded as a change of the value, with its sign in the lowest bit, and a length. A change of 0 ends the
 * list, except in the first run. */
int go_runs_read(const GoTable *table, const GoFunction *function, uint32_t offset, GoRuns *runs) {
  Bytes in = bytes_from(table->runs, offset);
  Keyed run = {function->start, NO_ID};
  for (runs->count = 0; offset && run.key < function->next_start;) {
    uint32_t change = (uint32_t)bytes_uleb(&in);
    uint64_t size = change || !runs->count ? (uint32_t)bytes_uleb(&in) * (uint64_t)table->instruction_size : 0;
    if (in.failed || (!change && runs->count) || runs->count > 2 * (function->next_start - function->start)) break;
    run.id += change & 1 ? ~(change >> 1) : change >> 1;
    run.key += MIN(size, function->next_start - run.key);
    TRY(array_push(runs, run));
  }
  return SQLITE_OK;
}

uint32_t go_runs_value(const GoRuns *runs, uint64_t address) {
  uint32_t ended = keyed_count_below(runs->items, runs->count, address + 1);
  return ended < runs->count ? runs->items[ended].id : NO_ID;
}
