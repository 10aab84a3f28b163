/* SPDX-License-Identifier: GPL-2.0 */
/* An event in words: what happened, why, and what to do. */
#ifndef POPCORN_DIAGNOSIS_H
#define POPCORN_DIAGNOSIS_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdio.h>

void diagnosis_print_facts(FILE *out, const struct json_object *event);
/* This asks the other nodes for their versions of the program. */
void diagnosis_print_advice(FILE *out, const struct json_object *event);

#endif
