// SPDX-License-Identifier: GPL-2.0
/* Loading popcorn_kunit.ko runs every suite in this folder. */

#include <linux/module.h>

MODULE_DESCRIPTION("KUnit tests of Popcorn Shield");
MODULE_LICENSE("GPL");
