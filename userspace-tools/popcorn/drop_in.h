/* SPDX-License-Identifier: GPL-2.0 */
/* The drop-in that starts a service through "popcorn run". Paths and texts are to be freed. */
#ifndef POPCORN_DROP_IN_H
#define POPCORN_DROP_IN_H

#include "popcorn/systemd.h"

#define DROP_IN "popcorn.conf"

char *drop_in_path(const char *id);
/* The ids of the services that have one, up to a NULL. */
char **drop_in_services(void);
void drop_in_services_free(char **ids);
/* The command up to "--" that the service's drop-in puts before its own, or NULL. */
char *drop_in_wrapper(const char *id);

/* Finds a service with the commands that a drop-in would wrap. */
bool drop_in_find_unit(struct unit *unit, const char *name, struct error *error);
bool drop_in_write(const struct unit *unit, const char *wrapper, struct error *error);
/* Brings a drop-in into line with the rest of its unit, and has systemd read it. */
bool drop_in_refresh(const char *name, struct error *error);

#endif
