// SPDX-License-Identifier: GPL-2.0
/* popcorn refresh */

#include <stdlib.h>

#include "popcorn/command.h"
#include "popcorn/drop_in.h"

static int refresh_each(char **names)
{
	int status = EXIT_SUCCESS;
	struct error error;

	for (; *names; names++) {
		if (drop_in_refresh(*names, &error))
			continue;
		fprintf(stderr, "popcorn: %s\n", error.text);
		status = EXIT_FAILURE;
	}
	return status;
}

static int refresh_main(int argc, char **argv)
{
	char **ids;
	int status;

	command_next_option(&refresh_command, argc, argv);
	if (optind < argc)
		return refresh_each(argv + optind);
	ids = drop_in_services();
	status = refresh_each(ids);
	drop_in_services_free(ids);
	return status;
}

const struct command refresh_command = {
	.name = "refresh",
	.help = "Usage: popcorn refresh [UNIT]...\n"
		"\n"
		"Bring the drop-ins of \"popcorn enable\" into line with their services' other\n"
		"files, keeping their options. Each start of such a service does this for its own.\n",
	.options = (const struct option[]){ COMMON_OPTIONS },
	.usage_status = EXIT_USAGE,
	.main = refresh_main,
};
