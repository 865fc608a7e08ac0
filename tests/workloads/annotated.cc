// Has a recursive function, overloads, a function that is only ever inlined, a cold part, and work in libc.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <vector>

static volatile unsigned sink;

static inline __attribute__((always_inline)) unsigned stir(unsigned x) { return x * 1664525 + sink; }

static inline __attribute__((always_inline)) void churn(unsigned rounds) {
  for (unsigned i = 0; i < rounds; i++) sink = stir(i);
}

__attribute__((noipa, cold)) void complain() { sink = 0; }

__attribute__((noipa)) void work(unsigned rounds) {
  churn(rounds);  // the hot call
  if (rounds % 7 == 0) {
    complain();
    churn(rounds * 3);  // the cold call
  }
}

__attribute__((noipa)) void work(const char *text) { churn(strlen(text) * 1000); }

__attribute__((noipa)) unsigned descend(unsigned depth) {
  if (!depth) {
    work(50001U);
    return 1;
  }
  unsigned below = descend(depth - 1);  // the recursive call
  sink = below;
  return below + 1;
}

int main() {
  for (unsigned round = 0; round < 150; round++) {
    std::map<std::string, int> counts;
    std::vector<int> numbers;
    for (int i = 0; i < 600; i++) {
      char text[64];
      snprintf(text, sizeof text, "a key that is long, %d", rand() % 300);
      numbers.push_back(++counts[text] * rand());
    }
    std::sort(numbers.begin(), numbers.end());
    work(counts.begin()->first.c_str());
    work(100000 + round);
    descend(round % 9);
  }
}
