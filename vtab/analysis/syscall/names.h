/* The names of system calls, from libseccomp, and of their errors, from the C library. */
#pragma once

#include "vtab/analysis/syscall/abi.h"

/* Start with only `strings` set, which pools the names. libseccomp is loaded when the first name is asked for. */
typedef struct {
  Strings *strings;
  bool has_tried;
  void *library;
  uint32_t (*find_architecture)(const char *name);
  char *(*find_call)(uint32_t architecture, int number);
} SyscallNames;

/* *name is NULL without libseccomp, or if that does not know the call. */
int syscall_name(SyscallNames *names, Abi abi, int64_t number, const char **name);

/* A name such as ENOENT, or else "errno" and the number. */
int syscall_error_name(SyscallNames *names, Abi abi, int error, const char **name);

bool syscall_names_are_installed(void);
void syscall_names_free(SyscallNames *names);
