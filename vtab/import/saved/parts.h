/* Restores the parts of a saved file. Each function is in the source file of its name, and may rely on those above
 * it. */
#pragma once

#include "vtab/import/saved/scan.h"

/* If `path` is given and the file was saved from one recording, perf_file shows `path` instead of the recording's. */
int description_restore(Restorer *restorer, const char *path);

int tasks_restore(Restorer *restorer);
int code_restore(Restorer *restorer);
int spaces_restore(Restorer *restorer);
int samples_restore(Restorer *restorer, const char *path);
int losses_restore(Restorer *restorer);
int syscalls_restore(Restorer *restorer);
int data_names_restore(Restorer *restorer);
int counts_restore(Restorer *restorer);
int schedule_restore(Restorer *restorer);

/* The model's id for the file's address space; EMPTY_SPACE after a fault. */
uint32_t scan_space(const Scan *row, int column);
