#include "vtab/binary/elf_search.h"

#include <link.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "vtab/base/file.h"
#include "vtab/binary/debuginfod.h"
#include "vtab/binary/elf_packed.h"

typedef struct {
  const SymbolSources *sources;
  const Binary *binary;
  const char *build_id; /* "" if none is known */
  const char *section;  /* that the file must have; NULL for the code itself */
  DebugLink link;       /* of the code, once that is found */
  ElfFile *found;
  Problem problem; /* the gravest so far, */
  char *culprit;   /* and its file */
} Search;

char *build_id_cache_path(const char *build_id, const char *file_name) {
  const char *home = secure_getenv("HOME");
  return sqlite3_mprintf("%s/.debug/.build-id/%.2s/%s%s", home ? home : "", build_id, build_id + 2, file_name);
}

static bool is_same_build(const Search *search, const ElfFile *file) {
  char build_id[BUILD_ID_TEXT_SIZE];
  elf_build_id(file, build_id);
  if (*search->build_id) return build_ids_match(build_id, search->build_id);
  return !search->link.name || elf_file_crc(file) == search->link.crc;
}

/* Keeps the open file if it is what the search wants, or closes it. Gives what is wrong with it. */
static Problem consider(Search *search, ElfFile *file) {
  bool is_same = is_same_build(search, file), is_whole = elf_is_whole(file);
  if (is_same && is_whole && (search->section ? elf_has_section(file, search->section) : elf_has_code(file))) {
    *search->found = *file;
  } else {
    elf_file_close(file);
  }
  return !is_whole ? PROBLEM_DAMAGED : is_same ? PROBLEM_MISSING : PROBLEM_WRONG_BUILD_ID;
}

/* Takes over `path`, which is NULL when out of memory. */
static int try_path(Search *search, char *path) {
  if (!path) return SQLITE_NOMEM;
  ElfFile file;
  Problem problem = PROBLEM_MISSING;
  if (!search->found->elf && elf_file_open(&file, path, &problem)) problem = consider(search, &file);
  if (search->found->elf && !search->found->path) {
    search->found->path = path;
  } else if (problem > search->problem) {
    sqlite3_free(search->culprit);
    search->culprit = path;
    search->problem = problem;
  } else {
    sqlite3_free(path);
  }
  return SQLITE_OK;
}

static int try_build_id(Search *search, const char *root) {
  static const char *const folders[] = {"/usr/lib/debug", "", "/.debug"};
  static const char *const endings[] = {".debug", "", "/elf", "/debug", "/vdso"};
  const char *id = search->build_id;
  for (size_t folder = 0; *id && folder < (*root ? COUNT_OF(folders) : 1); folder++) {
    for (size_t ending = 0; ending < (*root ? COUNT_OF(endings) : 2); ending++) {
      TRY(try_path(search,
                   sqlite3_mprintf("%s%s/.build-id/%.2s/%s%s", root, folders[folder], id, id + 2, endings[ending])));
    }
  }
  return SQLITE_OK;
}

/* Where debuggers look for the name in the .gnu_debuglink of the file at `path`. */
static int try_link(Search *search, const char *root, const char *path) {
  const char *name = search->link.name;
  if (!name) return SQLITE_OK;
  int folder_size = (int)(path_base_name(path) - path);
  TRY(try_path(search, sqlite3_mprintf("%s%.*s%s", root, folder_size, path, name)));
  TRY(try_path(search, sqlite3_mprintf("%s%.*s.debug/%s", root, folder_size, path, name)));
  return try_path(search, sqlite3_mprintf("%s/usr/lib/debug%.*s%s", root, folder_size, path, name));
}

static int try_recorded_path(Search *search, const char *root) {
  const char *path = search->binary->path, *base = path_base_name(path);
  int size = (int)strlen(path), folder_size = (int)(base - path);
  if (text_ends_with(path, DELETED_MARK)) {
    if (!*root && !*search->build_id) return SQLITE_OK; /* what is there now is another file */
    size -= (int)strlen(DELETED_MARK);
  }
  if (path[0] != '/') return SQLITE_OK;
  TRY(try_path(search, sqlite3_mprintf("%s%.*s", root, size, path)));
  TRY(try_path(search, sqlite3_mprintf("%s/usr/lib/debug%.*s.debug", root, size, path)));
  TRY(try_path(search, sqlite3_mprintf("%s/usr/lib/debug%.*s", root, size, path)));
  TRY(try_path(search, sqlite3_mprintf("%s%.*s.debug/%.*s", root, folder_size, path, size - folder_size, base)));
  if (!*root || !*search->build_id) return SQLITE_OK;
  return try_path(search, sqlite3_mprintf("%s/%.*s", root, size - folder_size, base));
}

/* `root` is symfs, or "" for this machine. */
static int try_root(Search *search, const char *root) {
  const char *release = search->binary->host->release;
  if (*search->build_id || !search->link.name) TRY(try_recorded_path(search, root));
  TRY(try_link(search, root, search->binary->path));
  if (*root) TRY(try_link(search, root, "/"));
  TRY(try_build_id(search, root));
  if (search->binary->kind != BINARY_KERNEL || !release || !*search->build_id) return SQLITE_OK;
  TRY(try_path(search, sqlite3_mprintf("%s/usr/lib/debug/boot/vmlinux-%s", root, release)));
  return try_path(search, sqlite3_mprintf("%s/usr/lib/debug/lib/modules/%s/vmlinux", root, release));
}

/* The vdso has no file, but every process on one kernel has the same. */
static int try_own_vdso(Search *search) {
  const Host *host = search->binary->host;
  const ElfW(Ehdr) *own = (const ElfW(Ehdr) *)getauxval(AT_SYSINFO_EHDR);  // NOLINT(performance-no-int-to-ptr)
  if (search->found->elf || !own || (!*search->build_id && !(host->release && release_is_running(host))))
    return SQLITE_OK;
  size_t size = own->e_shoff + (size_t)own->e_shnum * own->e_shentsize;
  void *copy = sqlite3_malloc64(size);
  if (!copy) return SQLITE_NOMEM;
  ElfFile file;
  if (elf_file_adopt(&file, memcpy(copy, own, size), size)) consider(search, &file);
  return SQLITE_OK;
}

static int try_everywhere(Search *search) {
  static const char *const cached_names[] = {"/elf", "/debug", "/vdso", ""}; /* in old caches the entry is the file */
  const SymbolSources *sources = search->sources;
  if (search->found->elf) return SQLITE_OK;
  if (sources->symfs) TRY(try_root(search, sources->symfs));
  for (size_t i = 0; *search->build_id && i < COUNT_OF(cached_names); i++)
    TRY(try_path(search, build_id_cache_path(search->build_id, cached_names[i])));
  TRY(try_root(search, ""));
  if (search->binary->kind == BINARY_VDSO) TRY(try_own_vdso(search));
  if (search->found->elf || !sources->debuginfod || !*search->build_id) return SQLITE_OK;
  const char *servers = secure_getenv("DEBUGINFOD_URLS");
  if (!servers || !*servers) return sources_note(sources, "DEBUGINFOD_URLS", PROBLEM_NO_SERVER);
  char *fetched;
  TRY(debuginfod_fetch(search->build_id, search->section ? FETCH_DEBUG_FILE : FETCH_CODE, &fetched, sources->job));
  return fetched ? try_path(search, fetched) : SQLITE_OK;
}

static Search search_begin(const SymbolSources *sources, const Binary *binary, const char *found_build_id,
                           const char *section, ElfFile *found) {
  const char *build_id = binary->build_id ? binary->build_id : found_build_id;
  return (Search){sources, binary, build_id, section, .found = found, PROBLEM_MISSING};
}

/* With `is_noted`, a file that was there but of no use is reported unless a good one turned up. */
static int search_end(Search *search, bool is_noted, int rc) {
  if (!rc && is_noted && search->culprit && !search->found->elf)
    rc = sources_note(search->sources, search->culprit, search->problem);
  sqlite3_free(search->culprit);
  return rc;
}

static int try_for_section(Search *search, const ElfFile *code) {
  if (code->path) TRY(try_path(search, sqlite3_mprintf("%s", code->path)));
  search->link = elf_debug_link(code);
  if (code->path) TRY(try_link(search, "", code->path));
  bool can_be_checked = *search->build_id || search->link.name;
  return can_be_checked || !code->elf ? try_everywhere(search) : SQLITE_OK;
}

int elf_find_with_section(const SymbolSources *sources, const Binary *binary, const ElfPair *pair, const char *section,
                          ElfFile *found) {
  Search search = search_begin(sources, binary, pair->build_id, section, found);
  return search_end(&search, pair->code.elf, try_for_section(&search, &pair->code));
}

int elf_find_supplement(const SymbolSources *sources, const Binary *binary, const ElfFile *debug, const char *path,
                        const char *build_id, ElfFile *found) {
  Binary supplement = {BINARY_FILE, .path = path, .build_id = build_id, .host = binary->host};
  Search search = search_begin(sources, &supplement, "", ".debug_str", found);
  char *real = *path != '/' && debug->path ? realpath(debug->path, NULL) : NULL;
  int rc =
      real ? try_path(&search, sqlite3_mprintf("%.*s%s", (int)(path_base_name(real) - real), real, path)) : SQLITE_OK;
  free(real);
  return search_end(&search, true, rc ? rc : try_everywhere(&search));
}

/* Without a build id, a file is trusted if the user put it under symfs, or if it predates a recording made here. */
static bool may_have_changed(const Binary *binary, const ElfFile *file) {
  struct stat used, local;
  if (binary->build_id || !file->elf || fstat(file->fd, &used) || stat(binary->path, &local)) return false;
  if (used.st_dev != local.st_dev || used.st_ino != local.st_ino) return false;
  return used.st_mtime > binary->recorded_at || !release_is_running(binary->host);
}

bool path_is_injected(const char *path) {
  const char *name = path_base_name(path);
  return text_starts_with(name, "jitted-") && !strcmp(name + 7 + strspn(name + 7, "0123456789-"), ".so");
}

static uint64_t bss_address_of(const ElfFile *file) {
  GElf_Shdr header;
  for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
    const char *name = gelf_getshdr(section, &header) ? elf_section_name(file, &header) : NULL;
    if (name && !strcmp(name, ".bss")) return header.sh_addr;
  }
  return UINT64_MAX;
}

int elf_pair_find(const SymbolSources *sources, const Binary *binary, BinaryStatus *status, ElfPair *pair) {
  Search search = search_begin(sources, binary, status->found_build_id, NULL, &pair->code);
  TRY(search_end(&search, false, try_everywhere(&search)));
  if (pair->code.elf) elf_build_id(&pair->code, status->found_build_id);
  memcpy(pair->build_id, status->found_build_id, sizeof pair->build_id);
  TRY(elf_find_with_section(sources, binary, pair, ".symtab", &pair->symbols));
  pair->is_injected = path_is_injected(binary->path);
  if (pair->code.elf) {
    status->problem = pair->symbols.elf ? PROBLEM_NO_SYMBOL : PROBLEM_STRIPPED;
  } else {
    status->problem = pair->symbols.elf ? PROBLEM_ONLY_DEBUG_FILE : search.problem;
    pair->bss_address = bss_address_of(&pair->symbols);
  }
  status->is_unverified = may_have_changed(binary, &pair->code);
  GElf_Shdr header;
  status->dwarf_size = elf_section_named(&pair->symbols, ".debug_info", &header) ? header.sh_size : 0;
  if (pair->symbols.elf || !elf_has_section(&pair->code, MINI_DEBUG_INFO)) return SQLITE_OK;
  TRY(elf_open_mini_debug_info(&pair->code, &pair->symbols));
  return pair->symbols.elf ? SQLITE_OK : sources_note(sources, binary->path, PROBLEM_DAMAGED_DEBUG_DATA);
}

void elf_pair_close(ElfPair *pair) {
  elf_file_close(&pair->code);
  elf_file_close(&pair->symbols);
}
