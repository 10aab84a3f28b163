# SPDX-License-Identifier: GPL-2.0

SPHINX = $(PYTHON) -m sphinx -q -W --keep-going -d $(BUILD)/doctrees/$@
HOST_PAGES := popcorn-lab.1 $(if $(CONFIG_POPCORN_COMPILER),popcorn-clang.1 popcorn-env.1)

.PHONY: html man install-man

lint: html man

html: ## Build the manual, in build/html
	@$(SPHINX) -b html Documentation $(BUILD)/html

man: ## Build the manual pages, in build/man
	@$(SPHINX) -b man Documentation $(BUILD)/man

install: install-man
install-man: man
	@install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/man/man1" $(HOST_PAGES:%=$(BUILD)/man/%)
