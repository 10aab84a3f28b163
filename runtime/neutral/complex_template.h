/* SPDX-License-Identifier: MIT */
/* Included by complex.c once for each TYPE, with MATH() and NAME() to match. */

/* An infinite number as a finite one that points the same way. */
static TYPE NAME(direction)(TYPE part)
{
	return MATH(copysign)(__builtin_isinf(part) ? 1 : 0, part);
}

static TYPE NAME(without_nan)(TYPE part)
{
	return __builtin_isnan(part) ? MATH(copysign)(0, part) : part;
}

static _Complex TYPE NAME(scaled_product)(TYPE scale, TYPE a, TYPE b, TYPE c, TYPE d)
{
	return __builtin_complex(scale * (a * c - b * d), scale * (a * d + b * c));
}

_Complex TYPE NAME(mul)(TYPE a, TYPE b, TYPE c, TYPE d)
{
	TYPE real = a * c - b * d, imaginary = a * d + b * c;
	bool left_infinite, right_infinite;

	if (!__builtin_isnan(real) || !__builtin_isnan(imaginary))
		return __builtin_complex(real, imaginary);

	left_infinite = __builtin_isinf(a) || __builtin_isinf(b);
	right_infinite = __builtin_isinf(c) || __builtin_isinf(d);
	if (!left_infinite && !right_infinite &&
	    !__builtin_isinf(a * c) && !__builtin_isinf(b * d) &&
	    !__builtin_isinf(a * d) && !__builtin_isinf(b * c))
		return __builtin_complex(real, imaginary);

	return NAME(scaled_product)(MATH(inf)(),
				    left_infinite ? NAME(direction)(a) : NAME(without_nan)(a),
				    left_infinite ? NAME(direction)(b) : NAME(without_nan)(b),
				    right_infinite ? NAME(direction)(c) : NAME(without_nan)(c),
				    right_infinite ? NAME(direction)(d) : NAME(without_nan)(d));
}

_Complex TYPE NAME(div)(TYPE a, TYPE b, TYPE c, TYPE d)
{
	TYPE magnitude = MATH(logb)(MATH(fmax)(MATH(fabs)(c), MATH(fabs)(d)));
	/* Scaling the divisor to about 1 keeps its square from overflowing. */
	int shift = __builtin_isfinite(magnitude) ? -(int)magnitude : 0;
	TYPE x = MATH(scalbn)(c, shift), y = MATH(scalbn)(d, shift), norm = x * x + y * y;
	TYPE real = MATH(scalbn)((a * x + b * y) / norm, shift);
	TYPE imaginary = MATH(scalbn)((b * x - a * y) / norm, shift);
	TYPE infinity = MATH(copysign)(MATH(inf)(), c);

	if (!__builtin_isnan(real) || !__builtin_isnan(imaginary))
		return __builtin_complex(real, imaginary);

	if (norm == 0 && (!__builtin_isnan(a) || !__builtin_isnan(b)))
		return __builtin_complex(infinity * a, infinity * b);
	if ((__builtin_isinf(a) || __builtin_isinf(b)) &&
	    __builtin_isfinite(c) && __builtin_isfinite(d))
		return NAME(scaled_product)(MATH(inf)(), NAME(direction)(a), NAME(direction)(b),
					    x, -y);
	if ((__builtin_isinf(c) || __builtin_isinf(d)) &&
	    __builtin_isfinite(a) && __builtin_isfinite(b))
		return NAME(scaled_product)(0, a, b, NAME(direction)(c), -NAME(direction)(d));
	return __builtin_complex(real, imaginary);
}

#undef TYPE
#undef MATH
#undef NAME
