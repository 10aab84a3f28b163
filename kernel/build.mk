# SPDX-License-Identifier: GPL-2.0

.PHONY: kernels modules check-nohooks check-nohooks-full

all: kernels modules $(if $(CONFIG_POPCORN_DEBUG_KERNELS),debug)

kernels: $(call each,kernel) ## Build the patched kernels
modules: $(if $(wildcard kernel/popcorn/Kbuild),$(call each,module/popcorn.ko)) ## Build popcorn.ko
debug: $(call each,kernel-debug module-debug/popcorn.ko) ## Build both with KASAN and lockdep

check-nohooks: ## Compile the patched files with CONFIG_POPCORN_HOOKS off
	@set -e; for isa in $(ISAS); do $(STEP) nohooks $$isa; done

check-nohooks-full: $(call each,kernel-nohooks) ## Build whole kernels with it off

$(BUILD)/%/kernel: always
	@$(STEP) kernel $* default $@

$(BUILD)/%/kernel-debug: always
	@$(STEP) kernel $* debug $@

$(BUILD)/%/kernel-nohooks: always
	@$(STEP) kernel $* nohooks $@

$(BUILD)/%/module/popcorn.ko: $(BUILD)/%/kernel always
	@$(STEP) module $* $< $(@D)

$(BUILD)/%/module-debug/popcorn.ko: $(BUILD)/%/kernel-debug always
	@$(STEP) module $* $< $(@D)
