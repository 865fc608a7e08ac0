#include "vtab/import/script/frame_line.h"

#include "vtab/base/code.h"

static bool drop_offset(Text *text) {
  const char *plus = find_last(*text, '+');
  if (!plus) return false;
  Text offset = from(*text, plus);
  if (!drop_start(&offset, "+0x") || !is_hex(offset)) return false;
  *text = before(*text, plus);
  return true;
}

static bool opens_column(Text text, const char *at) { return *at == '(' && at > text.at && is_blank(at[-1]); }
static bool opens_path(Text text, const char *at) { return opens_column(text, at) && (at[1] == '/' || at[1] == '['); }

/* Finds the parenthesis that opens the module, in a text that ends with ')'; NULL if there is no module. Symbols and
 * paths may both hold parentheses, and those in a path need not be balanced. So there are two candidates: the partner
 * of the last ')', and the last '(' before what looks like a path. */
static const char *find_module(Text text) {
  const char *partner = NULL, *path = NULL;
  size_t depth = 0;
  for (const char *at = end_of(text) - 1; at > text.at && !(partner && path); at--) {
    if (!partner) depth += (size_t)((*at == ')') - (*at == '('));
    if (!partner && !depth) partner = at;
    if (!path && opens_path(text, at)) path = at;
  }
  if (!partner || !opens_column(text, partner)) return path;
  Text inside = between(partner + 1, end_of(text) - 1), symbol = before(text, partner - 1);
  if (opens_path(text, partner) || drop_offset(&symbol)) return partner;
  if (path && last_of(symbol) != ')') return path;
  drop_end(&inside, DELETED_MARK);
  return find(inside, " ") ? path : partner;
}

/* Cuts off what follows the module: a physical address, page sizes, or any column that a later perf adds. */
static Text up_to_module(Text text) {
  if (last_of(text) == ')') return text;
  bool is_in_module = false;
  for (const char *at = text.at; at + 1 < end_of(text); at++) {
    is_in_module |= opens_path(text, at);
    if (is_in_module && *at == ')' && (is_blank(at[1]) || is_hex((Text){at + 1, 1}))) {
      Text rest = from(text, at + 1);
      drop_start(&rest, DELETED_MARK ")");
      return before(text, rest.at);
    }
  }
  return text;
}

bool frame_line_read(Text text, FrameLine *frame) {
  *frame = (FrameLine){0};
  Text address = take_word(&text).text;
  drop_start(&address, "0x");
  if (!read_hex(address, &frame->address)) return false;
  text = trimmed_end(text);
  frame->is_inlined = drop_end(&text, " (inlined)");
  text = up_to_module(text);
  const char *open = last_of(text) == ')' ? find_module(text) : NULL;
  if (open && (!frame->is_inlined || opens_path(text, open))) {
    frame->has_module = true;
    frame->path = between(open + 1, end_of(text) - 1);
    drop_offset(&frame->path);
    text = before(text, open);
  }
  frame->symbol = trimmed(text);
  drop_offset(&frame->symbol);
  if (equals(frame->symbol, UNKNOWN_NAME)) frame->symbol.size = 0;
  if (equals(frame->path, UNKNOWN_NAME) || equals(frame->path, "unknown")) frame->path.size = 0;
  return true;
}

/* Where perf has no line, it prints "??:0", "module[address]" or "symbol+offset". */
bool source_note_read(Text text, SourceNote *note) {
  *note = (SourceNote){0};
  if (!drop_start(&text, "  ") || (text.size && is_blank(*text.at) && !equals(text, " (inlined)"))) return false;
  note->is_inlined = drop_end(&text, " (inlined)");
  const char *remark = find(text, " (discriminator ");
  text = trimmed(remark ? before(text, remark) : text);
  const char *colon = find_last(text, ':'), *bracket = find_last(text, '['), *plus = find_last(text, '+');
  uint64_t number;
  if (colon && read_decimal(from(text, colon + 1), &number) && number < NO_ID) {
    if (number && !begins(text, "??")) *note = (SourceNote){before(text, colon), (uint32_t)number, note->is_inlined};
    return true;
  }
  return !text.size || ends(text, ":?") || (plus && read_decimal(from(text, plus + 1), &number)) ||
         (bracket && last_of(text) == ']' && is_hex(between(bracket + 1, end_of(text) - 1)));
}
