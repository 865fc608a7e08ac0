#include "vtab/binary/unwind/unwind_store.h"

#include "vtab/base/file.h"
#include "vtab/base/shortage.h"
#include "vtab/binary/elf_symbols.h"
#include "vtab/binary/plt.h"
#include "vtab/binary/unwind/instruction.h"

void unwind_store_init(UnwindStore *store, const SymbolSources *sources) {
  *store = (UnwindStore){*sources, PTHREAD_MUTEX_INITIALIZER};
}

static void find_stubs(StoredFile *file) {
  const ElfFile *code = &file->pair.code;
  GElf_Shdr header, *next = file->stubs;
  for (Elf_Scn *section = NULL;
       next < file->stubs + MOST_STUB_SECTIONS && (section = elf_nextscn(code->elf, section));) {
    if (gelf_getshdr(section, &header) && section_holds_stubs(elf_section_name(code, &header))) *next++ = header;
  }
}

static bool has_eh_frame_only_as_segment(const ElfFile *code) {
  GElf_Phdr segment;
  if (elf_section_named(code, ".eh_frame", &(GElf_Shdr){0})) return false;
  for (int i = 0; gelf_getphdr(code->elf, i, &segment); i++) {
    if (segment.p_type == PT_GNU_EH_FRAME) return true;
  }
  return false;
}

/* If .eh_frame can be found only through its segment, libdw reads the whole file, and libelf then leaks each section
 * that it had read before. So the whole file is read first, on a separate handle. */
static Elf *handle_for_eh_frame(StoredFile *file) {
  const ElfFile *code = &file->pair.code;
  if (!code->elf || code->image || !has_eh_frame_only_as_segment(code)) return code->elf;
  file->whole = elf_begin(code->fd, ELF_C_READ, NULL);
  return file->whole && !elf_cntl(file->whole, ELF_C_FDREAD) ? file->whole : NULL;
}

/* Reads all that is needed and closes the descriptors, since all the binaries of a machine may be in use together. */
static int open_file(const SymbolSources *sources, const Binary *binary, StoredFile *file) {
  const ElfFile *code = &file->pair.code;
  TRY(elf_pair_find(sources, binary, &(BinaryStatus){0}, &file->pair));
  file->has_code = code->elf;
  file->machine = code->header.e_machine;
  file->entry = code->header.e_entry;
  file->with_eh_frame = handle_for_eh_frame(file);
  dwarf_cfi_end(dwarf_getcfi_elf(file->with_eh_frame)); /* libelf keeps the bytes for the threads' own readers */
  TRY(dwarf_file_open(sources, binary, &file->pair, ".debug_frame", &file->debug));
  find_stubs(file);
  TRY(go_runtime_read(sources, &file->pair, &file->go));
  elf_file_finish_reading(&file->pair.code);
  elf_file_finish_reading(&file->pair.symbols);
  elf_file_finish_reading(&file->debug.file);
  return SQLITE_OK;
}

static void close_file(StoredFile *file) {
  if (!file) return;
  elf_end(file->whole);
  dwarf_file_close(&file->debug);
  elf_pair_close(&file->pair);
  go_runtime_free(&file->go);
  array_free(&file->blocks);
  map_free(&file->block_by_address);
  arena_free(&file->code);
  pthread_mutex_destroy(&file->lock);
  sqlite3_free(file);
}

/* A file that failed is not kept, so that no other thread takes it for a whole one. */
static int find_or_open(UnwindStore *store, const Binary *binary, uint32_t id, Job *job) {
  while (store->by_binary.count <= id) TRY(array_push(&store->by_binary, NULL));
  if (store->by_binary.items[id]) return SQLITE_OK;
  StoredFile *file = sqlite3_malloc64(sizeof *file);
  if (!file) return SQLITE_NOMEM;
  *file = (StoredFile){.lock = PTHREAD_MUTEX_INITIALIZER};
  store->sources.job = job;
  int rc = open_file(&store->sources, binary, file);
  if (rc) {
    close_file(file);
  } else {
    store->by_binary.items[id] = file;
  }
  return rc;
}

int unwind_store_find(UnwindStore *store, const Binary *binary, uint32_t id, StoredFile **file, Job *job) {
  pthread_mutex_lock(&store->lock);
  int rc = find_or_open(store, binary, id, job);
  *file = rc ? NULL : store->by_binary.items[id];
  pthread_mutex_unlock(&store->lock);
  return rc;
}

void unwind_store_free(UnwindStore *store) {
  for (uint32_t i = 0; i < store->by_binary.count; i++) close_file(store->by_binary.items[i]);
  array_free(&store->by_binary);
  pthread_mutex_destroy(&store->lock);
}

bool stored_file_address_of(StoredFile *file, const Mapping *mapping, uint64_t rel_pc, uint64_t *address) {
  pthread_mutex_lock(&file->lock);
  bool is_found = elf_address_of(&file->pair, mapping, rel_pc, address);
  pthread_mutex_unlock(&file->lock);
  return is_found;
}

Dwarf_CFI *stored_file_open_eh_frame(StoredFile *file) {
  pthread_mutex_lock(&file->lock);
  Dwarf_CFI *table = dwarf_getcfi_elf(file->with_eh_frame);
  pthread_mutex_unlock(&file->lock);
  return table;
}

/* Gives the number of bytes read. */
static size_t read_again(const ElfFile *file, uint64_t offset, uint8_t *into, size_t size, const Job *job) {
  if (file->image) {
    Bytes image = {file->image};
    elf_rawfile(file->elf, &image.left);
    bytes_skip(&image, offset);
    memcpy(into, image.at, MIN(size, image.left));
    return MIN(size, image.left);
  }
  int fd = file->path ? file_open_optional(file->path, job) : -1;
  ssize_t count = fd < 0 ? 0 : file_read_at(fd, into, size, offset);
  file_close(&fd);
  return count < 0 ? 0 : (size_t)count;
}

static int read_block(StoredFile *file, const GElf_Phdr *segment, uint64_t start, CodeBlock *found, const Job *job) {
  CodeBlock block = {segment->p_vaddr + start};
  uint32_t id = map_get(&file->block_by_address, (Key){block.address});
  if (id == NO_ID) {
    size_t size = MIN(CODE_BLOCK_SIZE + LONGEST_INSTRUCTION, segment->p_filesz - start);
    uint8_t *room = arena_take(&file->code, size);
    if (!room) return SQLITE_NOMEM;
    bool swap = elf_needs_swap(&file->pair.code);
    block.bytes = (Bytes){room, read_again(&file->pair.code, segment->p_offset + start, room, size, job), swap};
    TRY(map_intern(&file->block_by_address, (Key){block.address}, &file->blocks, &id, block));
  }
  *found = file->blocks.items[id];
  return SQLITE_OK;
}

static int find_block(StoredFile *file, uint64_t address, CodeBlock *block, const Job *job) {
  GElf_Phdr segment;
  for (int i = 0; gelf_getphdr(file->pair.code.elf, i, &segment); i++) {
    uint64_t offset = address - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && segment.p_flags & PF_X && offset < segment.p_filesz)
      return read_block(file, &segment, offset - offset % CODE_BLOCK_SIZE, block, job);
  }
  return SQLITE_OK;
}

int stored_file_read_block(StoredFile *file, uint64_t address, CodeBlock *block, const Job *job) {
  pthread_mutex_lock(&file->lock);
  int rc = find_block(file, address, block, job);
  pthread_mutex_unlock(&file->lock);
  return rc;
}
