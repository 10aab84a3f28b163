/* SPDX-License-Identifier: GPL-2.0 */
/* This node's state in Prometheus's text format. */
#ifndef POPCORN_PROMETHEUS_H
#define POPCORN_PROMETHEUS_H

/* Exits on failure. A module that is missing is a state like any other. */
void prometheus_print(void);

#endif
