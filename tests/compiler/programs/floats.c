// SPDX-License-Identifier: GPL-2.0
/* Floating point where the two ISAs differ by nature. Prints bits, for comparison. */
#include "check.h"
#include <complex.h>
#include <fenv.h>
#include <float.h>
#include <limits.h>
#include <math.h>

#define DEFAULT_NAN 0x7ff8000000000000
#define SIGNALLING_NAN 0xfff0000000000123
#define COUNT(array) (int)(sizeof(array) / sizeof(*(array)))

static uint64_t digest;

static uint64_t bits(double value)
{
	return (union { double value; uint64_t bits; }){ value }.bits;
}

static double from_bits(uint64_t pattern)
{
	return (union { uint64_t bits; double value; }){ OPAQUE(pattern) }.value;
}

static void absorb(const void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		digest = (digest ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
}

#define ABSORB(value) do { __typeof__(value) v_ = (value); absorb(&v_, sizeof(v_)); } while (0)

static void print_digest(const char *title)
{
	printf("%s %016llx\n", title, (unsigned long long)digest);
	digest = 0;
}

struct four { double d[4]; };
struct three { float f[3]; };

NOINLINE struct four spread(double value)
{
	return (struct four){{ value, value, value, value }};
}

NOINLINE struct three spread_float(float value)
{
	return (struct three){{ value, value, value }};
}

NOINLINE double either(int computed, double value)
{
	return computed ? value * 2 : value;
}

static void known_values(void)
{
	double zero = OPAQUE(0.0), huge = OPAQUE(1e30), signalling = from_bits(SIGNALLING_NAN);
	union { uint32_t bits; float value; } small = { OPAQUE(0x7f800123) };

	CHECK(bits(zero / zero) == DEFAULT_NAN);
	CHECK(bits(-(zero / zero)) == (DEFAULT_NAN | 1ULL << 63));
	CHECK(bits(sqrt(zero - 1)) == DEFAULT_NAN);
	CHECK(copysign(1, zero / zero) == 1 && !signbit(huge * INFINITY * zero));
	CHECK(bits(OPAQUE(&spread)(signalling).d[3]) == SIGNALLING_NAN);
	small.value = OPAQUE(&spread_float)(small.value).f[2];
	CHECK(small.bits == 0x7f800123);
	CHECK(bits(either(OPAQUE(0), signalling)) == SIGNALLING_NAN);
	CHECK(bits(either(OPAQUE(1), signalling)) == DEFAULT_NAN);

	CHECK((long)huge == LONG_MAX && (int)-huge == INT_MIN && (unsigned int)-huge == 0);
	CHECK((long)(zero / zero) == 0 && (long)1e30 == LONG_MAX);
	CHECK(lrint(huge) == LONG_MAX && llround(-huge) == LLONG_MIN);
	CHECK(signbit(fmin(zero, -zero)) && signbit(fmin(-zero, zero)));
	CHECK(!signbit(fmax(zero, -zero)) && !signbit(fmax(-zero, zero)));

	/* A fused multiply-add would keep the low bits. */
	CHECK(OPAQUE(0x1.00000004p0) * OPAQUE(0x1.00000004p0) - OPAQUE(0x1.00000008p0) == 0);
	CHECK(fma(OPAQUE(0x1.00000004p0), 0x1.00000004p0, -0x1.00000008p0) == 0x1p-60);

	CHECK(LDBL_MANT_DIG == 113 && OPAQUE(1.0L) + 0x1p-112L > 1);
	printf("%.33Lg %f %f\n", sqrtl(OPAQUE(2.0L)) / 3, zero / zero, -(zero / zero));
}

static void complex_numbers(void)
{
	double complex infinite = CMPLX(OPAQUE(INFINITY), NAN), a = CMPLX(OPAQUE(11), 2);
	double complex b = CMPLX(OPAQUE(3), -4), huge = CMPLX(OPAQUE(0x1p1000), 0x1p1000);

	CHECK(a / b == CMPLX(1, 2) && a * b == CMPLX(41, -38));
	CHECK((float complex)a / (float complex)b == CMPLXF(1, 2));
	CHECK((long double complex)a / (long double complex)b == CMPLXL(1, 2));
	CHECK(huge / huge == 1);
	CHECK(isinf(cabs(infinite * b)) && isinf(cabs(infinite / b)));
	CHECK(a / infinite == 0 && isinf(cabs(a / CMPLX(OPAQUE(0), 0))));
	CHECK(csqrt(b) == CMPLX(2, -1));
}

static void environment(void)
{
	static const int modes[] = { FE_DOWNWARD, FE_UPWARD, FE_TOWARDZERO, FE_TONEAREST };
	static const long rounded[][2] = { { 1, -2 }, { 2, -1 }, { 1, -1 }, { 2, -2 } };
	fenv_t saved;

	for (int i = 0; i < COUNT(modes); i++) {
		CHECK(!fesetround(modes[i]));
		point();
		CHECK(fegetround() == modes[i]);
		CHECK(lrint(OPAQUE(1.5)) == rounded[i][0] && lrint(OPAQUE(-1.5)) == rounded[i][1]);
		ABSORB(OPAQUE(OPAQUE(1.0) / OPAQUE(3.0)));
		ABSORB(OPAQUE(OPAQUE(-1.0L) / OPAQUE(3.0L)));
	}
	print_digest("rounding");

	feclearexcept(FE_ALL_EXCEPT);
	ABSORB(OPAQUE(1 / OPAQUE(0.0)));
	CHECK(fetestexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO && !feholdexcept(&saved));
	ABSORB(OPAQUE(OPAQUE(LDBL_MAX) * 2));
	CHECK(fetestexcept(FE_ALL_EXCEPT) == (FE_OVERFLOW | FE_INEXACT));
	CHECK(!fesetenv(&saved) && !feraiseexcept(FE_INVALID));
	CHECK(fetestexcept(FE_ALL_EXCEPT) == (FE_DIVBYZERO | FE_INVALID));
}

/* Every operation on every pair of awkward values. */
#define SWEEP(name, type, f)									\
NOINLINE void name(const double *values, int count)						\
{												\
	type row[32], products[32];								\
												\
	for (int i = 0; i < count; i++)								\
		row[i] = values[i];								\
	for (int i = 0; i < count; i++) {							\
		type x = row[i];								\
		int exponent = 0;								\
												\
		for (int j = 0; j < count; j++)							\
			products[j] = x * row[j] - row[j];					\
		absorb(products, count * sizeof(x));						\
		ABSORB((int)x); ABSORB((unsigned long)x); ABSORB((short)x);			\
		ABSORB((__int128)x); ABSORB((float)x); ABSORB((long double)x);			\
		ABSORB(sqrt##f(x)); ABSORB(floor##f(x)); ABSORB(round##f(x));			\
		ABSORB(rint##f(x)); ABSORB(lrint##f(x)); ABSORB(lround##f(x));			\
		ABSORB(sin##f(x)); ABSORB(exp##f(x)); ABSORB(log##f(x)); ABSORB(tanh##f(x));	\
		ABSORB(frexp##f(x, &exponent)); ABSORB(ldexp##f(x, 3));				\
		ABSORB(__builtin_powi##f(x, OPAQUE(5)));					\
		for (int j = 0; j < count; j++) {						\
			type y = row[j];							\
												\
			ABSORB(x + y); ABSORB(x - y); ABSORB(x * y); ABSORB(x / y);		\
			ABSORB(x < y ? x : y); ABSORB(-(x + y)); ABSORB(fabs##f(x * y));	\
			ABSORB(fmin##f(x, y)); ABSORB(fmax##f(x, y)); ABSORB(fmod##f(x, y));	\
			ABSORB(pow##f(x, y)); ABSORB(fma##f(x, y, x));				\
			ABSORB(copysign##f(x, x / y));						\
			ABSORB(__builtin_complex(x, y) / __builtin_complex(y, (type)2));	\
			ABSORB(__builtin_complex(x, y) * __builtin_complex(y, x));		\
		}										\
	}											\
	print_digest(#type);									\
}

SWEEP(sweep_float, float, f)
SWEEP(sweep_double, double, )
SWEEP(sweep_long_double, long double, l)

int main(void)
{
	const double values[] = {
		0, -0.0, 1, -1.5, 2.5, 0.1, 3e9, -3e9, 1e19, 1e30, -1e300, 5e-324, 1e-40,
		INFINITY, -INFINITY, NAN, -NAN, from_bits(SIGNALLING_NAN),
		from_bits(0x7ffc123400000000),
	};

	known_values();
	complex_numbers();
	sweep_float(values, OPAQUE(COUNT(values)));
	sweep_double(values, OPAQUE(COUNT(values)));
	sweep_long_double(values, OPAQUE(COUNT(values)));
	environment();
	return 0;
}
