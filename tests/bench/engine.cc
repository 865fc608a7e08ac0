// An optimised C++ program with deep, heavily inlined stacks. It runs for the given number of seconds.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <map>
#include <random>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

namespace {

std::string make_line(std::mt19937 &random) {
  std::ostringstream line;
  line << "GET /item/" << random() % 5000 << " took " << static_cast<double>(random() % 9000) / 7 << "ms";
  return line.str();
}

size_t summarise(std::mt19937 &random) {
  static const std::regex pattern(R"(GET (\S+) took ([0-9.]+)ms)");
  std::map<std::string, std::vector<double>> times;
  for (int i = 0; i < 5000; i++) {
    std::string line = make_line(random);
    std::smatch match;
    if (std::regex_match(line, match, pattern)) times[match[1]].push_back(std::stod(match[2]));
  }
  std::vector<std::pair<std::string, std::vector<double>>> rows(times.begin(), times.end());
  std::stable_sort(rows.begin(), rows.end(), [](const auto &a, const auto &b) { return a.second < b.second; });
  return rows.size();
}

}  // namespace

int main(int argc, char **argv) {
  auto end = std::chrono::steady_clock::now() + std::chrono::seconds(argc > 1 ? std::strtol(argv[1], nullptr, 10) : 1);
  std::mt19937 random(std::random_device{}());
  size_t rows = 0;
  while (std::chrono::steady_clock::now() < end) rows += summarise(random);
  return rows == 0;
}
