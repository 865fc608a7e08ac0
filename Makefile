# make        builds the extension, build/perfsql.so, and the command, build/bin/perfsql
# make demo   installs missing packages, builds, and shows the bundled recordings, or the one in PERF_DATA=file
# make test   runs the tests, and a part of each sweep under ASan and UBSan too
# make test-sweeps   runs all tests under ASan and UBSan, with the sweeps whole, and the threads under TSan
# make test-packages, test-bindings, test-fleet, test-newest-sqlite   run the tests that need more: see docs/architecture.md
# make test-readers   opens exports in the Firefox Profiler and speedscope
# make install, uninstall   take PREFIX and DESTDIR
# make dist   writes build/perfsql-VERSION.tar.gz
# make version VERSION=x.y.z   sets the version
# make bench  times perfsql beside perf; BENCH=name picks one benchmark
# make fuzz   runs each fuzz target for FUZZ_SECONDS; FUZZ=name picks one
# make library-reference   writes docs/library.md from the comments in sql/
# make lint   checks format and style

BUILD ?= build
PREFIX ?= /usr/local
FUZZ_SECONDS ?= 600
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g -flto=auto
VERSION := $(shell cat VERSION)

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wno-missing-field-initializers -Wno-format-nonliteral
LANGUAGE := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPERFSQL_VERSION='"$(VERSION)"' -I.
LIBRARIES := -ldw -lelf -lzstd -llzma -lz -liberty -lm -pthread
# Builds with a sanitizer store rows in small chunks, read small blocks and check for interrupts often, so that the
# tests' small files cross the boundaries of chunks and blocks, and can be interrupted inside loops.
SMALL_STEPS := -DCHUNK_BITS=8 -DPOLL_BITS=2 -DLINES_BLOCK_SIZE=61
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer $(SMALL_STEPS)
SANITIZE_THREADS := -O0 -g1 -fsanitize=thread $(SMALL_STEPS)

SOURCES := $(sort $(shell find ext vtab -name '*.c'))
EMBEDDED := $(sort $(shell find sql ext -name '*.sql' -o -name '*.js' -o -name '*.css'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o
COMMAND_SOURCES := $(sort $(shell find cli -name '*.c'))
COMMAND_EMBEDDED := $(sort $(shell find cli -name '*.sql' -o -name '*.txt'))
COMMAND_OBJECTS := $(COMMAND_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/cli/embedded.o
FUZZ_OBJECTS := $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/fuzz/*.c))
MAN_PAGE := share/man/man1/perfsql.1
BASH_COMPLETION := share/bash-completion/completions/perfsql
ZSH_COMPLETION := share/zsh/site-functions/_perfsql
# tests/recordings is left out because it holds the sources of recorded programs, whose lines must not move.
ALL_C = $(filter-out tests/recordings/%,$(sort $(shell find cli examples ext vtab tests -name '*.[ch]' -o -name '*.cc')))
DISTRIBUTED := .ci .clang-format .clang-tidy .gitignore LICENSE MANIFEST.in Makefile README.md VERSION bin bindings cli docs \
  eslint.config.js examples ext licenses package.json pyproject.toml setup.cfg setup.py sql sqlite_ext.def tests tools vtab
JOBS := -j$(shell nproc)
# Without pytest-xdist the tests run on one core.
PYTEST = $(PYTHON) -m pytest -q $$($(PYTHON) -c 'import xdist' 2>/dev/null && echo "-n $$(nproc) --maxprocesses=8")
ON_PLAIN = PERFSQL_EXTENSION=$(BUILD)/perfsql.so
ON_SANITIZED = PERFSQL_EXTENSION=$(BUILD)/sanitize/perfsql.so ASAN_OPTIONS=detect_leaks=0 \
  LD_PRELOAD="$$($(CC) -print-file-name=libasan.so)"

export DEBUGINFOD_URLS :=

all: $(BUILD)/perfsql.so $(BUILD)/bin/perfsql $(BUILD)/perfsql.1

$(BUILD)/perfsql.so: $(OBJECTS) $(BUILD)/exports.map
	$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-z,defs,-z,nodelete,--version-script=$(BUILD)/exports.map -o $@ $(OBJECTS) $(LIBRARIES)

# The command is not build/perfsql, which ".load build/perfsql" would try before perfsql.so.
$(BUILD)/bin/perfsql: $(COMMAND_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lsqlite3 -ldl -lm

$(BUILD)/%.o: %.c Makefile VERSION
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -fPIC -fno-semantic-interposition -fno-plt -MMD -MP -c $< -o $@

$(BUILD)/embedded.o: $(EMBEDDED) $(shell find sql -type d) tools/embed.sh
	@mkdir -p $(@D)
	tools/embed.sh $(EMBEDDED) >$(BUILD)/embedded.c
	$(CC) $(LANGUAGE) $(CPPFLAGS) $(CFLAGS) -fPIC -c $(BUILD)/embedded.c -o $@

$(BUILD)/cli/embedded.o: $(COMMAND_EMBEDDED) $(shell find cli -type d) tools/embed.sh
	@mkdir -p $(@D)
	tools/embed.sh $(COMMAND_EMBEDDED) >$(BUILD)/cli/embedded.c
	$(CC) $(LANGUAGE) $(CPPFLAGS) $(CFLAGS) -fPIC -c $(BUILD)/cli/embedded.c -o $@

$(BUILD)/exports.map: sqlite_ext.def
	@mkdir -p $(@D)
	{ echo '{ global:'; sed '1d; s/$$/;/' $<; echo 'local: *; };'; } >$@

$(BUILD)/perfsql.1: cli/help/topics.txt tools/man_page.awk VERSION
	@mkdir -p $(@D)
	awk -v version=$(VERSION) -f tools/man_page.awk $< $< >$@

install: all $(BUILD)/perfsql.1
	install -D -m 644 $(BUILD)/perfsql.so '$(DESTDIR)$(PREFIX)/lib/perfsql.so'
	install -D -m 755 $(BUILD)/bin/perfsql '$(DESTDIR)$(PREFIX)/bin/perfsql'
	install -D -m 644 $(BUILD)/perfsql.1 '$(DESTDIR)$(PREFIX)/$(MAN_PAGE)'
	install -D -m 644 cli/help/completion.bash '$(DESTDIR)$(PREFIX)/$(BASH_COMPLETION)'
	install -D -m 644 cli/help/completion.zsh '$(DESTDIR)$(PREFIX)/$(ZSH_COMPLETION)'
	install -D -m 644 -t '$(DESTDIR)$(PREFIX)/share/licenses/perfsql' LICENSE licenses/*
	@echo "Run perfsql, or in sqlite3: .load '$(PREFIX)/lib/perfsql'"

uninstall:
	rm -f '$(DESTDIR)$(PREFIX)/lib/perfsql.so' '$(DESTDIR)$(PREFIX)/bin/perfsql'
	rm -f $(foreach file,$(MAN_PAGE) $(BASH_COMPLETION) $(ZSH_COMPLETION),'$(DESTDIR)$(PREFIX)/$(file)')
	rm -rf '$(DESTDIR)$(PREFIX)/share/licenses/perfsql'

# npm reads a version only from package.json.
version:
	echo '$(VERSION)' >VERSION
	sed -i 's/"version": ".*"/"version": "$(VERSION)"/' package.json bindings/node/package.json

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/perfsql-$(VERSION).tar.gz --exclude-from=.gitignore --owner=0 --group=0 --sort=name \
	  --transform='s,^,perfsql-$(VERSION)/,' $(DISTRIBUTED)

demo:
	@tools/packages.sh build disassemblers
	@$(MAKE) -s $(JOBS)
	@tools/demo.sh

sanitize:
	@$(MAKE) BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE)'

# The tests ask for this build by its absolute path. The .d files work for only one spelling of the path, so use that.
tsan:
	@$(MAKE) BUILD=$(abspath $(BUILD))/tsan CFLAGS='$(SANITIZE_THREADS)'

test:
	@tools/packages.sh build test
	@$(MAKE) -s $(JOBS) all sanitize
	$(ON_PLAIN) $(PYTEST) -m 'not tsan' tests
	$(ON_SANITIZED) $(PYTEST) -m sweep tests

test-sweeps:
	@tools/packages.sh build test
	@$(MAKE) -s $(JOBS) all sanitize tsan
	PERFSQL_SWEEPS=1 $(ON_SANITIZED) $(PYTEST) -m 'not tsan' tests
	PERFSQL_EXHAUSTIVE=1 $(ON_PLAIN) $(PYTEST) -m 'long_sweep or tsan' tests

test-packages: $(BUILD)/node/node_modules/better-sqlite3
	@tools/packages.sh build test packaging
	$(PYTHON) -m pytest -q tests/shipping/check_packages.py

test-bindings: $(BUILD)/node/node_modules/better-sqlite3 $(BUILD)/datasette/bin/datasette
	@tools/packages.sh build test bindings
	@$(MAKE) -s $(JOBS)
	$(PYTHON) -m pytest -q tests/shipping/check_bindings.py

# The Firefox Profiler's reader needs a newer Node than Debian has.
test-readers: $(BUILD)/readers/node_modules
	@tools/packages.sh build test peers
	@$(MAKE) -s $(JOBS)
	PERFSQL_READERS=$(abspath $(BUILD)/readers) $(ON_PLAIN) $(PYTEST) tests/shipping/check_readers.py

test-fleet:
	@tools/packages.sh build test fleet
	@$(MAKE) -s $(JOBS)
	$(PYTHON) -m pytest -q tests/shipping/check_fleet.py

# The folder `only` has links to SQLite's library and shell alone, so that the tests use nothing else from conda-forge.
test-newest-sqlite:
	@$(MAKE) -s $(JOBS) all tsan
	rm -rf $(BUILD)/sqlite
	micromamba create -q -y -p $(BUILD)/sqlite --override-channels -c conda-forge sqlite
	mkdir $(BUILD)/sqlite/only && ln -s ../bin/sqlite3 ../lib/libsqlite3.so.0 $(BUILD)/sqlite/only
	only=$$(realpath $(BUILD)/sqlite/only) && export PATH="$$only:$$PATH" LD_LIBRARY_PATH="$$only" && \
	  test "$$($(PYTHON) -c 'import sqlite3; print(sqlite3.sqlite_version)')" = "$$(sqlite3 :memory: 'SELECT sqlite_version()')" && \
	  sqlite3 --version && $(ON_PLAIN) $(PYTEST) tests

fuzz:
	@tools/packages.sh build test fuzz
	@$(MAKE) -s $(JOBS)
	@$(MAKE) -s $(JOBS) BUILD=$(BUILD)/fuzz CC=clang CFLAGS='$(SANITIZE) -fsanitize=fuzzer-no-link' $(BUILD)/fuzz/fuzzer
	PYTHONPATH=tests $(PYTHON) tests/fuzz/run.py $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ)

$(BUILD)/fuzzer: $(FUZZ_OBJECTS) $(OBJECTS) \
  $(addprefix $(BUILD)/cli/,shell/dialect.o common/text.o common/fail.o common/characters.o common/wrap.o)
	$(CC) $(CFLAGS) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES) -lsqlite3

# If npm finds no prebuilt binary, it compiles SQLite, which would take minutes with optimisation on.
$(BUILD)/node/node_modules/better-sqlite3:
	CFLAGS=-O0 CXXFLAGS=-O0 npm install --silent --prefix $(BUILD)/node better-sqlite3@12

$(BUILD)/datasette/bin/datasette:
	micromamba create -q -y -p $(BUILD)/datasette --override-channels -c conda-forge datasette=0.65

$(BUILD)/readers/node_modules:
	rm -rf $(BUILD)/readers
	micromamba create -q -y -p $(BUILD)/readers/node --override-channels -c conda-forge nodejs=24
	npm install --silent --prefix $(BUILD)/readers @firefox-devtools/profiler-cli@0.10.0 speedscope@1.25.0

$(BUILD)/linters/node_modules:
	npm install --silent --prefix $(BUILD)/linters eslint@9 @eslint/js@9 globals@16 typescript@5 @types/node@20

bench:
	@tools/packages.sh build test perf
	@$(MAKE) -s $(JOBS)
	$(PYTHON) tests/bench/run.py $(BENCH)

lint: $(BUILD)/linters/node_modules
	@tools/packages.sh build lint
	@$(MAKE) -s $(JOBS) BUILD=$(BUILD)/strict CFLAGS='-O2 -Werror'
	@clang-format --dry-run --Werror $(ALL_C)
	@printf '%s\n' $(filter %.c,$(ALL_C)) | xargs -I{} -P "$$(nproc)" clang-tidy --quiet {} -- $(LANGUAGE) $(WARNINGS) -fno-caret-diagnostics
	flake8 .
	mypy
	shellcheck .ci/run bin/perfsql tools/*.sh cli/help/completion.bash
	NODE_PATH=$< $</.bin/eslint .
	$</.bin/tsc --noEmit --checkJs --strict --target es2022 --module node16 --typeRoots $</@types \
	  ext/export/flamegraph/flamegraph.js bindings/node/index.js bindings/node/index.d.ts

library-reference: $(BUILD)/perfsql.so
	$(PYTHON) tools/library_reference.py $<

format:
	@clang-format -i $(ALL_C)

clean:
	rm -rf $(BUILD)

.PHONY: all install uninstall version dist demo sanitize tsan test test-sweeps test-packages test-fleet test-newest-sqlite \
  test-bindings test-readers fuzz bench lint library-reference format clean
-include $(OBJECTS:.o=.d) $(COMMAND_OBJECTS:.o=.d) $(FUZZ_OBJECTS:.o=.d)
