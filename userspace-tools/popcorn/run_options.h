/* SPDX-License-Identifier: GPL-2.0 */
/* The options of popcorn run. */
#ifndef POPCORN_RUN_OPTIONS_H
#define POPCORN_RUN_OPTIONS_H

#include <stdint.h>

#include "popcorn/command.h"
#include "popcorn/run_switch.h"

/* NULL or 0 for an option that was not given. */
struct run_options {
	bool mvx;
	bool isolate;
	bool switching;
	struct triggers triggers;
	const char *policy;
	const char *follower;
	const char *contain_limit;
	uint32_t timeout_ms;
	uint32_t mvx_flags;
	uint32_t toggled_rules;
	char **argv;
};

extern const struct option run_option_table[];

/* Exits on a mistake. */
struct run_options run_options_parse_for(const struct command *command, int argc, char **argv);

static inline struct run_options run_options_parse(int argc, char **argv)
{
	return run_options_parse_for(&run_command, argc, argv);
}

#endif
