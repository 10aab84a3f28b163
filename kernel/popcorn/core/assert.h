/* SPDX-License-Identifier: GPL-2.0 */
/* Invariants that debug builds check. lockdep_assert_held() covers the locks. */
#ifndef _POPCORN_CORE_ASSERT_H
#define _POPCORN_CORE_ASSERT_H

#include <linux/bug.h>
#include <linux/build_bug.h>

#if defined(CONFIG_POPCORN_DEBUG) || defined(CONFIG_PROVE_LOCKING)
#define popcorn_assert(condition)	((void)WARN_ON_ONCE(!(condition)))
#else
#define popcorn_assert(condition)	BUILD_BUG_ON_INVALID(condition)
#endif

#endif /* _POPCORN_CORE_ASSERT_H */
