// SPDX-License-Identifier: GPL-2.0
/* popcorn status --prometheus */

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "common/device.h"
#include "popcorn/command.h"
#include "popcorn/event_stream.h"
#include "popcorn/metric.h"
#include "popcorn/peers.h"
#include "popcorn/process.h"
#include "popcorn/prometheus.h"
#include "popcorn/services.h"
#include "popcorn/stats.h"

#define MS_PER_S 1e3
#define US_PER_S 1e6
/* As many digits as a double holds exactly. */
#define REAL "%.15g"

/* These are there from the start, so that a rule can see their first rise. */
static const char *const alarms[] = {
	"divergence", "peer-lost", "start-failed", "unprotected", "follower-dropped", "write-failed",
};

static void print_single(const char *name, const char *type, const char *help, uint64_t value)
{
	metric_family(name, type, help);
	metric_begin(name);
	metric_end("%" PRIu64, value);
}

/* A sample for each member of @values. */
static void print_each(const char *name, const char *type, const char *help, const char *label,
		       struct json_object *values)
{
	metric_family(name, type, help);
	if (!values)
		return;
	json_object_object_foreach(values, key, value) {
		metric_begin(name);
		metric_label(label, key);
		metric_end("%s", json_object_get_string(value));
	}
}

enum peer_metric { PEER_UP, PEER_ENCRYPTED, PEER_RESUMES, PEER_LAG_BYTES, PEER_LAG_TIME };

static double peer_value(enum peer_metric metric, const struct peer *peer, const char *node,
			 const struct json_object *stats)
{
	switch (metric) {
	case PEER_UP:
		return peer->online;
	case PEER_ENCRYPTED:
		return peer->encrypted;
	case PEER_RESUMES:
		return (double)peer->resumes;
	case PEER_LAG_BYTES:
		return (double)stats_get(stats, "lag_bytes", node);
	default:
		return (double)stats_get(stats, "lag_us", node) / US_PER_S;
	}
}

static void print_peers(const struct peers *peers, const struct json_object *stats)
{
	static const struct {
		const char *name, *type, *help;
	} metrics[] = {
		[PEER_UP] = { "peer_up", "gauge", "Whether a node is linked with this one." },
		[PEER_ENCRYPTED] = { "peer_encrypted", "gauge", "Whether that link is encrypted." },
		[PEER_RESUMES] = { "link_resumes_total", "counter",
				   "How often that link has gone on after a break." },
		[PEER_LAG_BYTES] = { "follower_lag_bytes", "gauge",
				     "Records that the followers on a node have yet to confirm." },
		[PEER_LAG_TIME] = { "follower_lag_seconds", "gauge",
				    "The longest that a call or an output has been waiting for them." },
	};

	for (enum peer_metric metric = 0; metric < ARRAY_SIZE(metrics); metric++) {
		metric_family(metrics[metric].name, metrics[metric].type, metrics[metric].help);
		for (unsigned int id = 0; id < peers->count; id++) {
			const struct peer *peer = &peers->peer[id];
			char node[sizeof("4294967295")];

			if (peer->self || (metric == PEER_ENCRYPTED && !peer->online))
				continue;
			snprintf(node, sizeof(node), "%u", id);
			metric_begin(metrics[metric].name);
			metric_label("node", node);
			metric_label("address", peer->address);
			metric_end(REAL, peer_value(metric, peer, node, stats));
		}
	}
}

static bool is_number(const struct json_object *value)
{
	return json_object_is_type(value, json_type_int);
}

/* A list of counts would make a new series at every scrape. */
static bool is_label(const char *key, const char *value)
{
	return !strcmp(key, "comm") || (strcmp(key, "waited_on") != 0 && !strchr(value, '='));
}

/* Prints the words of each process's status as labels, and gathers the keys of its numbers. */
static void print_process_info(struct json_object *processes, struct json_object *keys)
{
	metric_family("process_info", "gauge", "A process that is protected, or was or will be.");
	for (size_t i = 0; i < json_object_array_length(processes); i++) {
		struct json_object *process = json_object_array_get_idx(processes, i);
		char *unit = process_service(process_id(process), false);

		json_object_object_add(process, "unit", json_object_new_string(unit));
		free(unit);
		metric_begin("process_info");
		json_object_object_foreach(process, key, value) {
			if (is_number(value) && strcmp(key, "pid") != 0)
				json_object_object_add(keys, key, NULL);
			else if (is_label(key, json_object_get_string(value)))
				metric_label(key, json_object_get_string(value));
		}
		metric_end("1");
	}
}

/* A word of a key, and the base unit that Prometheus wants in its place. */
static const struct unit_word {
	const char *word, *base;
	double times, divided_by;
} unit_words[] = {
	{ "_ms", "_seconds", 1, MS_PER_S },
	{ "_us", "_seconds", 1, US_PER_S },
	{ "_kib", "_bytes", 1024, 1 },
	{ "_percent", "_ratio", 1, 100 },
	{ "", "", 1, 1 },
};

/* @at is set to where @key has the word. */
static const struct unit_word *unit_of(const char *key, const char **at)
{
	for (const struct unit_word *unit = unit_words;; unit++) {
		size_t len = strlen(unit->word);

		for (*at = key; (*at = strstr(*at, unit->word)); ++*at)
			if (!(*at)[len] || (*at)[len] == '_')
				return unit;
	}
}

/* These are gauges, since the counts start again at each exec. */
static void print_process_numbers(const struct json_object *processes, const char *key)
{
	const char *at;
	const struct unit_word *unit = unit_of(key, &at);
	char *name = format("process_%.*s%s%s", (int)(at - key), key, unit->base,
			    at + strlen(unit->word));
	char *help = format("\"%s\" in /proc/PID/popcorn/status.", key);

	metric_family(name, "gauge", help);
	for (size_t i = 0; i < json_object_array_length(processes); i++) {
		const struct json_object *process = json_object_array_get_idx(processes, i);
		const struct json_object *value = json_object_object_get(process, key);

		if (!is_number(value))
			continue;
		metric_begin(name);
		metric_label("pid", json_text(process, "pid"));
		metric_label("comm", json_text(process, "comm"));
		metric_label("unit", json_text(process, "unit"));
		metric_end(REAL, json_object_get_double(value) * unit->times / unit->divided_by);
	}
	free(help);
	free(name);
}

static void print_processes(void)
{
	struct json_object *processes = process_list(), *keys = need(json_object_new_object());
	uint64_t unprotected = 0;

	if (!processes)
		die(EXIT_FAILURE, "cannot list the processes: %m; mount /proc");
	for (size_t i = 0; i < json_object_array_length(processes); i++)
		unprotected += !!*json_text(json_object_array_get_idx(processes, i), "unprotected");
	print_single("unprotected_processes", "gauge",
		     "Processes that run without the protection that was asked for.", unprotected);
	print_process_info(processes, keys);
	json_object_object_foreach(keys, key, unused) {
		(void)unused;
		print_process_numbers(processes, key);
	}
	json_object_put(keys);
	json_object_put(processes);
}

static void print_services(void)
{
	struct json_object *services = services_survey();

	metric_family("unit_protected", "gauge",
		      "Whether a running service that has a drop-in is protected.");
	json_object_object_foreach(services, id, status) {
		metric_begin("unit_protected");
		metric_label("unit", id);
		metric_end("%d", process_is_protected(status));
	}
	json_object_put(services);
}

static struct json_object *no_alarms(void)
{
	struct json_object *counts = need(json_object_new_object());

	for (size_t i = 0; i < ARRAY_SIZE(alarms); i++)
		json_object_object_add(counts, alarms[i], json_object_new_int(0));
	return counts;
}

static void print_kept_events(int device)
{
	struct json_object *counts = no_alarms(), *times = need(json_object_new_object());
	struct event_line line;

	while (event_read(device, &line)) {
		struct json_object *event = json_tokener_parse(line.text);
		const char *kind = json_text(event, "kind");
		int count = json_object_get_int(json_object_object_get(counts, kind));
		struct tm time = {};

		json_object_object_add(counts, kind, json_object_new_int(count + 1));
		if (strptime(json_text(event, "time"), "%Y-%m-%dT%H:%M:%S", &time))
			json_object_object_add(times, kind, json_object_new_int64(timegm(&time)));
		json_object_put(event);
	}
	print_each("events", "gauge", "Events that the module still keeps.", "kind", counts);
	print_each("last_event_timestamp_seconds", "gauge", "When the latest of them happened.",
		   "kind", times);
	json_object_put(times);
	json_object_put(counts);
}

static void print_counters(const struct json_object *stats)
{
	struct json_object *counts = no_alarms(), *raised = json_object_object_get(stats, "events");

	if (raised) {
		json_object_object_foreach(raised, kind, count)
			json_object_object_add(counts, kind, json_object_get(count));
	}
	print_each("events_raised_total", "counter", "Events, kept or not.", "kind", counts);
	print_single("divergences_total", "counter", "Divergences, contained or not.",
		     stats_get(stats, "events", "divergence"));
	print_each("containments_total", "counter", "Divergences that were contained, by their cost.",
		   "scope", json_object_object_get(stats, "contained"));
	json_object_put(counts);
}

static void print_bucket(const char *bound, uint64_t count)
{
	metric_begin("output_held_seconds_bucket");
	metric_label("le", bound);
	metric_end("%" PRIu64, count);
}

static void print_held(const struct json_object *stats)
{
	struct json_object *buckets = json_object_object_get(stats, "held_within_us");

	if (!buckets)
		return;
	metric_family("output_held_seconds", "histogram",
		      "From the call of a held output until it took effect.");
	json_object_object_foreach(buckets, us, count) {
		char *bound = format(REAL, strtod(us, NULL) / US_PER_S);

		print_bucket(bound, json_object_get_uint64(count));
		free(bound);
	}
	print_bucket("+Inf", stats_get(stats, "held", "count"));
	metric_begin("output_held_seconds_sum");
	metric_end(REAL, (double)stats_get(stats, "held", "us") / US_PER_S);
	metric_begin("output_held_seconds_count");
	metric_end("%" PRIu64, stats_get(stats, "held", "count"));
}

void prometheus_print(void)
{
	struct json_object *stats;
	struct popcorn_info info;
	struct peers peers;
	struct error error;
	int device = device_open(&info, &error);

	print_single("module_up", "gauge", "Whether the module is loaded.", device >= 0);
	print_single("daemon_up", "gauge", "Whether popcornd is running.",
		     device >= 0 && info.flags & POPCORN_INFO_DAEMON);
	if (device < 0)
		return;
	if (!peers_read(&peers, &error))
		die(EXIT_FAILURE, "%s", error.text);
	stats = stats_read();
	print_peers(&peers, stats);
	print_services();
	print_processes();
	print_kept_events(device);
	if (stats) {
		print_counters(stats);
		print_held(stats);
	}
	json_object_put(stats);
	close(device);
}
