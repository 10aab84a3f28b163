// SPDX-License-Identifier: GPL-2.0
/* popcorn drain: take this node's programs off another node, and say what that costs each. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/device.h"
#include "common/text.h"
#include "popcorn/command.h"
#include "popcorn/event_stream.h"
#include "popcorn/peers.h"
#include "popcorn/process.h"

#define PATIENCE_MS 60000
#define PAUSE_US 100000
#define ROW "%-7s  %-15s  %s\n"

enum outcome { UNTOUCHED, DROPS, CONTINUES, STOPS, MOVES, STAYS_HOME };

static const struct {
	const char *text;
	bool needs_force;
} outcomes[] = {
	[DROPS] = { "goes on protected by its other followers", false },
	[CONTINUES] = { "goes on UNPROTECTED until it is restarted", false },
	[STOPS] = { "is STOPPED with exit status 121", true },
	[MOVES] = { "goes on switching with another node", false },
	[STAYS_HOME] = { "goes on at home, with switching OFF", true },
};

struct drain {
	int device;
	unsigned int node;
	bool is_other_isa;	/* or it is offline, and may be */
	uint32_t spares;	/* the other nodes that are online, and not of this node's ISA */
};

static unsigned int find_node(const struct peers *peers, const char *name)
{
	unsigned long id;

	if (!text_to_number(name, POPCORN_MAX_NODES, &id))
		for (id = 0; id < peers->count && strcasecmp(peers->peer[id].address, name) != 0;)
			id++;
	if (id >= peers->count)
		die(EXIT_FAILURE, "\"%s\" is not the id or address of a node; see \"popcorn status\"", name);
	if (peers->peer[id].self)
		die(EXIT_FAILURE, "node %lu is this node; run this on each node that it follows", id);
	return id;
}

static uint32_t find_spares(const struct peers *peers, unsigned int self, unsigned int drained)
{
	uint32_t spares = 0;

	for (unsigned int node = 0; node < peers->count; node++)
		if (node != drained && peers->peer[node].online &&
		    strcmp(peers->peer[node].isa, peers->peer[self].isa) != 0)
			spares |= 1U << node;
	return spares;
}

static bool says(const struct json_object *status, const char *key, const char *text)
{
	return !strcmp(json_text(status, key), text);
}

/* A bit for each node in a list such as "1,2". */
static uint32_t nodes_in(const char *list)
{
	uint32_t nodes = 0;

	for (char *end; *list; list = end + !!*end)
		nodes |= 1U << strtoul(list, &end, 10) % POPCORN_MAX_NODES;
	return nodes;
}

static enum outcome outcome_of(const struct drain *drain, const struct json_object *status)
{
	uint32_t followers = nodes_in(json_text(status, "followers"));
	uint32_t peer = nodes_in(json_text(status, "peer"));

	/* One that has not left home yet has no peer, and will need any. */
	if (says(status, "mode", "switch") && says(status, "role", "home")) {
		if (drain->spares)
			return peer & 1U << drain->node ? MOVES : UNTOUCHED;
		return drain->is_other_isa ? STAYS_HOME : UNTOUCHED;
	}
	if (!says(status, "mode", "mvx") || !(followers & 1U << drain->node))
		return UNTOUCHED;
	if (followers & drain->spares)
		return DROPS;
	return says(status, "on_peer_loss", "continue") ? CONTINUES : STOPS;
}

/* The status of each process that depends on the node. */
static struct json_object *dependants(const struct drain *drain)
{
	struct json_object *list = process_list();

	if (!list)
		die(EXIT_FAILURE, "cannot list the processes: %m; mount /proc");
	for (size_t i = json_object_array_length(list); i--;)
		if (outcome_of(drain, json_object_array_get_idx(list, i)) == UNTOUCHED)
			json_object_array_del_idx(list, i, 1);
	return list;
}

/* Returns whether any outcome needs --force. */
static bool show_outcomes(const struct drain *drain)
{
	struct json_object *list = dependants(drain);
	bool harm = false;

	if (json_object_array_length(list))
		printf(ROW, "PID", "COMMAND", "WITHOUT THE NODE IT");
	else
		printf("No process here depends on node %u.\n", drain->node);
	for (size_t i = 0; i < json_object_array_length(list); i++) {
		const struct json_object *status = json_object_array_get_idx(list, i);
		enum outcome outcome = outcome_of(drain, status);

		printf(ROW, json_text(status, "pid"), json_text(status, "comm"), outcomes[outcome].text);
		harm |= outcomes[outcome].needs_force;
	}
	json_object_put(list);
	fflush(stdout);
	return harm;
}

/* A process that has ended meanwhile needs nothing. */
static bool set_mode(const struct json_object *status, const char *mode)
{
	char *path = format("/proc/%s/popcorn/mode", json_text(status, "pid"));
	FILE *file = fopen(path, "we");
	bool ok = file && fputs(mode, file) >= 0;

	ok = (file && !fclose(file) && ok) || errno == ENOENT || errno == ESRCH;
	if (!ok)
		fprintf(stderr, "popcorn: cannot write \"%s\" to %s: %m\n", mode, path);
	free(path);
	return ok;
}

/* Processes fork meanwhile, so look until none is left. Adds those that switched to @homed. */
static bool settle(const struct drain *drain, bool followers_too, struct json_object *homed)
{
	int64_t deadline = now_ms() + PATIENCE_MS;
	bool ok = true, any = true;

	while (ok && any && now_ms() < deadline) {
		struct json_object *list = dependants(drain);

		any = false;
		for (size_t i = 0; ok && i < json_object_array_length(list); i++) {
			struct json_object *status = json_object_array_get_idx(list, i);
			bool switches = says(status, "role", "home");

			any |= switches || followers_too;
			ok = !switches || (set_mode(status, "off") &&
					   !json_object_array_add(homed, json_object_get(status)));
		}
		json_object_put(list);
		if (any)
			usleep(PAUSE_US);
	}
	return ok && !any;
}

static bool switch_again(const struct json_object *homed)
{
	bool ok = true;

	for (size_t i = 0; i < json_object_array_length(homed); i++)
		ok &= set_mode(json_object_array_get_idx(homed, i), "switch");
	return ok;
}

/* A node that has no link needs neither. */
static bool set_drained(const struct drain *drain, bool drained)
{
	const struct popcorn_drain request = { drain->node, drained };

	return !ioctl(drain->device, POPCORN_IOC_DRAIN, &request) || errno == ENOLINK;
}

static void drain_node(const struct drain *drain)
{
	struct json_object *homed = json_object_new_array();

	if (!homed)
		die(EXIT_FAILURE, "out of memory; free some and try again");
	/* A process that switches is stopped if it finds no node, so those come first. */
	if (!settle(drain, false, homed) || !set_drained(drain, true)) {
		switch_again(homed);
		die(EXIT_FAILURE, "node %u is not drained; see \"popcorn events\", and try again", drain->node);
	}
	if (!settle(drain, true, homed))
		die(EXIT_FAILURE, "some processes still depend on node %u; try again", drain->node);
	if (drain->spares && !switch_again(homed))
		die(EXIT_FAILURE, "node %u is drained, but not every process switches again; see \"popcorn events\"",
		    drain->node);

	printf("Node %u is drained, and can be rebooted.\n", drain->node);
	if (!drain->spares && json_object_array_length(homed))
		puts("Once it is back, write \"switch\" to /proc/PID/popcorn/mode, or restart what switched.");
	json_object_put(homed);
}

static struct drain prepare(const char *name)
{
	struct popcorn_info info;
	struct error error;
	struct peers peers;
	struct drain drain = { .device = device_open(&info, &error) };

	if (drain.device < 0 || !peers_read(&peers, &error))
		die(EXIT_FAILURE, "%s", error.text);
	/* Another user would see only some of the processes. */
	if (geteuid())
		die(EXIT_FAILURE, "this needs root; run it with sudo");
	drain.node = find_node(&peers, name);
	drain.is_other_isa = strcmp(peers.peer[drain.node].isa ?: "", peers.peer[info.this_node].isa) != 0;
	drain.spares = find_spares(&peers, info.this_node, drain.node);
	return drain;
}

static int drain_main(int argc, char **argv)
{
	int option, choice = 0;
	struct drain drain;

	while ((option = command_next_option(&drain_command, argc, argv)) != -1) {
		if (choice && choice != option)
			command_misused(&drain_command, "give at most one of the options");
		choice = option;
	}
	if (argc - optind != 1)
		command_misused(&drain_command, "name one node");

	drain = prepare(argv[optind]);
	if (choice == 'u') {
		if (!set_drained(&drain, false))
			die(EXIT_FAILURE, "the module refuses: %m; run this as root, unprotected");
		return EXIT_SUCCESS;
	}
	if (show_outcomes(&drain) && !choice)
		die(EXIT_FAILURE, "nothing was changed, as that would stop a program or its switching; stop those first, or add --force");
	if (choice != 'n')
		drain_node(&drain);
	return EXIT_SUCCESS;
}

const struct command drain_command = {
	.name = "drain",
	.help = "Usage: popcorn drain [--dry-run | --force | --undo] NODE\n"
		"\n"
		"Take this node's programs off NODE, an id or an address, so that it can be\n"
		"rebooted. It is used again once it has been. Needs root.\n"
		"\n"
		"  --dry-run  only show what would become of each process\n"
		"  --force    go ahead even if that stops a program or its switching\n"
		"  --undo     use the node again without a reboot\n",
	.options = (const struct option[]){
		{ "dry-run", no_argument, NULL, 'n' },
		{ "force", no_argument, NULL, 'f' },
		{ "undo", no_argument, NULL, 'u' },
		COMMON_OPTIONS
	},
	.usage_status = EXIT_USAGE,
	.main = drain_main,
};
