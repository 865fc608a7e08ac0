#include "vtab/analysis/syscall/names.h"

#include <errno.h>
#include <stdlib.h>

#include "vtab/base/library.h"

/* Up to here, errors have the same numbers on every architecture. */
enum { LAST_COMMON_ERROR = 34 };

/* Most architectures share one generic numbering of the higher errors. This is false if perfsql itself is built for one
 * that does not. */
enum { HOST_HAS_GENERIC_ERRORS = ENOSYS == 38 };

static void load(SyscallNames *names) {
  names->has_tried = true;
  names->library = library_open(library_file("PERFSQL_SECCOMP", "libseccomp.so.2"));
  if (names->library && IMPORT_FUNCTION(names->library, names->find_architecture, "seccomp_arch_resolve_name"))
    IMPORT_FUNCTION(names->library, names->find_call, "seccomp_syscall_resolve_num_arch");
}

int syscall_name(SyscallNames *names, Abi abi, int64_t number, const char **name) {
  *name = NULL;
  /* libseccomp gives negative numbers a meaning of its own, and takes architecture 0 for the one that it runs on. */
  if (abi == ABI_UNKNOWN || number < 0 || number > INT32_MAX) return SQLITE_OK;
  if (!names->has_tried) load(names);
  uint32_t architecture = names->find_call ? names->find_architecture(abi_names[abi]) : 0;
  char *found = architecture ? names->find_call(architecture, (int)number) : NULL;
  int rc = found ? strings_intern(names->strings, found, SIZE_MAX, name) : SQLITE_OK;
  free(found);
  return rc;
}

/* Tracepoints see these, but the kernel does not mean them to reach a program, so no C library names them. */
static const char *internal_error_name(int error) {
  switch (error) {
    case 512:
      return "ERESTARTSYS";
    case 513:
      return "ERESTARTNOINTR";
    case 514:
      return "ERESTARTNOHAND";
    case 515:
      return "ENOIOCTLCMD";
    case 516:
      return "ERESTART_RESTARTBLOCK";
    case 524:
      return "ENOTSUPP";
    default:
      return NULL;
  }
}

/* Converts a MIPS error to the generic numbering, or gives 0 if it has no generic number. */
static int generic_error_of_mips(int error) {
  static const struct {
    int16_t first, last, generic;
  } runs[] = {{35, 44, 42},    {45, 45, 35},    {46, 46, 37},    {50, 55, 52},    {59, 71, 59},     {73, 73, 73},
              {74, 74, 72},    {77, 77, 74},    {78, 78, 36},    {79, 88, 75},    {89, 89, 38},     {90, 90, 40},
              {91, 92, 85},    {93, 93, 39},    {94, 99, 87},    {120, 134, 93},  {135, 135, 117},  {137, 140, 118},
              {143, 151, 108}, {158, 158, 125}, {159, 160, 123}, {161, 168, 126}, {1133, 1133, 122}};
  for (size_t i = 0; i < COUNT_OF(runs); i++) {
    if (error >= runs[i].first && error <= runs[i].last) return runs[i].generic + error - runs[i].first;
  }
  return 0;
}

/* The C library's number for a recorded error, or 0 if that cannot be told. */
static int host_error(Abi abi, int error) {
  if (error <= LAST_COMMON_ERROR) return error;
  if (abi == ABI_UNKNOWN || !HOST_HAS_GENERIC_ERRORS) return 0;
  return abi >= ABI_MIPS ? generic_error_of_mips(error) : error;
}

int syscall_error_name(SyscallNames *names, Abi abi, int error, const char **name) {
  const char *(*name_of)(int) = NULL; /* glibc has it since 2.32 */
  const char *known = internal_error_name(error);
  int number = host_error(abi, error);
  if (!known && number && IMPORT_FUNCTION(RTLD_DEFAULT, name_of, "strerrorname_np")) known = name_of(number);
  return known ? strings_intern(names->strings, known, SIZE_MAX, name)
               : strings_format(names->strings, name, "errno %d", error);
}

bool syscall_names_are_installed(void) {
  SyscallNames names = {0};
  load(&names);
  bool is_found = names.find_call != NULL;
  syscall_names_free(&names);
  return is_found;
}

void syscall_names_free(SyscallNames *names) {
  library_close(names->library);
  *names = (SyscallNames){0};
}
