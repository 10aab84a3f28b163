// SPDX-License-Identifier: GPL-2.0
/* The names of the rules that let a difference through. */

#include <stdio.h>
#include <string.h>

#include <linux/popcorn.h>

#include "popcorn/command.h"
#include "popcorn/rules.h"

static const char *const names[] = { POPCORN_RULE_NAMES };

static uint32_t find_rule(const char *name, size_t len)
{
	char known[256];
	int used = 0;

	for (int i = 0; i < POPCORN_NR_RULES; i++) {
		if (strlen(names[i]) == len && !strncmp(names[i], name, len))
			return 1U << i;
		used += snprintf(known + used, sizeof(known) - used, "%s%s", i ? ", " : "", names[i]);
	}
	command_misused(&run_command, "there is no rule \"%.*s\"; choose from %s", (int)len, name,
			known);
}

void rules_parse(const char *list, bool on, uint32_t *toggled)
{
	uint32_t rules = POPCORN_DEFAULT_RULES ^ *toggled;

	do {
		size_t len = strcspn(list, ",");
		uint32_t rule = find_rule(list, len);

		rules = on ? rules | rule : rules & ~rule;
		list += len;
	} while (*list++);
	*toggled = POPCORN_DEFAULT_RULES ^ rules;
}
