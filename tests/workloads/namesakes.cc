// Inlined functions that have one name, and no linker's name to tell them apart. It is never run.
namespace {

volatile int sink;

struct Parser {
  static void run() { sink = 1; }
};

struct Writer {
  static void run() { sink = 2; }
};

}  // namespace

int main() {
  Parser::run();
  Writer::run();
  [] { sink = 3; }();
  [] { sink = 4; }();
}
