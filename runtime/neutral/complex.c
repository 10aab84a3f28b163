// SPDX-License-Identifier: MIT
/*
 * The calls that clang makes to multiply and divide complex numbers, with the
 * infinities of C11's Annex G. As bitcode they have the neutral calling
 * convention, and round alike on both ISAs.
 */

#include <stdbool.h>

#define TYPE float
#define MATH(name) __builtin_##name##f
#define NAME(name) __##name##sc3
#include "complex_template.h"

#define TYPE double
#define MATH(name) __builtin_##name
#define NAME(name) __##name##dc3
#include "complex_template.h"

#define TYPE long double
#define MATH(name) __builtin_##name##l
#define NAME(name) __##name##tc3
#include "complex_template.h"
