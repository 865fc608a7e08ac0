#include "vtab/import/perf/format/stack_table.h"

/* A stack has a node's index in its low bits, and its number of entries above them. A node has an address, its caller's
 * index, and a top bit that says whether the address's upper bits are all ones. The root's caller is 0. The root may
 * come before the entries run out, since their number includes zero addresses that the tree leaves out. */
enum { INDEX_BITS = 23, ADDRESS_BITS = 40, STORED_NODE_SIZE = 12 };

/* No record could hold a longer chain, and nodes may point in a circle. */
enum { MOST_ENTRIES = 8192 };

static uint64_t low_bits(uint64_t value, int count) { return value & ((UINT64_C(1) << count) - 1); }

int stack_table_parse(StackTable *table, Bytes *in) {
  for (uint32_t left = bytes_u32(in); left && !in->failed; left--) {
    uint32_t pid = bytes_u32(in), id;
    bytes_skip(in, 4); /* its size in memory */
    for (Bytes nodes = bytes_take(in, bytes_u32(in), STORED_NODE_SIZE); nodes.left;) {
      Key key = {bytes_u32(&nodes), pid};
      uint64_t node = bytes_u64(&nodes);
      TRY(map_intern(&table->node_by_index, key, &table->nodes, &id, node));
    }
  }
  return SQLITE_OK;
}

bool stack_table_next(const StackTable *table, int32_t pid, uint64_t *stack, uint64_t *entry) {
  uint64_t count = *stack >> INDEX_BITS;
  uint32_t id = map_get(&table->node_by_index, (Key){low_bits(*stack, INDEX_BITS), (uint32_t)pid});
  if (!count || count > MOST_ENTRIES || id == NO_ID) return false;
  uint64_t node = table->nodes.items[id], caller = low_bits(node >> ADDRESS_BITS, INDEX_BITS);
  *entry = low_bits(node, ADDRESS_BITS) | (node >> 63 ? UINT64_MAX << ADDRESS_BITS : 0);
  *stack = count > 1 && caller ? (count - 1) << INDEX_BITS | caller : 0;
  return true;
}

void stack_table_free(StackTable *table) {
  array_free(&table->nodes);
  map_free(&table->node_by_index);
}
