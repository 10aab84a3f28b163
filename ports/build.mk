# SPDX-License-Identifier: GPL-2.0

.PHONY: ports install-ports

ifdef CONFIG_POPCORN_COMPILER
install: install-ports
endif

ports: compiler ## Build libraries and servers as pairs, in build/ports; ONLY=NAME picks some
	@compiler/make.py ports $(BUILD)/ports $(ONLY)
	@ln -sfn ../ports $(BUILD)/lib/popcorn-ports

# Only what has been built. Programs stay off PATH, where they would hide the host's own.
install-ports: $(filter ports,$(MAKECMDGOALS))
	@if [ -d $(BUILD)/ports ]; then \
		rm -rf "$(DESTDIR)$(PREFIX)/lib/popcorn-ports" && \
		install -d "$(DESTDIR)$(PREFIX)/lib" && \
		cp -R $(BUILD)/ports "$(DESTDIR)$(PREFIX)/lib/popcorn-ports"; \
	fi
