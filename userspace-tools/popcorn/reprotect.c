// SPDX-License-Identifier: GPL-2.0
/* popcorn reprotect: restarts services that run without their peer, once that is back. */

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/device.h"
#include "common/subprocess.h"
#include "popcorn/command.h"
#include "popcorn/drop_in.h"
#include "popcorn/event_stream.h"
#include "popcorn/peers.h"
#include "popcorn/process.h"
#include "popcorn/services.h"

#define ROUND_S 2
/* A service that keeps losing its peer is restarted ever more seldom. */
#define MIN_PAUSE_MS 5000
#define MAX_PAUSE_MS 600000
#define FOLLOWERS " --followers="
#define DELETED " (deleted)"

static bool lacks_peer(const struct json_object *status)
{
	const char *cause = json_text(status, "unprotected");

	return !strcmp(cause, "peer-lost") || !strcmp(cause, "no-peer");
}

static bool find_followers(const char *wrapper, uint32_t *nodes)
{
	const char *option = strstr(wrapper, FOLLOWERS) ?: strstr(wrapper, " \"--followers=");
	const char *value = option ? strchr(option, '=') + 1 : "";
	char *list = need(strndup(value, strcspn(value, " \"")));
	struct presence found;
	struct error error;
	bool ok = peers_find_present(list, &found, &error) && found.enough;

	free(list);
	*nodes = found.nodes;
	return ok;
}

static void say_once(const char *id, const char *path, int cause)
{
	static struct json_object *said;

	said = said ?: need(json_object_new_object());
	if (cause && json_object_get_int(json_object_object_get(said, id)) != cause)
		fprintf(stderr, "popcorn: %s stays unprotected, since its peer cannot start %s: %s; see \"popcorn check\"\n",
			id, path, cause == ESRCH ? "popcornd is not running there" : strerror(cause));
	json_object_object_add(said, id, json_object_new_int(cause));
}

/* A restart must not trade an unprotected service for one that cannot start. */
static bool could_be_followed(int device, const char *id, pid_t pid, const char *wrapper)
{
	char *link = format("/proc/%d/exe", pid), path[PATH_MAX] = "", *mark;
	struct popcorn_mvx_probe probe = { .path = (uintptr_t)path };
	bool found = readlink(link, path, sizeof(path) - 1) > 0;

	free(link);
	mark = strstr(path, DELETED);
	if (mark && !strcmp(mark, DELETED))
		*mark = '\0';
	if (!found || !find_followers(wrapper, &probe.followers) ||
	    ioctl(device, POPCORN_IOC_MVX_PROBE, &probe))
		return false;
	say_once(id, path, probe.error);
	return !probe.error;
}

static int64_t number(const struct json_object *object, const char *key)
{
	return json_object_get_int64(json_object_object_get(object, key));
}

static bool is_due(const struct json_object *restarts, const char *id)
{
	return now_ms() >= number(json_object_object_get(restarts, id), "next");
}

static void restart(struct json_object *restarts, const char *id)
{
	struct json_object *last = json_object_object_get(restarts, id);
	struct json_object *this = need(json_object_new_object());
	int64_t pause = MIN_PAUSE_MS;

	if (last && now_ms() < number(last, "next") + MAX_PAUSE_MS)
		pause = MIN(2 * number(last, "pause"), MAX_PAUSE_MS);
	fprintf(stderr, "Restarting %s, which is unprotected and has a peer again.\n", id);
	if (spawn(ARGV("systemctl", "try-restart", "--", id)))
		fprintf(stderr, "popcorn: %s did not start; see \"journalctl -u %s\"\n", id, id);
	json_object_object_add(this, "pause", json_object_new_int64(pause));
	json_object_object_add(this, "next", json_object_new_int64(now_ms() + pause));
	json_object_object_add(restarts, id, this);
}

/* Returns whether any service was found waiting. */
static bool look(int device, struct json_object *restarts)
{
	struct json_object *services = services_survey();
	bool waiting = false;

	json_object_object_foreach(services, id, status) {
		char *wrapper = lacks_peer(status) ? drop_in_wrapper(id) : NULL;

		if (wrapper && strstr(wrapper, " --start-alone ")) {
			waiting = true;
			if (is_due(restarts, id) &&
			    could_be_followed(device, id, process_id(status), wrapper))
				restart(restarts, id);
		}
		free(wrapper);
	}
	json_object_put(services);
	return waiting;
}

static bool has_peer(int device)
{
	struct popcorn_info info;

	return !ioctl(device, POPCORN_IOC_INFO, &info) && info.online;
}

static int reprotect_main(int argc, char **argv)
{
	struct json_object *restarts;
	struct popcorn_info info;
	struct error error;
	int device;

	command_next_option(&reprotect_command, argc, argv);
	if (optind < argc)
		command_misused(&reprotect_command, "\"%s\" is not an option", argv[optind]);
	if (geteuid())
		die(EXIT_FAILURE, "only root may restart services; run this as root");
	device = device_open(&info, &error);
	if (device < 0)
		die(EXIT_FAILURE, "%s", error.text);

	restarts = need(json_object_new_object());
	for (;;) {
		/* Both the loss of protection and a new link raise an event. */
		lseek(device, 0, SEEK_END);
		sleep(ROUND_S);
		if (has_peer(device) && look(device, restarts))
			continue;
		poll(&(struct pollfd){ .fd = device, .events = POLLIN }, 1, MAX_PAUSE_MS);
	}
}

const struct command reprotect_command = {
	.name = "reprotect",
	.help = "Usage: popcorn reprotect\n"
		"\n"
		"Keep watch, and restart each service of \"popcorn enable --reprotect\" that is\n"
		"unprotected once a peer can follow it. popcorn-reprotect.service runs this.\n",
	.options = (const struct option[]){ COMMON_OPTIONS },
	.usage_status = EXIT_USAGE,
	.main = reprotect_main,
};
