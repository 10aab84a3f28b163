/* SPDX-License-Identifier: MIT */
/* There is no dynamic linker. This is what musl's static stand-ins need to compile. */

#define LDSO_ARCH "popcorn"
#define CRTJMP(pc, sp) __builtin_trap()
