/* SPDX-License-Identifier: GPL-2.0 */
/* How the services that "popcorn enable" has set up are running. */
#ifndef POPCORN_SERVICES_H
#define POPCORN_SERVICES_H

#include <json-c/json.h>

/*
 * By id, for each such service that has processes, the status of one of them: one that is
 * protected, or else one that is marked as unprotected, or else any.
 */
struct json_object *services_survey(void);

#endif
