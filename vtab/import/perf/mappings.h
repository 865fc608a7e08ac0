/* Turns the changes that map something (MMAP and KSYMBOL records, and JIT code) into binaries and mappings. */
#pragma once

#include "vtab/import/perf/mapped_files.h"
#include "vtab/import/perf/runtime_code.h"

/* What a run's mappings have in common. Start with only `builder` set. */
typedef struct {
  Builder *builder;
  uint32_t run;
  const Host *host;
  ARRAY(const char *) build_ids; /* of all its files, since each lists only the binaries that it has samples in */
  Map build_id_by_path;
  Runtimes runtimes; /* the caller starts these two once the run has begun */
  MappedFiles files;
} Mapper;

bool change_maps_kernel(const TaskChange *change);

/* Describes the recording's machine. `kernel` is the change that maps the kernel; its name is NULL if there is none. */
int host_describe(const Mapper *mapper, const Recording *recording, const TaskChange *kernel, Host *host);

int mapper_add_build_ids(Mapper *mapper, const Recording *recording);

/* Adds the run to the model. `recording` is its first file. */
int mapper_begin_run(Mapper *mapper, Recording *recording, const TaskChange *kernel, bool follows_tasks);

int mapper_apply(Mapper *mapper, Recording *recording, const TaskChange *change);
void mapper_free(Mapper *mapper);
