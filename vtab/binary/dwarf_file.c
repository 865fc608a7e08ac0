#include "vtab/binary/dwarf_file.h"

#include <elfutils/libdwelf.h>
#include <setjmp.h>

#include "vtab/binary/dwarf_bytes.h"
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

/* libdw has already decompressed the section, whichever form it had. */
static Elf_Data *section_data(const ElfFile *file, const char *name) {
  return elf_getdata(elf_section_maybe_packed(file, name), NULL);
}

Bytes dwarf_file_section(const DwarfFile *file, const char *name) {
  return bytes_of_data(&file->file, section_data(&file->file, name));
}

/* Ends each section of strings with a NUL, since libdw would otherwise read past it. */
static int end_strings(const SymbolSources *sources, const ElfFile *file) {
  static const char *const names[] = {".debug_str", ".debug_line_str", ".debug_str.dwo"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    Elf_Data *data = section_data(file, names[i]);
    char *last = data && data->d_buf && data->d_size ? (char *)data->d_buf + data->d_size - 1 : NULL;
    if (!last || !*last) continue;
    *last = '\0';
    TRY(sources_note(sources, elf_file_name(file), PROBLEM_DAMAGED_DEBUG_DATA));
  }
  return SQLITE_OK;
}

static Dwarf *begin_guarded(const ElfFile *file) {
  Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
  if (dwarf) dwarf_new_oom_handler(dwarf, leave_for_lack_of_memory);
  return dwarf;
}

int dwarf_begin_checked(const SymbolSources *sources, ElfFile *file, Dwarf **dwarf) {
  return (*dwarf = begin_guarded(file)) ? end_strings(sources, file) : SQLITE_OK;
}

/* Hides the large sections about variables and macros, since libdw reads and decompresses every section that it knows
 * by name. */
static void hide_unused_sections(const ElfFile *file) {
  static const char *const unused[] = {
      ".debug_loc", ".debug_loclists", ".debug_macro", ".debug_macinfo", ".debug_pubnames", ".debug_aranges", NULL};
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
    const char *name = gelf_getshdr(section, &header) ? elf_section_name(file, &header) : NULL;
    if (!name || !text_is_one_of(name, unused)) continue;
    header.sh_name = 0;
    gelf_update_shdr(section, &header);
  }
}

static int begin_dwarf(const SymbolSources *sources, ElfFile *file, Dwarf **dwarf) {
  hide_unused_sections(file);
  TRY(elf_unpack_debug_sections(file, sources->job));
  TRY(dwarf_begin_checked(sources, file, dwarf));
  return *dwarf ? SQLITE_OK : sources_note(sources, elf_file_name(file), PROBLEM_DAMAGED_DEBUG_DATA);
}

int dwarf_file_open(const SymbolSources *sources, const Binary *binary, const ElfPair *pair, const char *section,
                    DwarfFile *file) {
  TRY(elf_find_with_section(sources, binary, pair, section, &file->file));
  if (!file->file.elf) return SQLITE_OK;
  size_t size = (size_t)size_without_deleted_mark(binary->path);
  TRY(strings_intern_path(sources->strings, binary->path, size, &file->recorded_path));
  return begin_dwarf(sources, &file->file, &file->dwarf);
}

/* dwz makes a supplement with only strings if the programs share nothing else, and libdw refuses such a file. But it
 * accepts any file with a .debug_frame, and never reads a supplement's. So the build id note, which has already been
 * checked, is given that name. */
static void disguise_if_only_strings(const ElfFile *file) {
  static const char disguise[] = ".debug_frame";
  GElf_Shdr header;
  if (elf_has_section(file, ".debug_info") || !elf_has_section(file, ".debug_str") ||
      !elf_section_named(file, ".note.gnu.build-id", &header))
    return;
  memcpy((char *)elf_section_name(file, &header), disguise, sizeof disguise);
}

/* The supplement is found here, because libdw would map whatever file the link names, without checking its build id. */
int dwarf_file_add_supplement(const SymbolSources *sources, const Binary *binary, DwarfFile *file) {
  const char *path, *build_id = NULL;
  const void *id;
  ssize_t id_size = file->dwarf ? dwelf_dwarf_gnu_debugaltlink(file->dwarf, &path, &id) : 0;
  if (!id_size) return SQLITE_OK;
  if (id_size > 0) TRY(build_id_intern(sources->strings, id, (size_t)id_size, &build_id));
  if (build_id) TRY(elf_find_supplement(sources, binary, &file->file, path, build_id, &file->supplement_file));
  if (file->supplement_file.elf) {
    disguise_if_only_strings(&file->supplement_file);
    TRY(begin_dwarf(sources, &file->supplement_file, &file->supplement));
  }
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

int dwarf_handle_open(DwarfHandle *handle, const DwarfFile *file) {
  if (!(handle->dwarf = begin_guarded(&file->file))) return SQLITE_NOMEM; /* it opened once, so memory ran out */
  if (!file->supplement) return SQLITE_OK;
  if (!(handle->supplement = begin_guarded(&file->supplement_file))) return SQLITE_NOMEM;
  dwarf_setalt(handle->dwarf, handle->supplement);
  return SQLITE_OK;
}

void dwarf_handle_close(DwarfHandle *handle) {
  dwarf_end(handle->dwarf);
  dwarf_end(handle->supplement);
  *handle = (DwarfHandle){0};
}
