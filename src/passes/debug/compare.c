/* Lines are first aligned by their text without the numbering of variables, as in patience diff.
 * The aligned lines then say which variables correspond. */
#include "passes/debug/compare.h"

#include <string.h>

enum { CONTEXT_LINES = 2, DEEPEST_GAP = 16 };

/* Equal for lines that may be twins. */
static int64_t line_key(ListedLine line)
{
    uint64_t key = hash_mix((uint64_t)line.location.line, (uint64_t)line.location.column);
    EACH (piece, line.pieces) {
        const char *text = piece.var ? piece.var->name ?: "" : piece.text;
        key = hash_mix(key, hash_bytes(text, strlen(text)));
    }
    return (int64_t)key;
}

/* ---- Aligning ---- */

typedef struct {
    int old, new;
} Pair;

typedef VEC(Pair) Pairs;

typedef struct {
    VEC(int64_t) old, new; /* keys */
    Ints twins;
} Alignment;

/* The lines with one key, between two pairs. */
typedef struct {
    Ints old;
    int new_count, taken;
} Occurrences;

/* Pairs the nth old line with a key and the nth new one. If `strict`, only where they are equally
 * many. */
static Pairs candidates(const Alignment *a, Pair begin, Pair end, bool strict)
{
    IdMap by_key = {0};
    for (int i = begin.old; i < end.old; i++) {
        Occurrences *same = id_map_get(&by_key, a->old.at[i]) ?: NEW(Occurrences, 0);
        id_map_put(&by_key, a->old.at[i], same);
        PUSH(same->old, i);
    }
    for (int i = begin.new; i < end.new; i++) {
        Occurrences *same = id_map_get(&by_key, a->new.at[i]);
        if (same)
            same->new_count++;
    }
    Pairs pairs = {0};
    for (int i = begin.new; i < end.new; i++) {
        Occurrences *same = id_map_get(&by_key, a->new.at[i]);
        if (same && same->taken < same->old.count &&
            (!strict || same->new_count == same->old.count))
            PUSH(pairs, (Pair){same->old.at[same->taken++], i});
    }
    return pairs;
}

/* The longest subsequence whose old lines ascend too. */
static Pairs longest_ascent(Pairs pairs)
{
    Ints tails = {0}, previous = {0};
    EACH_INDEX (i, pairs) {
        int low = 0, high = tails.count;
        while (low < high) {
            int middle = (low + high) / 2;
            if (pairs.at[tails.at[middle]].old < pairs.at[i].old)
                low = middle + 1;
            else
                high = middle;
        }
        PUSH(previous, low > 0 ? tails.at[low - 1] : -1);
        if (low == tails.count)
            PUSH(tails, i);
        tails.at[low] = i;
    }
    Pairs ascent = ZEROED(Pairs, tails.count);
    for (int n = tails.count, i = n ? LAST(tails) : -1; n > 0; i = previous.at[i])
        ascent.at[--n] = pairs.at[i];
    return ascent;
}

static void align(Alignment *a, Pair begin, Pair end, int depth)
{
    while (begin.old < end.old && begin.new < end.new &&
           a->old.at[begin.old] == a->new.at[begin.new])
        a->twins.at[begin.new ++] = begin.old++;
    while (begin.old < end.old && begin.new < end.new &&
           a->old.at[end.old - 1] == a->new.at[end.new - 1])
        a->twins.at[--end.new] = --end.old;
    if (begin.old == end.old || begin.new == end.new || depth == DEEPEST_GAP)
        return;
    Pairs pairs = candidates(a, begin, end, true);
    Pairs anchors = longest_ascent(pairs.count > 0 ? pairs : candidates(a, begin, end, false));
    EACH (anchor, anchors) {
        align(a, begin, anchor, depth + 1);
        a->twins.at[anchor.new] = anchor.old;
        begin = (Pair){anchor.old + 1, anchor.new + 1};
    }
    if (anchors.count > 0)
        align(a, begin, end, depth + 1);
}

/* ---- Variables ---- */

/* Two variables correspond from the first time that they stand in the same place, unless either
 * has a partner already. So the uses of a rewritten definition do not count as changed. */
static bool variables_correspond(ListedLine old, ListedLine new, IdMap *ancestors, IdMap *heirs)
{
    if (old.pieces.count != new.pieces.count)
        return false;
    bool all = true;
    EACH_INDEX (i, new.pieces) {
        const Var *was = old.pieces.at[i].var, *is = new.pieces.at[i].var;
        if (!was || !is)
            continue;
        if (!id_map_get(ancestors, is->id) && !id_map_get(heirs, was->id)) {
            id_map_put(ancestors, is->id, was);
            id_map_put(heirs, was->id, is);
        }
        all = all && id_map_get(ancestors, is->id) == was;
    }
    return all;
}

ListingDiff listing_compare(Listing before, Listing after)
{
    Alignment a = {0};
    EACH (line, before)
        PUSH(a.old, line_key(line));
    EACH (line, after) {
        PUSH(a.new, line_key(line));
        PUSH(a.twins, -1);
    }
    align(&a, (Pair){0, 0}, (Pair){before.count, after.count}, 0);

    ListingDiff c = {a.twins, ZEROED(Bools, before.count), {0}, after.count, before.count};
    IdMap heirs = {0};
    EACH_INDEX (i, after) {
        int *twin = &c.twins.at[i];
        if (*twin < 0 ||
            !variables_correspond(before.at[*twin], after.at[i], &c.ancestors, &heirs)) {
            *twin = -1;
            continue;
        }
        c.survives.at[*twin] = true;
        c.added--;
        c.removed--;
    }
    return c;
}

/* ---- Printing ---- */

typedef struct {
    char mark;
    const ListedLine *line;
} MarkedLine;

typedef VEC(MarkedLine) MarkedLines;

static MarkedLines interleave(ListingDiff c, Listing before, Listing after)
{
    MarkedLines all = {0};
    for (int old = 0, new = 0; old < before.count || new < after.count;) {
        if (old < before.count && !c.survives.at[old]) {
            PUSH(all, (MarkedLine){'-', &before.at[old++]});
            continue;
        }
        bool same = c.twins.at[new] >= 0;
        PUSH(all, (MarkedLine){same ? ' ' : '+', &after.at[new ++]});
        old += same;
    }
    return all;
}

static bool is_near_change(MarkedLines lines, int position)
{
    for (int i = position - CONTEXT_LINES; i <= position + CONTEXT_LINES; i++)
        if (i >= 0 && i < lines.count && lines.at[i].mark != ' ')
            return true;
    return false;
}

/* What the old variables are called in the new program, by id. */
static IdMap new_names(ListingDiff comparison, Listing after)
{
    IdMap names = {0};
    EACH (line, after) {
        EACH (piece, line.pieces) {
            if (!piece.details)
                continue;
            const Var *ancestor = id_map_get(&comparison.ancestors, piece.var->id);
            if (ancestor)
                id_map_put(&names, ancestor->id, piece.text);
        }
    }
    return names;
}

static const char *piece_text(Piece piece, char mark, const IdMap *names)
{
    if (mark != '-' || !piece.var)
        return piece.text;
    return id_map_get(names, piece.var->id) ?: format("%s'", piece.text);
}

const char *comparison_text(ListingDiff comparison, Listing before, Listing after)
{
    Text text = {0};
    MarkedLines lines = interleave(comparison, before, after);
    IdMap names = new_names(comparison, after);
    bool in_hunk = false;
    EACH_INDEX (i, lines) {
        const ListedLine *line = lines.at[i].line;
        bool continues = in_hunk;
        if (!(in_hunk = is_near_change(lines, i)))
            continue;
        if (!continues)
            text_format(&text, "@@ %s\n", line->function ? line->function->name : "top level");
        text_format(&text, "%c%*s", lines.at[i].mark, TEXT_INDENT * line->depth, "");
        EACH (piece, line->pieces)
            text_put(&text, piece_text(piece, lines.at[i].mark, &names));
        text_format(&text, "%s\n", line->position ?: "");
    }
    return text_string(&text);
}
