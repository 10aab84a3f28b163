// SPDX-License-Identifier: GPL-2.0
/* How the services that "popcorn enable" has set up are running. */

#include <stdlib.h>
#include <string.h>

#include "popcorn/command.h"
#include "popcorn/drop_in.h"
#include "popcorn/event_stream.h"
#include "popcorn/process.h"
#include "popcorn/services.h"

/* A service's helpers are not protected, nor is what an earlier run has left behind. */
static int rank(const struct json_object *status)
{
	if (!status)
		return 0;
	if (process_is_protected(status))
		return 3;
	return *json_text(status, "unprotected") ? 2 : 1;
}

static bool is_among(char **ids, const char *id)
{
	while (*ids && strcmp(*ids, id) != 0)
		ids++;
	return *ids;
}

struct json_object *services_survey(void)
{
	struct json_object *services = need(json_object_new_object());
	struct json_object *processes = process_list_all();
	char **ids = drop_in_services();

	if (!processes)
		die(EXIT_FAILURE, "cannot list the processes: %m; mount /proc");
	for (size_t i = 0; *ids && i < json_object_array_length(processes); i++) {
		struct json_object *status = json_object_array_get_idx(processes, i);
		char *id = process_service(process_id(status), true);

		if (is_among(ids, id) && rank(status) > rank(json_object_object_get(services, id)))
			json_object_object_add(services, id, json_object_get(status));
		free(id);
	}
	drop_in_services_free(ids);
	json_object_put(processes);
	return services;
}
