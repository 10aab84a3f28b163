# SPDX-License-Identifier: GPL-2.0

LINTERS := spdx layout ruff mypy shellcheck checkpatch clang-tidy sparse

lint: $(LINTERS:%=lint-%) ## Run every linter; lint-NAME runs one

$(LINTERS:%=lint-%): lint-%: always
	@$(STEP) lint $* "$(ISAS)"

lint-clang-tidy: $(call each,cc) $(BUILD)/include/kselftest_harness.h
lint-sparse: $(call each,kernel)
