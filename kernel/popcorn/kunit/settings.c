// SPDX-License-Identifier: GPL-2.0
/* What users write to the files of the triggers, and what follows from it. */

#include <kunit/test.h>

#include "switch/trigger/settings.c"

KUNIT_DEFINE_ACTION_WRAPPER(put_points, sw_points_put, struct sw_points *);

static struct sw_points *points_of(struct kunit *test, const char *text)
{
	char *copy __free(kfree) = kstrdup(text, GFP_KERNEL);
	struct sw_points *points;

	KUNIT_ASSERT_NOT_NULL(test, copy);
	points = sw_parse_points(copy);
	if (!IS_ERR(points))
		KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, put_points, points), 0);
	return points;
}

static void percentages_are_exact_or_refused(struct kunit *test)
{
	static const struct {
		const char *text;
		long result;
	} rows[] = {
		{ "0", 0 }, { "100", SW_CERTAIN }, { "12.5", 125000 }, { "0.0001", 1 },
		{ "007.50000000", 75000 }, { "0.00001", -EINVAL }, { "100.0001", -EINVAL },
		{ "", -EINVAL }, { "1.", -EINVAL }, { ".5", -EINVAL }, { "-1", -EINVAL },
		{ "1e1", -EINVAL }, { "18446744073709551617", -EINVAL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		u32 value = 0;
		long err = sw_parse_decimal(rows[i].text, SW_PER_PERCENT, SW_CERTAIN, &value);

		KUNIT_EXPECT_EQ_MSG(test, err ?: value, rows[i].result, "\"%s\"", rows[i].text);
	}
}

static void a_list_of_points_is_taken_whole_or_not_at_all(struct kunit *test)
{
	struct sw_points *points = points_of(test, "\xef\xbb\xbfparse 50\r\n\n  reply\thome\n");

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, points);
	KUNIT_ASSERT_EQ(test, points->count, 2);
	KUNIT_EXPECT_STREQ(test, &points->list[0].name[0], "parse");
	KUNIT_EXPECT_EQ(test, points->list[0].chance, SW_CERTAIN / 2);
	KUNIT_EXPECT_EQ(test, points->list[1].chance, SW_POINT_HOME);

	KUNIT_EXPECT_NULL(test, points_of(test, "\n "));
	KUNIT_EXPECT_EQ(test, PTR_ERR(points_of(test, "a 1\nb")), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(points_of(test, "a 1\na 2")), -EINVAL);
	KUNIT_EXPECT_EQ(test, PTR_ERR(points_of(test, "a\033 1")), -EINVAL);
}

static void a_point_stands_for_every_function_of_its_name(struct kunit *test)
{
	struct sw_settings settings = { .points = points_of(test, "helper 1\nabsent 2") };
	const char *unknown;

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, settings.points);
	KUNIT_ASSERT_EQ(test, sw_match_points(&settings, "main\0helper\0help\0helper\0", &unknown),
			0);
	KUNIT_ASSERT_EQ(test, settings.triggers.nr_points, 2);
	KUNIT_EXPECT_EQ(test, settings.triggers.points[0].function, 1);
	KUNIT_EXPECT_EQ(test, settings.triggers.points[1].function, 3);
	KUNIT_EXPECT_STREQ(test, unknown, "absent");
}

static void the_default_rate_yields_to_any_other_way_out(struct kunit *test)
{
	const u32 usual = SW_DEFAULT_RATE * SW_PER_HERTZ;
	struct sw_settings settings = {};

	KUNIT_EXPECT_EQ(test, sw_effective_rate(&settings), usual);
	settings.points = points_of(test, "reply home");
	KUNIT_EXPECT_EQ(test, sw_effective_rate(&settings), usual);
	settings.points = points_of(test, "parse 1");
	KUNIT_EXPECT_EQ(test, sw_effective_rate(&settings), 0);
	settings = (struct sw_settings){ .triggers = { .rate = 7, .per_input = 1 } };
	KUNIT_EXPECT_EQ(test, sw_effective_rate(&settings), 0);
	settings.has_rate = true;
	KUNIT_EXPECT_EQ(test, sw_effective_rate(&settings), 7);
}

static void a_certain_move_is_as_weak_as_none(struct kunit *test)
{
	struct sw_settings old = { .on = true, .triggers.per_input = SW_CERTAIN / 4 }, new = old;

	KUNIT_EXPECT_FALSE(test, sw_lowers(&old, &new));
	new.triggers.per_input = SW_CERTAIN / 2;
	KUNIT_EXPECT_FALSE(test, sw_lowers(&old, &new));
	new.triggers.per_input = SW_CERTAIN;
	KUNIT_EXPECT_TRUE(test, sw_lowers(&old, &new));
	new.triggers.per_input = 0;
	KUNIT_EXPECT_TRUE(test, sw_lowers(&old, &new));
	old.on = false;
	KUNIT_EXPECT_FALSE(test, sw_lowers(&old, &new));
}

static struct kunit_case cases[] = {
	KUNIT_CASE(percentages_are_exact_or_refused),
	KUNIT_CASE(a_list_of_points_is_taken_whole_or_not_at_all),
	KUNIT_CASE(a_point_stands_for_every_function_of_its_name),
	KUNIT_CASE(the_default_rate_yields_to_any_other_way_out),
	KUNIT_CASE(a_certain_move_is_as_weak_as_none),
	{}
};

static struct kunit_suite suite = { .name = "popcorn-settings", .test_cases = cases };

kunit_test_suite(suite);
