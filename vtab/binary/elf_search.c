#include "vtab/binary/elf_search.h"

#include <link.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "vtab/base/file.h"
#include "vtab/binary/debuginfod.h"
#include "vtab/binary/elf_packed.h"
#include "vtab/binary/zip.h"

typedef struct {
  const SymbolSources *sources;
  const Binary *binary;
  const char *build_id; /* "" if none is known */
  const char *section;  /* a section that the file must have; NULL in a search for the code */
  DebugLink link;       /* of the code, once that is found */
  ElfFile *found;
  Problem problem; /* the most serious problem so far */
  char *culprit;   /* the path of the file that has it */
  bool is_absent;  /* the debuginfod servers answered that they lack the file */
} Search;

char *build_id_cache_path(const char *build_id, const char *file_name) {
  const char *home = secure_getenv("HOME");
  return sqlite3_mprintf("%s/.debug/.build-id/%.2s/%s%s", home ? home : "", build_id, build_id + 2, file_name);
}

int size_without_deleted_mark(const char *path) {
  return (int)(strlen(path) - (text_ends_with(path, DELETED_MARK) ? strlen(DELETED_MARK) : 0));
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

static int open_and_consider(Search *search, const char *path, Problem *problem) {
  ElfFile file;
  if (!elf_file_open(&file, path, problem, search->sources->job) && *problem == PROBLEM_MISSING &&
      strstr(path, MEMBER_MARK))
    TRY(zip_open_library(&file, path, problem, search->sources->job));
  if (file.elf) *problem = consider(search, &file);
  return SQLITE_OK;
}

/* Takes ownership of `path`, which is NULL when out of memory. */
static int try_path(Search *search, char *path) {
  if (!path) return SQLITE_NOMEM;
  Problem problem = PROBLEM_MISSING;
  int rc = search->found->elf ? SQLITE_OK : open_and_consider(search, path, &problem);
  if (search->found->elf && !search->found->path) {
    search->found->path = path;
  } else if (problem > search->problem) {
    sqlite3_free(search->culprit);
    search->culprit = path;
    search->problem = problem;
  } else {
    sqlite3_free(path);
  }
  return rc;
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
  int size = size_without_deleted_mark(path), folder_size = (int)(base - path);
  bool is_elsewhere = search->binary->found_path || (!*root && path[size]);
  if (is_elsewhere && !*search->build_id) return SQLITE_OK; /* what is there now may be another file */
  if (path[0] != '/') return SQLITE_OK;
  TRY(try_path(search, sqlite3_mprintf("%s%.*s", root, size, path)));
  TRY(try_path(search, sqlite3_mprintf("%s/usr/lib/debug%.*s.debug", root, size, path)));
  TRY(try_path(search, sqlite3_mprintf("%s/usr/lib/debug%.*s", root, size, path)));
  TRY(try_path(search, sqlite3_mprintf("%s%.*s.debug/%.*s", root, folder_size, path, size - folder_size, base)));
  if (!*root || !*search->build_id) return SQLITE_OK;
  const char *member = strstr(path, MEMBER_MARK),
             *archive = member ? memrchr(path, '/', (size_t)(member - path)) : NULL;
  if (archive) TRY(try_path(search, sqlite3_mprintf("%s%.*s", root, size - (int)(archive - path), archive)));
  return try_path(search, sqlite3_mprintf("%s/%.*s", root, size - folder_size, base));
}

/* Tries the places where perf looks for the kernel's file. */
static int try_vmlinux(Search *search, const char *root) {
  static const char *const by_release[] = {"%s/boot/vmlinux-%s", "%s/usr/lib/debug/boot/vmlinux-%s",
                                           "%s/lib/modules/%s/build/vmlinux", "%s/usr/lib/debug/lib/modules/%s/vmlinux",
                                           "%s/usr/lib/debug/boot/vmlinux-%s.debug"};
  const char *release = search->binary->host->release;
  TRY(try_path(search, sqlite3_mprintf("%s/vmlinux", *root ? root : ".")));
  TRY(try_path(search, sqlite3_mprintf("%s/boot/vmlinux", root)));
  for (size_t i = 0; release && i < COUNT_OF(by_release); i++)
    TRY(try_path(search, sqlite3_mprintf(by_release[i], root, release)));
  return SQLITE_OK;
}

/* `root` is symfs, or "" for this machine. */
static int try_root(Search *search, const char *root) {
  if (*search->build_id || !search->link.name) TRY(try_recorded_path(search, root));
  TRY(try_link(search, root, search->binary->path));
  if (*root) TRY(try_link(search, root, "/"));
  TRY(try_build_id(search, root));
  return search->binary->kind == BINARY_KERNEL && *search->build_id ? try_vmlinux(search, root) : SQLITE_OK;
}

/* The vdso has no file, but all processes on one kernel have the same vdso, so this process's copy may serve. */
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

static int try_this_machine(Search *search) {
  static const char *const cached_names[] = {"/elf", "/debug", "/vdso", ""}; /* in old caches the entry is the file */
  const Binary *binary = search->binary;
  if (search->found->elf || binary->doubt >= DOUBT_REPLACED) return SQLITE_OK;
  if (binary->found_path && !search->link.name) TRY(try_path(search, sqlite3_mprintf("%s", binary->found_path)));
  if (search->sources->symfs) TRY(try_root(search, search->sources->symfs));
  for (size_t i = 0; *search->build_id && i < COUNT_OF(cached_names); i++)
    TRY(try_path(search, build_id_cache_path(search->build_id, cached_names[i])));
  TRY(try_root(search, ""));
  return binary->kind == BINARY_VDSO ? try_own_vdso(search) : SQLITE_OK;
}

static int try_everywhere(Search *search) {
  const SymbolSources *sources = search->sources;
  TRY(try_this_machine(search));
  if (search->found->elf || !sources->debuginfod || !*search->build_id) return SQLITE_OK;
  char *fetched;
  TRY(debuginfod_fetch(sources, search->build_id, search->section ? FETCH_DEBUG_FILE : FETCH_CODE, &fetched,
                       &search->is_absent));
  if (!fetched) return SQLITE_OK;
  Problem problem;
  int rc = open_and_consider(search, fetched, &problem);
  if (search->found->elf) {
    search->found->path = fetched;
    return rc;
  }
  if (!rc && problem != PROBLEM_MISSING) rc = sources_note(sources, fetched, PROBLEM_BAD_DOWNLOAD);
  sqlite3_free(fetched);
  return rc;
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

int elf_find_code(const SymbolSources *sources, const Binary *binary, ElfFile *found) {
  Search search = search_begin(sources, binary, "", NULL, found);
  return search_end(&search, false, try_this_machine(&search));
}

/* Without a build id, a file is trusted only if the user put it under symfs, or if it is older than the recording and
 * this machine runs the recorded kernel release. */
static int check_age(const Binary *binary, const ElfFile *file, BinaryStatus *status) {
  struct stat used, local;
  status->is_unverified = binary->doubt == DOUBT_OTHER_INODE;
  if (binary->build_id || !file->elf || fstat(file->fd, &used)) return SQLITE_OK;
  char *path = file->image ? zip_archive_path(binary->path) : sqlite3_mprintf("%s", binary->path);
  if (!path) return SQLITE_NOMEM;
  if (!stat(path, &local) && used.st_dev == local.st_dev && used.st_ino == local.st_ino)
    status->is_unverified |= used.st_mtime > binary->recorded_at || !release_is_running(binary->host);
  sqlite3_free(path);
  return SQLITE_OK;
}

/* Why an address would have no name. `problem` is what came of the search for the code. */
static Problem problem_of(const Binary *binary, const ElfPair *pair, Problem problem, bool is_absent) {
  if (binary->doubt >= DOUBT_REPLACED) return binary->doubt == DOUBT_REPLACED ? PROBLEM_REPLACED : PROBLEM_SHARED_PATH;
  if (pair->symbols.elf) return pair->code.elf ? PROBLEM_NO_SYMBOL : PROBLEM_ONLY_DEBUG_FILE;
  if (pair->code.elf) return is_absent ? PROBLEM_STRIPPED_ON_SERVERS : PROBLEM_STRIPPED;
  return is_absent && problem == PROBLEM_MISSING ? PROBLEM_MISSING_ON_SERVERS : problem;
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
  Search symbols = search_begin(sources, binary, pair->build_id, ".symtab", &pair->symbols);
  TRY(search_end(&symbols, pair->code.elf, try_for_section(&symbols, &pair->code)));
  pair->is_injected = path_is_injected(binary->path);
  if (!pair->code.elf) pair->bss_address = bss_address_of(&pair->symbols);
  status->problem = problem_of(binary, pair, search.problem, symbols.is_absent);
  TRY(check_age(binary, &pair->code, status));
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
