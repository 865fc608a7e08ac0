#include "vtab/import/perf/moved_code.h"

enum { SMALLEST_PAGE = 4 << 10, LARGEST_PAGE = 64 << 10, HUGE_PAGE = 2 << 20 };
enum { FEWEST_BUILTINS = 512 << 10, MOST_BUILTINS = 8 << 20 }; /* in bytes */

static const Mapping *mapping_at(const MovedCode *moved, uint32_t space, uint64_t address, Region *region) {
  *region = space_find(&moved->model->spaces, space, address);
  return region->mapping == NO_ID ? NULL : &moved->model->mappings.items[region->mapping];
}

static const Binary *binary_of(const MovedCode *moved, const Mapping *mapping) {
  return &moved->model->binaries.items[mapping->binary];
}

static bool continues(const Mapping *mapping, const Mapping *next) {
  return next && next->binary == mapping->binary && next->start - next->offset == mapping->start - mapping->offset;
}

/* The first mapping of some programs spans all their segments, so the file, if it is at hand, decides what is code. */
static int take_if_code(MovedCode *moved, Mapping candidate, Mapping *code) {
  FilePart part;
  TRY(file_parts_find(&moved->parts, moved->sources, binary_of(moved, &candidate), &candidate, &part));
  if (part == PART_CODE || part == PART_UNKNOWN) *code = candidate;
  return SQLITE_OK;
}

/* No record reports an unmapping, so memory over a library's code may just be reusing the addresses after dlclose. It
 * counts as moved code only if it is exactly the huge pages that fit in the code. The main program is never closed. */
static bool can_have_moved(const MovedCode *moved, const Mover *mover, const Mapping *code, const Mapping *memory) {
  const Binary *binary = binary_of(moved, code);
  if (binary->kind != BINARY_FILE || (code->protection && !(code->protection & PROTECTION_EXECUTE))) return false;
  if (binary->path == mover->program && !strstr(binary->module, ".so")) return true;
  return (memory->start | memory->end) % HUGE_PAGE == 0 && memory->start - code->start < HUGE_PAGE &&
         code->end - memory->end < HUGE_PAGE;
}

static int find_in_place(MovedCode *moved, const Mover *mover, uint32_t space, const Mapping *memory, Mapping *code) {
  Region region;
  if (mover->emptied.start <= memory->start && memory->end <= mover->emptied.end) {
    *code = mapping_between(mover->emptied, memory->start, memory->end);
    return SQLITE_OK;
  }
  const Mapping *first = mapping_at(moved, space, memory->start, &region);
  if (!first || !can_have_moved(moved, mover, first, memory)) return SQLITE_OK;
  if (region.last < memory->end - 1 && !continues(first, mapping_at(moved, space, memory->end - 1, &region)))
    return SQLITE_OK;
  return take_if_code(moved, mapping_between(*first, memory->start, memory->end), code);
}

static bool fills_pages(uint64_t size, uint64_t room) {
  for (uint64_t page = SMALLEST_PAGE; page <= LARGEST_PAGE; page *= 4) {
    if ((size + page - 1) / page * page == room) return true;
  }
  return false;
}

/* V8's copy of its builtins is the one piece of memory that is executable, is not writable, and has exactly their
 * size. */
static int find_builtins(MovedCode *moved, Mover *mover, const Mapping *memory, Mapping *code) {
  uint64_t size = memory->end - memory->start;
  if (mapping_is_empty(&mover->v8) || memory->protection & PROTECTION_WRITE || size < FEWEST_BUILTINS ||
      size > MOST_BUILTINS)
    return SQLITE_OK;
  Key key = {mover->v8.binary};
  uint32_t id = map_get(&moved->builtins_by_binary, key);
  if (id == NO_ID) {
    V8Builtins found;
    TRY(v8_builtins_find(moved->sources, binary_of(moved, &mover->v8), &found));
    TRY(map_intern(&moved->builtins_by_binary, key, &moved->builtins, &id, found));
  }
  if (!fills_pages(moved->builtins.items[id].size, size)) return SQLITE_OK;
  *code = mapping_between(mover->v8, memory->start, memory->end);
  code->offset = moved->builtins.items[id].offset;
  mover->v8 = (Mapping){0};
  return SQLITE_OK;
}

int moved_code_find(MovedCode *moved, Mover *mover, uint32_t space, const Mapping *memory, bool is_data,
                    Mapping *code) {
  *code = (Mapping){0};
  if (mapping_is_empty(memory)) return SQLITE_OK;
  TRY(find_in_place(moved, mover, space, memory, code));
  if (!is_data) return mapping_is_empty(code) ? find_builtins(moved, mover, memory, code) : SQLITE_OK;
  if (!mapping_is_empty(code)) mover->emptied = *code;
  *code = (Mapping){0};
  return SQLITE_OK;
}

int moved_code_note_file(MovedCode *moved, Mover *mover, uint32_t space, uint64_t start, bool was_there,
                         Mapping *code) {
  Region hole, region;
  *code = (Mapping){0};
  const Mapping *file = mapping_at(moved, space, start, &region);
  if (!file) return SQLITE_OK;
  const Binary *binary = binary_of(moved, file);
  if (!mover->program) mover->program = binary->path;
  if (text_starts_with(binary->module, binary->path == mover->program ? "node" : "libnode.so")) mover->v8 = *file;
  const Mapping *memory = was_there ? mapping_at(moved, space, start - 1, &hole) : NULL;
  if (!memory || binary_of(moved, memory)->kind != BINARY_JIT) return SQLITE_OK;
  if (!continues(file, mapping_at(moved, space, hole.first - 1, &region))) return SQLITE_OK;
  return take_if_code(moved, mapping_between(*file, hole.first, start), code);
}

void moved_code_free(MovedCode *moved) {
  map_free(&moved->parts);
  array_free(&moved->builtins);
  map_free(&moved->builtins_by_binary);
}
