#include "vtab/import/perf/format/task_change.h"

#include "vtab/import/perf/format/sample.h"

enum { KSYMBOL_UNREGISTER = 1, MMAP2_FILE_SIZE = 24, NAMESPACE_SIZE = 16, CGROUP_NAMESPACE = 6 };
enum { MISC_PROC_MAP_TIMEOUT = 1 << 12, MISC_MMAP_DATA = 1 << 13, HUGE_PAGES = 0x40000 };

bool record_is_task_change(uint32_t type) {
  return type == RECORD_FORK || type == RECORD_EXIT || type == RECORD_COMM || type == RECORD_MMAP ||
         type == RECORD_MMAP2 || type == RECORD_KSYMBOL || type == RECORD_NAMESPACES;
}

static void parse_fork_or_exit(const Record *record, Bytes *in, TaskChange *change) {
  change->kind = record->type == RECORD_FORK ? CHANGE_FORK : CHANGE_EXIT;
  change->pid = (int32_t)bytes_u32(in);
  change->parent_pid = (int32_t)bytes_u32(in);
  change->tid = (int32_t)bytes_u32(in);
  change->parent_tid = (int32_t)bytes_u32(in);
  int64_t own_time = in->left >= 8 ? time_of(bytes_u64(in)) : NO_VALUE;
  if (change->time == NO_VALUE) change->time = own_time;
  change->synthesized = record->misc & MISC_FORK_SYNTHESIZED;
}

static int parse_map(const Record *record, Bytes *in, Strings *strings, TaskChange *change) {
  change->kind = CHANGE_MAP;
  change->start = bytes_u64(in);
  change->size = bytes_u64(in);
  change->pgoff = bytes_u64(in);
  if (record->type == RECORD_MMAP2) {
    Bytes file = bytes_take(in, MMAP2_FILE_SIZE, 1); /* device and inode, or a build id after its size */
    change->protection = bytes_u32(in);
    change->has_huge_pages = bytes_u32(in) & HUGE_PAGES;
    if (!file.failed && record->misc & MISC_MMAP_BUILD_ID) {
      TRY(build_id_intern(strings, file.at + 4, file.at[0], &change->build_id));
    } else {
      change->device = (uint64_t)bytes_u32(&file) << 32;
      change->device |= bytes_u32(&file);
      change->inode = bytes_u64(&file);
      change->generation = bytes_u64(&file);
    }
  }
  change->is_data = change->protection ? !(change->protection & PROTECTION_EXECUTE) : record->misc & MISC_MMAP_DATA;
  change->ends_list_early = record->misc & MISC_PROC_MAP_TIMEOUT;
  return strings_intern_path(strings, (const char *)in->at, in->left, &change->name);
}

static int parse_kernel_symbol(Bytes *in, Strings *strings, TaskChange *change) {
  change->kind = CHANGE_KERNEL_SYMBOL;
  change->mode = MODE_KERNEL;
  change->start = bytes_u64(in);
  change->size = bytes_u32(in);
  bytes_skip(in, 2);                                        /* ksym_type */
  if (bytes_u16(in) & KSYMBOL_UNREGISTER) change->size = 0; /* like an unmapped file, it stays until replaced */
  return strings_intern(strings, (const char *)in->at, in->left, &change->name);
}

/* The name stays NULL if the kernel has no cgroup namespaces. */
static int parse_namespaces(Bytes in, Strings *strings, TaskChange *change) {
  change->kind = CHANGE_NAMESPACES;
  uint64_t count = bytes_u64(&in);
  bytes_take(&in, CGROUP_NAMESPACE, NAMESPACE_SIZE);
  uint64_t device = bytes_u64(&in), inode = bytes_u64(&in);
  if (count <= CGROUP_NAMESPACE || in.failed || !inode) return SQLITE_OK;
  return strings_format(strings, &change->name, "%" PRIu64 "/0x%" PRIx64, device, inode);
}

int task_change_parse(const Record *record, Bytes *body, int64_t time, Strings *strings, TaskChange *change) {
  *change = (TaskChange){.mode = record_mode(record), .time = time};
  if (record->type == RECORD_KSYMBOL) return parse_kernel_symbol(body, strings, change);
  if (record->type == RECORD_FORK || record->type == RECORD_EXIT) {
    parse_fork_or_exit(record, body, change);
    return SQLITE_OK;
  }
  change->pid = (int32_t)bytes_u32(body);
  change->tid = (int32_t)bytes_u32(body);
  if (record->type == RECORD_NAMESPACES) return parse_namespaces(*body, strings, change);
  if (record->type != RECORD_COMM) return parse_map(record, body, strings, change);
  change->kind = record->misc & MISC_COMM_EXEC ? CHANGE_EXEC : CHANGE_NAME;
  return strings_intern(strings, (const char *)body->at, body->left, &change->name);
}
