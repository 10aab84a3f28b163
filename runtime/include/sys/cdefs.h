/* SPDX-License-Identifier: MIT */
/* The macros that code from BSD and GNU systems takes for granted. */
#ifndef _SYS_CDEFS_H
#define _SYS_CDEFS_H

#include <features.h>

#define __BEGIN_DECLS
#define __END_DECLS
#define __P(parameters) parameters
#define __PMT(parameters) parameters
#define __CONCAT(a, b) a##b
#define __STRING(text) #text
#define __flexarr []

#define __GNUC_PREREQ(major, minor) \
	(__GNUC__ > (major) || (__GNUC__ == (major) && __GNUC_MINOR__ >= (minor)))

/* Programs often define these for themselves where they are missing. */
#ifndef __THROW
#define __THROW
#endif
#ifndef __THROWNL
#define __THROWNL
#endif
#ifndef __NTH
#define __NTH(declarator) declarator
#endif
#ifndef __wur
#define __wur
#endif
#ifndef __nonnull
#define __nonnull(positions) __attribute__((__nonnull__ positions))
#endif
#ifndef __always_inline
#define __always_inline __inline __attribute__((__always_inline__))
#endif
#ifndef __attribute_pure__
#define __attribute_pure__ __attribute__((__pure__))
#endif
#define __attribute_const__ __attribute__((__const__))
#define __attribute_deprecated__ __attribute__((__deprecated__))
#define __attribute_malloc__ __attribute__((__malloc__))
#define __attribute_noinline__ __attribute__((__noinline__))
#define __attribute_used__ __attribute__((__used__))

#endif
