/* Vectors, maps and text. */
#include "support/map.h"
#include "unit.h"

static const char *ints_text(Ints ints)
{
    Strings words = {0};
    EACH (n, ints)
        PUSH(words, format("%d", n));
    return string_join(words, " ");
}

UNIT(vec, pushing_onto_one_copy_leaves_the_other_alone)
{
    Ints first = {0};
    for (int i = 0; i < 3; i++)
        PUSH(first, i);
    Ints second = first, prefix = TAKE(first, 1);
    PUSH(first, 7);
    PUSH(second, 8);
    PUSH(prefix, 9);
    cr_expect_str_eq(ints_text(first), "0 1 2 7");
    cr_expect_str_eq(ints_text(second), "0 1 2 8");
    cr_expect_str_eq(ints_text(prefix), "0 9");
}

UNIT(vec, slices_are_views_and_clones_are_not)
{
    Ints all = LIST(Ints, 1, 2, 3, 4), view = DROP(all, 2), clone = CLONE(all);
    all.at[3] = 5;
    cr_expect_str_eq(ints_text(view), "3 5");
    cr_expect_str_eq(ints_text(clone), "1 2 3 4");
    cr_expect_str_eq(ints_text(CONCAT(TAKE_LAST(all, 1), SLICE(all, 1, 3))), "5 2 3");
    cr_expect_eq(DROP(all, 4).count, 0);
}

UNIT(vec, a_loop_sees_only_what_was_there_on_entry)
{
    Ints ints = LIST(Ints, 1, 2);
    EACH (n, ints)
        PUSH(ints, 10 * n);
    APPEND(ints, ints);
    cr_expect_eq(POP(ints), 20);
    cr_expect_str_eq(ints_text(ints), "1 2 10 20 1 2 10");
}

UNIT(map, ids_survive_growth_and_collections)
{
    enum { COUNT = 100000, STEP = 1 << 20 };
    IdMap map = {0};
    for (int64_t i = -COUNT; i < COUNT; i++) {
        id_map_put(&map, i * STEP, NEW(int64_t, i));
        allocate_plain(2000);
    }
    int lost = 0;
    for (int64_t i = -COUNT; i < COUNT; i++)
        lost += *(int64_t *)id_map_get(&map, i * STEP) != i;
    cr_expect_eq(lost, 0);
    cr_expect_eq(map.count, 2 * COUNT);
    cr_expect_null(id_map_get(&map, 1));
}

UNIT(map, neighbouring_ids_stay_apart_in_a_large_map)
{
    enum { COUNT = 5000 };
    IdMap map = {0};
    int wrong = 0;
    for (int64_t i = -COUNT; i < COUNT; i += 2)
        id_map_put(&map, i, NEW(int64_t, i));
    id_map_put(&map, 0, NULL);
    for (int64_t i = -COUNT; i < COUNT; i++) {
        const int64_t *value = id_map_get(&map, i);
        wrong += i % 2 || i == 0 ? value != NULL : *value != i;
    }
    cr_expect_eq(wrong, 0);
    cr_expect_eq(map.count, COUNT);
}

UNIT(map, strings_are_keys_by_content)
{
    StringMap map = {0};
    cr_expect_null(string_map_get(&map, ""));
    string_map_put(&map, "ab", "first");
    string_map_put(&map, "", "empty");
    string_map_put(&map, format("a%c", 'b'), "second");
    cr_expect_str_eq(string_map_get(&map, "ab"), "second");
    cr_expect_str_eq(string_map_get(&map, ""), "empty");
    cr_expect_null(string_map_get(&map, "a"));
}

UNIT(text, lines_are_indented_by_depth)
{
    Text text = {.depth = 1};
    cr_expect_str_eq(text_string(&text), "");
    text_format(&text, "%0*d", 5000, 7);
    text_newline(&text);
    cr_expect_str_eq(text_string(&text) + 4998, "07\n    ");
}

UNIT(text, splitting_drops_empty_pieces_but_lines_keep_them)
{
    cr_expect_str_eq(string_join(string_split(", a,,b c,", ", "), "|"), "a|b|c");
    cr_expect_str_eq(string_join(string_lines("a\r\n\r\n\nb"), "|"), "a|||b");
    cr_expect_eq(string_lines("a\n").count, 1);
    cr_expect_eq(string_lines("").count, 0);
}
