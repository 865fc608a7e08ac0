#include "vtab/binary/dwarf_file.h"

#include <elfutils/libdwelf.h>
#include <setjmp.h>

#include "vtab/binary/elf_packed.h"

static _Thread_local jmp_buf *innermost_guard; /* libdw's handler takes no argument */

__attribute__((noreturn)) static void leave_for_lack_of_memory(void) { longjmp(*innermost_guard, 1); }

int dwarf_guarded(int (*work)(void *context), void *context) {
  jmp_buf guard, *outer = innermost_guard;
  innermost_guard = &guard;
  if (setjmp(guard)) {
    innermost_guard = outer;
    return SQLITE_NOMEM;
  }
  int rc = work(context);
  innermost_guard = outer;
  return rc;
}

/* libdw reads on past a section whose last string has no end. */
static int end_strings(const SymbolSources *sources, const ElfFile *file) {
  static const char *const names[] = {".debug_str", ".debug_line_str", ".zdebug_str", ".zdebug_line_str"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    Elf_Data *data = elf_getdata(elf_section_named(file, names[i], &(GElf_Shdr){0}), NULL);
    char *last = data && data->d_buf && data->d_size ? (char *)data->d_buf + data->d_size - 1 : NULL;
    if (!last || !*last) continue;
    *last = '\0';
    TRY(sources_note(sources, elf_file_name(file), PROBLEM_DAMAGED_DEBUG_DATA));
  }
  return SQLITE_OK;
}

static int begin_dwarf(const SymbolSources *sources, ElfFile *file, Dwarf **dwarf) {
  TRY(elf_unpack_zstd_sections(file));
  *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
  if (!*dwarf) return sources_note(sources, elf_file_name(file), PROBLEM_DAMAGED_DEBUG_DATA);
  dwarf_new_oom_handler(*dwarf, leave_for_lack_of_memory);
  return end_strings(sources, file);
}

int dwarf_file_open(const SymbolSources *sources, const Binary *binary, const ElfPair *pair, const char *section,
                    DwarfFile *file) {
  TRY(elf_find_with_section(sources, binary, pair, section, &file->file));
  return file->file.elf ? begin_dwarf(sources, &file->file, &file->dwarf) : SQLITE_OK;
}

/* Left to itself, libdw would map whatever the link names, of whatever build. */
int dwarf_file_add_supplement(const SymbolSources *sources, const Binary *binary, DwarfFile *file) {
  const char *path, *build_id = NULL;
  const void *id;
  ssize_t id_size = file->dwarf ? dwelf_dwarf_gnu_debugaltlink(file->dwarf, &path, &id) : 0;
  if (!id_size) return SQLITE_OK;
  if (id_size > 0) TRY(build_id_intern(sources->strings, id, (size_t)id_size, &build_id));
  if (build_id) TRY(elf_find_supplement(sources, binary, &file->file, path, build_id, &file->supplement_file));
  if (file->supplement_file.elf) TRY(begin_dwarf(sources, &file->supplement_file, &file->supplement));
  if (file->supplement) {
    dwarf_setalt(file->dwarf, file->supplement);
    return SQLITE_OK;
  }
  dwarf_end(file->dwarf);
  file->dwarf = NULL;
  return sources_note(sources, elf_file_name(&file->file), PROBLEM_NO_SUPPLEMENT);
}

void dwarf_file_close(DwarfFile *file) {
  dwarf_end(file->dwarf);
  dwarf_end(file->supplement);
  elf_file_close(&file->file);
  elf_file_close(&file->supplement_file);
  *file = (DwarfFile){0};
}
