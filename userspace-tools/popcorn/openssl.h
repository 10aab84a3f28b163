/* SPDX-License-Identifier: GPL-2.0 */
#ifndef POPCORN_OPENSSL_H
#define POPCORN_OPENSSL_H

#include <stdbool.h>

/* Returns false, with errno set, if the environment cannot be changed. */
bool openssl_select_provider(void);

#endif /* POPCORN_OPENSSL_H */
