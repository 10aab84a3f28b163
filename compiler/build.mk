# SPDX-License-Identifier: GPL-2.0

COMPILER_HOME := lib/popcorn-clang

.PHONY: compiler install-compiler lint-compiler bench-compiler bench-diversity attack-page

ifdef CONFIG_POPCORN_COMPILER
all: compiler
install: install-compiler
lint: lint-compiler
BENCHMARKS += compiler diversity
endif

compiler: ## Build popcorn-clang alone
	@compiler/make.py build $(BUILD)/$(COMPILER_HOME)
	@mkdir -p $(BUILD)/bin
	@ln -sf ../$(COMPILER_HOME)/popcorn-clang $(BUILD)/bin/
	@ln -sf ../$(COMPILER_HOME)/popcorn-clang $(BUILD)/bin/popcorn-env

install-compiler: compiler
	@install -d "$(DESTDIR)$(PREFIX)/bin" "$(DESTDIR)$(PREFIX)/lib"
	@rm -rf "$(DESTDIR)$(PREFIX)/$(COMPILER_HOME)"
	@cp -R $(BUILD)/$(COMPILER_HOME) "$(DESTDIR)$(PREFIX)/lib/"
	@ln -sf ../$(COMPILER_HOME)/popcorn-clang "$(DESTDIR)$(PREFIX)/bin/"
	@ln -sf ../$(COMPILER_HOME)/popcorn-clang "$(DESTDIR)$(PREFIX)/bin/popcorn-env"

lint-compiler: compiler
	@compiler/make.py lint

bench-compiler: compiler
	@PYTHONPATH=tests:scripts $(PYTHON) -m bench.compiler $(BENCH_FLAGS)

bench-diversity: compiler $(call each,cc)
	@PYTHONPATH=tests:scripts:compiler $(PYTHON) -m bench.diversity $(BENCH_FLAGS)

attack-page: all ## Run every attack, and remake Documentation/attack-outcomes.rst
	@PYTHONPATH=tests:scripts $(PYTHON) -m attacks.table
