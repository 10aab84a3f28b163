// SPDX-License-Identifier: GPL-2.0
/* popcorn wait */

#include <stdlib.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/device.h"
#include "common/text.h"
#include "popcorn/command.h"
#include "popcorn/drop_in.h"
#include "popcorn/peers.h"
#include "popcorn/process.h"
#include "popcorn/wait.h"

#define WAIT_MAX_S 86400
#define PAUSE_US 200000

static bool has_peer(struct error *error)
{
	struct popcorn_info info;
	struct peers peers;
	int device = device_open(&info, error);

	if (device < 0)
		return false;
	close(device);
	if (info.online)
		return true;
	if (!(info.flags & POPCORN_INFO_DAEMON))
		return fail(error, "popcornd is not running; see \"popcorn check\"");
	if (!peers_read(&peers, error))
		return false;
	for (unsigned int node = 0; node < peers.count; node++)
		if (peers.peer[node].reason)
			return fail(error, "node %u (%s) is offline: %s", node,
				    peers.peer[node].address, peers.peer[node].reason);
	return fail(error, "no other node is listed; run \"popcorn pair\"");
}

bool wait_for_peer(unsigned long seconds, struct error *error)
{
	int64_t deadline = now_ms() + (int64_t)seconds * 1000;

	while (!has_peer(error)) {
		if (now_ms() >= deadline)
			return false;
		usleep(PAUSE_US);
	}
	return true;
}

/* A service's command can change while it waits. */
static void refresh_own_service(void)
{
	char *id = process_service(getpid(), true), *wrapper = drop_in_wrapper(id);
	struct error error;

	if (wrapper && !geteuid() && getppid() == 1 && !drop_in_refresh(id, &error))
		die(EXIT_FAILURE, "%s", error.text);
	free(wrapper);
	free(id);
}

static int wait_main(int argc, char **argv)
{
	unsigned long seconds = WAIT_DEFAULT_S;
	struct error error;

	while (command_next_option(&wait_command, argc, argv) != -1)
		if (!text_to_number(optarg, WAIT_MAX_S, &seconds))
			command_misused(&wait_command, "--timeout takes whole seconds up to %d, not \"%s\"",
					WAIT_MAX_S, optarg);
	if (optind < argc)
		command_misused(&wait_command, "\"%s\" is not an option", argv[optind]);
	if (!wait_for_peer(seconds, &error))
		die(EXIT_FAILURE, "no peer linked within %lu s: %s", seconds, error.text);
	refresh_own_service();
	return EXIT_SUCCESS;
}

const struct command wait_command = {
	.name = "wait",
	.help = "Usage: popcorn wait [--timeout SECONDS]\n"
		"\n"
		"Wait until another node is linked with this one, or say why none is.\n"
		"\n"
		"  --timeout SECONDS  how long to wait (default: 60)\n",
	.options = (const struct option[]){
		{ "timeout", required_argument, NULL, 't' },
		COMMON_OPTIONS
	},
	.usage_status = EXIT_USAGE,
	.main = wait_main,
};
