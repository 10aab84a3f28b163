/* SPDX-License-Identifier: GPL-2.0 */
/* Reading /proc/PID/popcorn/status. */
#ifndef POPCORN_PROCESS_H
#define POPCORN_PROCESS_H

#include <json-c/json.h>
#include <stdbool.h>
#include <sys/types.h>

/* "pid", "comm" and every key of the file; or NULL, with errno set. */
struct json_object *process_status(pid_t pid);
/* The same for another file of that form in /proc/PID. */
struct json_object *process_read(pid_t pid, const char *name);
/* An array with the status of each process that is protected or about to be. */
struct json_object *process_list(void);
struct json_object *process_list_all(void);

pid_t process_id(const struct json_object *status);
bool process_is_protected(const struct json_object *status);
/*
 * The service whose control group holds the process, or "", for the caller to free. A user
 * chooses the names of those inside the one @of_system.
 */
char *process_service(pid_t pid, bool of_system);

#endif
