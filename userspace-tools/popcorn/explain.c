// SPDX-License-Identifier: GPL-2.0
/* popcorn explain */

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/device.h"
#include "common/text.h"
#include "popcorn/command.h"
#include "popcorn/diagnosis.h"
#include "popcorn/event_stream.h"

/* With @seq NULL, the last divergence. */
static struct json_object *find_event(int device, const unsigned long *seq)
{
	struct json_object *found = NULL;
	struct event_line line;

	while (event_read(device, &line)) {
		struct json_object *event = json_tokener_parse(line.text);

		if (seq ? json_object_get_uint64(json_object_object_get(event, "seq")) == *seq :
			  !strcmp(json_text(event, "kind"), "divergence")) {
			json_object_put(found);
			found = json_object_get(event);
		}
		json_object_put(event);
	}
	if (errno != EAGAIN)
		die(EXIT_FAILURE, "cannot read events: %m; run this outside protection");
	return found;
}

static int explain_main(int argc, char **argv)
{
	struct json_object *event;
	struct popcorn_info info;
	struct error error;
	unsigned long seq = 0;
	int device;

	while (command_next_option(&explain_command, argc, argv) != -1)
		continue;
	if (argc - optind > 1 || (optind < argc && !text_to_number(argv[optind], ULONG_MAX, &seq)))
		command_misused(&explain_command, "\"%s\" is not the number of one event", argv[argc - 1]);

	device = device_open(&info, &error);
	if (device < 0)
		die(EXIT_FAILURE, "%s", error.text);
	event = find_event(device, optind < argc ? &seq : NULL);
	if (!event)
		die(EXIT_FAILURE, "there is no %s among the events that you may see; \"popcorn events --json\" lists them",
		    optind < argc ? "such event" : "divergence");
	diagnosis_print_facts(stdout, event);
	diagnosis_print_advice(stdout, event);
	json_object_put(event);
	return EXIT_SUCCESS;
}

const struct command explain_command = {
	.name = "explain",
	.help = "Usage: popcorn explain [SEQ]\n"
		"\n"
		"Put one event into words: what each variant did, the cause if it is a known\n"
		"one, and what to do. SEQ is the event's \"seq\" in \"popcorn events --json\".\n"
		"The default is the last divergence.\n",
	.options = (const struct option[]){ COMMON_OPTIONS },
	.usage_status = EXIT_USAGE,
	.main = explain_main,
};
