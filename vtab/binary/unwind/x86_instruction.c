/* Decodes x86-64 instructions, as far as instruction.h needs. */
#include "vtab/binary/unwind/instruction.h"

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8, RSP = 4, RBP = 5, NO_REGISTER = 16 };
enum { MAP_PLAIN, MAP_0F, MAP_0F38, MAP_0F3A };

/* One letter for each opcode says what follows it. A dot is nothing, and m is a ModRM operand. b is a constant of 1
 * byte, and z one of usually 4; B and Z are an operand and then such a constant. v is a constant as wide as the
 * register, and o is an address. g is an operand, with a constant if the instruction is a test. x marks an opcode that
 * traps or is not decoded. */
// clang-format off
static const char plain_layouts[] =
    "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx"
    "xxxxxxxxxxxxxxxx" "................" "xxxmxxxxzZbB...." "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm" "..........x....." "oooo....bz......" "bbbbbbbbvvvvvvvv"
    "BBx.xxBZx.xxxbxx" "mmmmxxx.mmmmmmmm" "bbbbbbbbzzxb...." "xxxxx.gg......mm";
static const char escaped_layouts[] =
    "mmmmx.xxxxxxxmxx" "mmmmmmmmmmmmmmmm" "xxxxxxxxmmmmmmmm" "x.x.xxxxxxxxxxxx"
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmmmmmmm"
    "zzzzzzzzzzzzzzzz" "mmmmmmmmmmmmmmmm" "xx.mBmxxxxxmBmmm" "mmmmmmmmmxBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmx";
// clang-format on

typedef struct {
  uint8_t map, opcode, rex;
  bool is_vector, has_short_operands, has_short_addresses;
  uint8_t reg;  /* the operand's middle field, which for some opcodes chooses the operation */
  uint8_t base; /* NO_REGISTER unless the operand is a register, or memory at a register and a displacement */
  bool is_in_memory;
  int64_t displacement, constant;
} Fields;

static int64_t take_signed(Bytes *code, int size) {
  uint64_t value = 0;
  for (int i = 0; i < size; i++) value |= (uint64_t)bytes_u8(code) << 8 * i;
  return size ? signed_bits(value, 0, 8 * size) : 0;
}

static void take_opcode(Bytes *code, Fields *fields) {
  static const uint8_t prefixes[] = {0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65, 0x66, 0x67, 0xf0, 0xf2, 0xf3};
  uint8_t byte;
  while (memchr(prefixes, byte = bytes_u8(code), sizeof prefixes)) {
    fields->has_short_operands |= byte == 0x66;
    fields->has_short_addresses |= byte == 0x67;
  }
  if (byte >> 4 == 4) {
    fields->rex = byte;
    byte = bytes_u8(code);
  }
  if (byte == 0xc5 || byte == 0xc4 || byte == 0x62) { /* VEX in two or three bytes, or EVEX */
    uint8_t first = bytes_u8(code);
    fields->is_vector = true;
    fields->map = byte == 0xc5 ? MAP_0F : first & 7;
    bytes_skip(code, byte == 0xc5 ? 0 : byte == 0xc4 ? 1 : 2);
    byte = bytes_u8(code);
  } else if (byte == 0x0f) {
    byte = bytes_u8(code);
    fields->map = byte == 0x38 ? MAP_0F38 : byte == 0x3a ? MAP_0F3A : MAP_0F;
    if (fields->map != MAP_0F) byte = bytes_u8(code);
  }
  fields->opcode = byte;
}

static char layout_of(const Fields *fields) {
  if (fields->map == MAP_PLAIN) return fields->is_vector ? 'x' : plain_layouts[fields->opcode];
  if (fields->map != MAP_0F) return fields->map == MAP_0F3A ? 'B' : 'm';
  return escaped_layouts[fields->opcode];
}

static void take_operand(Bytes *code, Fields *fields) {
  uint8_t modrm = bytes_u8(code), mode = modrm >> 6, base = modrm & 7;
  bool has_index = false;
  fields->reg = (modrm >> 3 & 7) | (fields->rex & REX_R ? 8 : 0);
  fields->is_in_memory = mode != 3;
  if (fields->is_in_memory && base == RSP) {
    uint8_t scaled_index = bytes_u8(code);
    has_index = (scaled_index >> 3 & 7) != RSP || fields->rex & REX_X;
    base = scaled_index & 7;
  }
  bool lacks_base = mode == 0 && base == RBP;
  fields->displacement = take_signed(code, mode == 1 ? 1 : mode == 2 || lacks_base ? 4 : 0);
  fields->base = has_index || lacks_base ? NO_REGISTER : base | (fields->rex & REX_B ? 8 : 0);
}

static int constant_size(const Fields *fields, char layout) {
  int usual = fields->has_short_operands && !(fields->rex & REX_W) ? 2 : 4;
  // clang-format off
  switch (layout) {
    case 'b': case 'B': return 1;
    case 'z': case 'Z': return usual;
    case 'v': return fields->rex & REX_W ? 8 : usual;
    case 'o': return fields->has_short_addresses ? 4 : 8;
    case 'g': return (fields->reg & 7) > 1 ? 0 : fields->opcode & 1 ? usual : 1;
    default: return 0;
  }
  // clang-format on
}

static FrameRegister register_of(uint8_t number) { return number == RSP ? REG_SP : number == RBP ? REG_FP : REG_OTHER; }

static void add_push(Instruction *instruction, FrameRegister pushed) {
  instruction_add(instruction, (Effect){EFFECT_SET, REG_SP, REG_SP, -8});
  instruction_add(instruction, (Effect){EFFECT_STORE, pushed, REG_SP});
}

static void add_pop(Instruction *instruction, FrameRegister popped) {
  instruction_add(instruction, (Effect){EFFECT_SET, REG_SP, REG_SP, 8});
  instruction_add(instruction, (Effect){EFFECT_LOAD, popped, REG_SP, -8});
}

static void add_stack_effects(const Fields *fields, Instruction *instruction) {
  uint8_t opcode = fields->opcode;
  FrameRegister in_opcode = register_of((opcode & 7) | (fields->rex & REX_B ? 8 : 0));
  if (opcode >> 3 == 0x50 >> 3) add_push(instruction, in_opcode);
  if (opcode >> 3 == 0x58 >> 3) add_pop(instruction, in_opcode);
  if (opcode == 0x68 || opcode == 0x6a || opcode == 0x9c || (opcode == 0xff && (fields->reg & 7) == 6))
    add_push(instruction, REG_OTHER);
  if (opcode == 0x8f || opcode == 0x9d) add_pop(instruction, REG_OTHER);
  if (opcode == 0xc3) add_pop(instruction, REG_LINK);
  if (opcode == 0xc9) { /* leave */
    instruction_add(instruction, (Effect){EFFECT_SET, REG_SP, REG_FP});
    add_pop(instruction, REG_FP);
  }
}

/* Code that uses rbp for its own values saves and restores it, so only the usual ways to change it need be known. */
static void add_register_effects(const Fields *fields, Instruction *instruction) {
  enum { ADD = 0, SUBTRACT = 5, COMPARISON = 7, STORE = 0x89, LOAD = 0x8b, LEA = 0x8d, EXCHANGE = 0x87 };
  uint8_t opcode = fields->opcode, operation = fields->reg & 7;
  FrameRegister reg = register_of(fields->reg), base = register_of(fields->base);
  FrameRegister operand = fields->is_in_memory ? REG_OTHER : base;
  if (!(fields->rex & REX_W)) return;
  if (opcode == STORE && !fields->is_in_memory) {
    instruction_add(instruction, (Effect){EFFECT_SET, base, reg});
  } else if (opcode == STORE || opcode == LOAD || opcode == LEA) {
    EffectKind kind = opcode == STORE                          ? EFFECT_STORE
                      : opcode == LOAD && fields->is_in_memory ? EFFECT_LOAD
                                                               : EFFECT_SET;
    instruction_add(instruction, (Effect){kind, reg, base, fields->displacement});
  } else if ((opcode == 0x81 || opcode == 0x83) && operation != COMPARISON) {
    instruction_add(instruction,
                    (Effect){EFFECT_SET, operand, operation == ADD || operation == SUBTRACT ? operand : REG_OTHER,
                             operation == ADD ? fields->constant : -fields->constant});
  } else if (opcode >> 3 < COMPARISON && (opcode & 5) == 1) { /* arithmetic, towards either operand */
    instruction_spoil(instruction, opcode & 2 ? reg : operand);
  } else if (opcode == EXCHANGE) {
    instruction_spoil(instruction, reg);
    instruction_spoil(instruction, operand);
  }
}

static Flow flow_of(const Fields *fields) {
  uint8_t opcode = fields->opcode, operation = fields->reg & 7;
  if (fields->map != MAP_PLAIN) return fields->map == MAP_0F && opcode >> 4 == 8 ? FLOW_BRANCH : FLOW_NEXT;
  if (opcode >> 4 == 7 || opcode >> 2 == 0xe0 >> 2) return FLOW_BRANCH;
  if (opcode == 0xe9 || opcode == 0xeb) return FLOW_JUMP;
  if (opcode == 0xe8 || (opcode == 0xff && operation == 2)) return FLOW_CALL;
  if (opcode == 0xff && operation > 2 && operation != 6) return FLOW_UNKNOWN;
  return opcode == 0xc3 ? FLOW_RETURN : FLOW_NEXT;
}

Instruction x86_instruction_decode(Bytes code) {
  const uint8_t *start = code.at;
  Fields fields = {.base = NO_REGISTER};
  take_opcode(&code, &fields);
  char layout = layout_of(&fields);
  if (strchr("mBZg", layout)) take_operand(&code, &fields);
  fields.constant = take_signed(&code, constant_size(&fields, layout));
  if (layout == 'x' || code.failed) return (Instruction){FLOW_UNKNOWN};

  Instruction instruction = {flow_of(&fields), (uint32_t)(code.at - start)};
  instruction.has_target = instruction.flow != FLOW_NEXT && (layout == 'b' || layout == 'z');
  if (instruction.has_target) instruction.target = instruction.size + fields.constant;
  if (fields.map == MAP_PLAIN) {
    add_stack_effects(&fields, &instruction);
    add_register_effects(&fields, &instruction);
  }
  return instruction;
}
