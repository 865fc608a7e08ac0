/* Prints some of its own addresses with the names that they should get, or a dash for none. */
#include <cstdio>
#include <cstdlib>

namespace shop {
long totals[64] = {1};
}

extern "C" {
int in_data[100] = {1};
extern const char in_rodata[300] = "text";
extern int *const in_relro[4] = {in_data, in_data + 1};
char small_bss[16];
static char large_bss[1 << 20];
char *library_variable(int which);
}

static void show(const void *address, const char *name) { printf("%lu %s\n", (unsigned long)address, name); }

int main() {
  show(&in_data[3], "in_data+0xc");
  show(&in_rodata[299], "in_rodata+0x12b");
  show(&in_relro[1], sizeof(int *) == 8 ? "in_relro+0x8" : "in_relro+0x4");
  show(small_bss, "small_bss+0x0");
  show(&large_bss[0xfffff], "large_bss+0xfffff");
  show((char *)shop::totals + 16, "shop::totals+0x10");
  show((char *)show + 1, "show+0x1");
  show(library_variable(0), "library_data+0x5");
  show(library_variable(1), "library_bss+0x9000");
  show(library_variable(2), "library_text+0x2");
  show("a literal has no symbol", "-");
  show(malloc(10), "-");
  show(malloc(1 << 20), "-");
  int local = 0;
  show(&local, "-");
  fflush(stdout);
  large_bss[0x80000] = 1; /* the last page fault, whose sample sees all mappings */
  return 0;
}
