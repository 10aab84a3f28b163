# SPDX-License-Identifier: GPL-2.0

DEB_DIR ?= $(BUILD)/deb
COMPLETIONS = $(DESTDIR)$(PREFIX)/share/bash-completion/completions

.PHONY: deb deb-compiler lint-deb packaged test-packaged test-install patch-kernel own-kernel install-completion

deb: $(if $(CONFIG_POPCORN_COMPILER),deb-compiler) ## Build Debian packages and their apt repository, in build/deb

deb-compiler: compiler man
	@$(STEP) deb-compiler "$(DEB_DIR)"

deb-tools-%: tools-% man
	@$(STEP) deb-tools $* "$(DEB_DIR)"

deb-kernel-%: $(BUILD)/%/kernel-server $(BUILD)/%/module-server/popcorn.ko
	@$(STEP) deb-kernel $^ "$(DEB_DIR)"

$(BUILD)/%/kernel-server: always
	@$(STEP) server-kernel $* $@

$(BUILD)/%/module-server/popcorn.ko: $(BUILD)/%/kernel-server always
	@$(STEP) module $* $< $(@D)

$(BUILD)/%/boot-server: $(BUILD)/%/kernel-server $(BUILD)/%/base-12
	@$(STEP) server-boot $* $^ $@

packaged: nodes $(call each,kernel-server module-server/popcorn.ko boot-server) ## Build the packages' kernels for the lab

test-packaged: export DEB_FLAVOUR ?= cloud
test-packaged: all packaged ## Run the tests on those kernels
	@$(PYTEST) $(IN_PARALLEL) --lab-packaged --lab-release=$(or $(DEB_RELEASE),12) \
		-m 'machine or not (full or soak or stress or lab_kernel)'

lint-deb: deb ## Run lintian on those packages
	@$(STEP) needs lintian
	@lintian --allow-root --fail-on error,warning "$(DEB_DIR)"/*/*.deb

test-install: export DEB_FLAVOUR ?= cloud
test-install: lint-deb ## Follow the install guide on two stock Debian systems in QEMU
	@$(STEP) needs "e2fsprogs fakeroot fdisk openssh-client ovmf qemu-efi-aarch64 qemu-utils"
	@$(PYTEST) -x -v tests/install/on_debian.py tests/install/from_first_release.py

# Other builds export this variable. Only a tree that the user names here gets commits.
ifeq ($(origin KERNEL_SRC),command line)
all: own-kernel
deb: own-kernel $(ISAS:%=deb-tools-%)
	@$(STEP) deb-own-kernel $(BUILD)/own "$(DEB_DIR)"
	@$(STEP) deb-repository "$(DEB_DIR)"

patch-kernel: ## Commit the patches to the Linux tree KERNEL_SRC
	@$(STEP) patch-kernel "$(KERNEL_SRC)"

own-kernel: ## Patch and build that tree with its own .config, and popcorn.ko for it
	@$(STEP) own-kernel "$(KERNEL_SRC)" "$(or $(KERNEL_OUT),$(KERNEL_SRC))" $(BUILD)/own
else
deb: $(ISAS:%=deb-kernel-%) $(ISAS:%=deb-tools-%)
	@$(STEP) deb-repository "$(DEB_DIR)"

patch-kernel own-kernel:
	$(error name your tree of Linux 6.12, as in "make $@ KERNEL_SRC=DIR")
endif

install: install-completion
install-completion:
	@install -D -m 644 userspace-tools/packaging/completion/popcorn.bash "$(COMPLETIONS)/popcorn-lab"
