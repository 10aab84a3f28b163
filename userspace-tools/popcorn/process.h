/* SPDX-License-Identifier: GPL-2.0 */
/* Reading /proc/PID/popcorn/status. */
#ifndef POPCORN_PROCESS_H
#define POPCORN_PROCESS_H

#include <json-c/json.h>
#include <sys/types.h>

/* "pid", "comm" and every key of the file; or NULL, with errno set. */
struct json_object *process_status(pid_t pid);
/* The same for another file of that form in /proc/PID. */
struct json_object *process_read(pid_t pid, const char *name);
/* An array with the status of each process that is protected or about to be. */
struct json_object *process_list(void);

#endif
