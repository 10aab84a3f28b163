# SPDX-License-Identifier: GPL-2.0
#
# A part plugs in with a file PART/build.mk that adds prerequisites to "all",
# "lint", "install" and so on. Documentation/building.rst describes how.

PREFIX ?= /usr/local
BUILD := $(CURDIR)/build
PYTHON := /usr/bin/python3
STEP := scripts/build

# With this, each of the many Python commands of a build or a test would compile itself anew.
unexport PYTHONDONTWRITEBYTECODE

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all setup debug bench demo lint install menuconfig update clean help always

all: ## Build everything; host commands land in build/bin

# Making this file installs the host's packages, so that happens before all else.
ifneq ($(filter-out help clean,$(or $(MAKECMDGOALS),all)),)
include $(BUILD)/config.mk
endif
$(BUILD)/config.mk: $(if $(MAKE_RESTARTS),,always)
	@$(STEP) setup $@

ISAS := $(if $(CONFIG_POPCORN_NODE_ARM64),arm64) $(if $(CONFIG_POPCORN_NODE_X86_64),x86-64)

NODE_CFLAGS := -O2 -g -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter

# $(call each,NAME) is build/ISA/NAME for each ISA.
each = $(foreach isa,$(ISAS),$(addprefix $(BUILD)/$(isa)/,$(1)))

$(BUILD)/%/cc: always
	@$(STEP) toolchain $* $(@D)

include $(sort $(wildcard */build.mk userspace-tools/*/build.mk))

setup: ## Install the host's packages, and nothing else
	@:

# Each NAME in BENCHMARKS has a target bench-NAME.
bench: $(addprefix bench-,$(or $(ONLY),$(BENCHMARKS))) ## Run the benchmarks

demo: nodes compiler $(call each,root/usr/lib/popcorn/tests/attacks/overread)
demo: ## Serve a page from a protected server, and show an attack being stopped
	@PATH="$(BUILD)/bin:$$PATH" userspace-tools/demo

menuconfig: ## Choose the parts, nodes and debug options to build
	@$(PYTHON) -m menuconfig Kconfig

update: ## Make the next build look for newer Debian packages
	@$(STEP) update

install: all ## Install popcorn-lab and the nodes' files; takes PREFIX and DESTDIR

clean: ## Remove build/; the cache stays
	rm -rf $(BUILD)

help: ## Show this list
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/\1 \2/p' $(MAKEFILE_LIST) | \
		while read -r name text; do printf '  %-19s %s\n' "$$name" "$$text"; done
