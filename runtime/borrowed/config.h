/* SPDX-License-Identifier: MIT */
/* What gnulib's configure would find out about musl, for argp and obstack. */

#define _GNU_SOURCE
#include <stdalign.h>
#include <stdbool.h>
#include <stddef.h>

#define HAVE_DECL_PROGRAM_INVOCATION_NAME 1
#define HAVE_DECL_PROGRAM_INVOCATION_SHORT_NAME 1
#define HAVE_DECL_STRERROR_R 1
#define HAVE_STRERROR_R 1

#define _GL_ATTRIBUTE_CONST
#define _GL_ATTRIBUTE_DEALLOC(function, position)
#define _GL_ATTRIBUTE_FORMAT(arguments)
#define _GL_ATTRIBUTE_PURE
#define _GL_CMP(a, b) (((a) > (b)) - ((a) < (b)))
#define _GL_EXTERN_INLINE
#define _GL_INLINE extern inline __attribute__((gnu_inline))
#define _GL_INLINE_HEADER_BEGIN
#define _GL_INLINE_HEADER_END
#define _GL_UNUSED
#define __getopt_argv_const const

/* argp needs GNU's getopt. Programs keep musl's, and may have gnulib's helpers of their own. */
#define exit_failure __argp_exit_failure
#define getopt __argp_getopt
#define getopt_long __argp_getopt_long
#define getopt_long_only __argp_getopt_long_only
#define last_component __argp_last_component
#define base_len __argp_base_len
#define optarg __argp_optarg
#define opterr __argp_opterr
#define optind __argp_optind
#define optopt __argp_optopt
#define _getopt_internal __argp_getopt_internal
#define _getopt_internal_r __argp_getopt_internal_r
#define _getopt_long_r __argp_getopt_long_r
#define _getopt_long_only_r __argp_getopt_long_only_r
