#include "vtab/import/perf/format/attr.h"

#include "vtab/import/perf/format/format.h"

enum {
  FLAG_INHERIT = 1,
  FLAG_FREQ = 10,
  FLAG_ENABLE_ON_EXEC = 12,
  FLAG_SAMPLE_ID_ALL = 18,
  FLAG_EXCLUDE_CALLCHAIN_USER = 22,
  FLAG_USE_CLOCKID = 25,
  FLAG_WRITE_BACKWARD = 27
};

static const int exclusion_flags[] = {4 /* user */, 5 /* kernel */, 6 /* hv */, 7 /* idle */, 19 /* host */};

static void measure_head(Attr *attr) {
  const uint64_t before_id = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR;
  const uint64_t head = SAMPLE_IDENTIFIER | before_id | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_PERIOD;
  attr->head_size = (uint8_t)fields_size(attr->sample_type & head);
  attr->id_offset = attr->sample_type & SAMPLE_IDENTIFIER ? 0 : (uint8_t)fields_size(attr->sample_type & before_id);
}

Attr attr_parse(Bytes stored) {
  Bytes *in = &stored;
  Attr attr = {0};
  attr.type = bytes_u32(in);
  bytes_skip(in, 4); /* size */
  attr.config = bytes_u64(in);
  attr.sample_period = bytes_u64(in);
  attr.sample_type = bytes_u64(in);
  attr.read_format = bytes_u64(in);
  uint64_t flags = bytes_u64(in);
  bytes_skip(in, 8); /* wakeup_events, bp_type */
  attr.config1 = bytes_u64(in);
  attr.config2 = bytes_u64(in);
  attr.branch_sample_type = bytes_u64(in);
  attr.sample_regs_user = bytes_u64(in);
  bytes_skip(in, 4); /* sample_stack_user */
  attr.clockid = (int32_t)bytes_u32(in);
  attr.sample_regs_intr = bytes_u64(in);
  bytes_skip(in, 4); /* aux_watermark */
  attr.sample_max_stack = bytes_u16(in);

  for (size_t i = 0; i < COUNT_OF(exclusion_flags); i++) {
    attr.exclusions |= (uint32_t)bit_field(flags, in->swap, exclusion_flags[i], 1) << i;
  }
  attr.write_backward = bit_field(flags, in->swap, FLAG_WRITE_BACKWARD, 1);
  attr.inherit = bit_field(flags, in->swap, FLAG_INHERIT, 1);
  attr.freq = bit_field(flags, in->swap, FLAG_FREQ, 1);
  attr.enable_on_exec = bit_field(flags, in->swap, FLAG_ENABLE_ON_EXEC, 1);
  attr.sample_id_all = bit_field(flags, in->swap, FLAG_SAMPLE_ID_ALL, 1);
  attr.exclude_callchain_user = bit_field(flags, in->swap, FLAG_EXCLUDE_CALLCHAIN_USER, 1);
  attr.use_clockid = bit_field(flags, in->swap, FLAG_USE_CLOCKID, 1);
  measure_head(&attr);
  return attr;
}
