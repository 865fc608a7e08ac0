#include "vtab/binary/plt_stub.h"

#include <elf.h>

/* Instructions have this byte order even where data has the other, except on s390. */
static Bytes little_endian(Bytes code) {
  code.swap = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
  return code;
}

/* Steps over these bytes if they come next. */
static bool accept(Bytes *code, const char *bytes) {
  size_t size = strlen(bytes);
  return code->left >= size && !memcmp(code->at, bytes, size) && bytes_skip(code, size);
}

static uint64_t sign_extended(uint64_t value, int bits) {
  uint64_t sign = UINT64_C(1) << (bits - 1);
  return ((value & (2 * sign - 1)) ^ sign) - sign;
}

static bool decode_x86_64(Bytes code, uint64_t got, PltStub *stub) {
  (void)got;
  Bytes in = little_endian(code);
  accept(&in, "\xf3\x0f\x1e\xfa");                             /* endbr64 */
  if (accept(&in, "\x41\xbb")) bytes_skip(&in, 4);             /* mold's mov $index, %r11d */
  accept(&in, "\xf2");                                         /* bnd */
  bool is_retpoline = accept(&in, "\x4c\x8b\x1d");             /* mov slot(%rip), %r11 */
  if (!is_retpoline && !accept(&in, "\xff\x25")) return false; /* jmp *slot(%rip) */
  uint64_t distance = sign_extended(bytes_u32(&in), 32);
  stub->slot = stub->address + (code.left - in.left) + distance;
  stub->is_short = accept(&in, "\x66\x90") && code.left - in.left == 8;
  stub->size = is_retpoline ? 32 : stub->is_short ? 8 : 16;
  return !in.failed;
}

static bool decode_i386(Bytes code, uint64_t got, PltStub *stub) {
  Bytes in = little_endian(code);
  accept(&in, "\xf3\x0f\x1e\xfb");                            /* endbr32 */
  if (accept(&in, "\xb9")) bytes_skip(&in, 4);                /* mold's mov $offset, %ecx */
  bool is_relative = accept(&in, "\xff\xa3");                 /* jmp *slot(%ebx) */
  if (!is_relative && !accept(&in, "\xff\x25")) return false; /* jmp *slot */
  stub->slot = (uint32_t)((is_relative ? got : 0) + bytes_u32(&in));
  stub->is_short = accept(&in, "\x66\x90") && code.left - in.left == 8;
  stub->size = stub->is_short ? 8 : 16;
  return !in.failed;
}

/* [bti c]; adrp x16, slot; ldr x17, [x16, slot]; [add]; [autia1716]; br x17; [nop] */
static bool decode_aarch64(Bytes code, uint64_t got, PltStub *stub) {
  (void)got;
  Bytes in = little_endian(code);
  uint64_t address = stub->address + (accept(&in, "\x5f\x24\x03\xd5") ? 4 : 0);
  uint32_t adrp = bytes_u32(&in);
  uint32_t ldr = bytes_u32(&in);
  if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) return false;
  uint64_t pages = sign_extended((adrp >> 5 & 0x7ffff) << 2 | (adrp >> 29 & 3), 21);
  stub->slot = (((address >> 12) + pages) << 12) + (uint64_t)(ldr >> 10 & 0xfff) * 8;
  for (int i = 0; i < 3; i++) {
    if (bytes_u32(&in) != 0xd61f0220) continue;
    accept(&in, "\x1f\x20\x03\xd5");
    stub->size = code.left - in.left;
    return true;
  }
  return false;
}

/* [Thumb's bx pc]; add ip, pc, #n; add ip, ip, #n, once or twice; ldr pc, [ip, #n]! */
static bool decode_arm(Bytes code, uint64_t got, PltStub *stub) {
  (void)got;
  Bytes in = little_endian(code);
  if (accept(&in, "\x78\x47")) bytes_skip(&in, 2);
  uint32_t slot = (uint32_t)(stub->address + (code.left - in.left) + 8), word = bytes_u32(&in);
  if (word >> 12 != 0xe28fc) return false;
  for (int i = 0; i < 3 && (!i || word >> 12 == 0xe28cc); i++, word = bytes_u32(&in)) {
    uint64_t twice = (word & 0xff) * UINT64_C(0x100000001); /* so that a shift rotates it */
    slot += (uint32_t)(twice >> 2 * (word >> 8 & 0xf));
  }
  stub->slot = slot + (word & 0xfff);
  stub->size = code.left - in.left;
  return word >> 12 == 0xe5bcf;
}

/* auipc t3, slot; ld or lw t3, slot(t3); jalr t1, t3; nop */
static bool decode_riscv(Bytes code, uint64_t got, PltStub *stub) {
  (void)got;
  Bytes in = little_endian(code);
  uint32_t auipc = bytes_u32(&in);
  uint32_t load = bytes_u32(&in);
  stub->slot = stub->address + sign_extended(auipc & 0xfffff000, 32) + sign_extended(load >> 20, 12);
  stub->size = 16;
  return (auipc & 0xfff) == 0xe17 && (load & 0xfefff) == 0xe2e03;
}

/* larl %r1, slot; and so on */
static bool decode_s390(Bytes code, uint64_t got, PltStub *stub) {
  (void)got;
  code.swap = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
  if (!accept(&code, "\xc0\x10")) return false;
  stub->slot = stub->address + 2 * sign_extended(bytes_u32(&code), 32);
  stub->size = 32;
  return !code.failed;
}

const StubFormat *stub_format_of(uint16_t machine) {
  static const StubFormat formats[] = {{EM_X86_64, 8, decode_x86_64},   {EM_386, 8, decode_i386},
                                       {EM_AARCH64, 4, decode_aarch64}, {EM_ARM, 4, decode_arm},
                                       {EM_RISCV, 4, decode_riscv},     {EM_S390, 4, decode_s390}};
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    if (formats[i].machine == machine) return &formats[i];
  }
  return NULL;
}
