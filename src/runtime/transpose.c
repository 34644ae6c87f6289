/* The copy that changes a matrix's layout. It goes by squares that fit the first cache, and within
 * those by squares that fit a few registers. */
#include "vector.h"

enum { TRANSPOSED_SQUARE = 64 };

/* Each transposes as many rows as a vector of 16 bytes has lanes. Pitches are in bytes. To
 * interleave the first half of the rows with the second, log2(rows) times over, does that. */
/* clang-format off */
#define KZ_TRANSPOSE_BY_INTERLEAVING(Row, SIDE, low, high)                     \
    Row rows[SIDE], next[SIDE];                                                \
    KZ_UNROLLED for (int i = 0; i < (SIDE); i++)                               \
        rows[i] = KZ_LOAD(Row, from + i * from_pitch);                         \
    KZ_UNROLLED for (int round = 1; round < (SIDE); round *= 2) {              \
        KZ_UNROLLED for (int i = 0; i < (SIDE) / 2; i++) {                     \
            next[2 * i] = KZ_SHUFFLE(Row, rows[i], rows[i + (SIDE) / 2], low); \
            next[2 * i + 1] = KZ_SHUFFLE(Row, rows[i], rows[i + (SIDE) / 2], high); \
        }                                                                      \
        KZ_UNROLLED for (int i = 0; i < (SIDE); i++)                           \
            rows[i] = next[i];                                                 \
    }                                                                          \
    KZ_UNROLLED for (int i = 0; i < (SIDE); i++)                               \
        KZ_STORE(Row, to + i * to_pitch, rows[i])
#define KZ_IN_TURN(a, b) a, b, (a) + 1, (b) + 1, (a) + 2, (b) + 2, (a) + 3, (b) + 3
#define KZ_IN_TURN_TWICE(a, b) KZ_IN_TURN(a, b), KZ_IN_TURN((a) + 4, (b) + 4)
/* clang-format on */

static void transpose_1(char *to, int64_t to_pitch, const char *from, int64_t from_pitch)
{
    KZ_TRANSPOSE_BY_INTERLEAVING(kz_v16_i8, 16, KZ_IN_TURN_TWICE(0, 16), KZ_IN_TURN_TWICE(8, 24));
}

static void transpose_2(char *to, int64_t to_pitch, const char *from, int64_t from_pitch)
{
    KZ_TRANSPOSE_BY_INTERLEAVING(kz_v16_i16, 8, KZ_IN_TURN(0, 8), KZ_IN_TURN(4, 12));
}

static void transpose_4(char *to, int64_t to_pitch, const char *from, int64_t from_pitch)
{
    typedef kz_v16_i32 Row;
    Row a = KZ_LOAD(Row, from), b = KZ_LOAD(Row, from + from_pitch);
    Row c = KZ_LOAD(Row, from + 2 * from_pitch), d = KZ_LOAD(Row, from + 3 * from_pitch);
    Row ab_low = KZ_SHUFFLE(Row, a, b, 0, 4, 1, 5), ab_high = KZ_SHUFFLE(Row, a, b, 2, 6, 3, 7);
    Row cd_low = KZ_SHUFFLE(Row, c, d, 0, 4, 1, 5), cd_high = KZ_SHUFFLE(Row, c, d, 2, 6, 3, 7);
    KZ_STORE(Row, to, KZ_SHUFFLE(Row, ab_low, cd_low, 0, 1, 4, 5));
    KZ_STORE(Row, to + to_pitch, KZ_SHUFFLE(Row, ab_low, cd_low, 2, 3, 6, 7));
    KZ_STORE(Row, to + 2 * to_pitch, KZ_SHUFFLE(Row, ab_high, cd_high, 0, 1, 4, 5));
    KZ_STORE(Row, to + 3 * to_pitch, KZ_SHUFFLE(Row, ab_high, cd_high, 2, 3, 6, 7));
}

static void transpose_8(char *to, int64_t to_pitch, const char *from, int64_t from_pitch)
{
    typedef kz_v16_i64 Row;
    Row a = KZ_LOAD(Row, from), b = KZ_LOAD(Row, from + from_pitch);
    KZ_STORE(Row, to, KZ_SHUFFLE(Row, a, b, 0, 2));
    KZ_STORE(Row, to + to_pitch, KZ_SHUFFLE(Row, a, b, 1, 3));
}

typedef struct {
    char *to;
    const char *from;
    int64_t to_pitch, from_pitch, rows, columns;
} Transposition;

/* The inner loop follows the side with the longer pitch, whose lines would not stay in the cache.
 * The last square on each side overlaps the one before. */
static inline __attribute__((always_inline)) void transpose_square(Transposition t, int bytes)
{
    int side = 16 / bytes;
    int64_t rows = t.columns < side ? 0 : t.rows, columns = t.rows < side ? 0 : t.columns;
    bool by_rows = t.to_pitch > t.from_pitch;
    for (int64_t outer = 0; outer < (by_rows ? rows : columns); outer += side) {
        for (int64_t inner = 0; inner < (by_rows ? columns : rows); inner += side) {
            int64_t i = kz_min_i64(by_rows ? outer : inner, rows - side);
            int64_t j = kz_min_i64(by_rows ? inner : outer, columns - side);
            char *to = t.to + i * t.to_pitch + j * bytes;
            const char *from = t.from + j * t.from_pitch + i * bytes;
            if (bytes == 4)
                transpose_4(to, t.to_pitch, from, t.from_pitch);
            else if (bytes == 8)
                transpose_8(to, t.to_pitch, from, t.from_pitch);
            else
                (bytes == 2 ? transpose_2 : transpose_1)(to, t.to_pitch, from, t.from_pitch);
        }
    }
    for (int64_t i = 0; (rows == 0 || columns == 0) && i < t.rows; i++)
        for (int64_t j = 0; j < t.columns; j++)
            memcpy(t.to + i * t.to_pitch + j * bytes, t.from + j * t.from_pitch + i * bytes,
                   (size_t)bytes);
}

KZ_API void kz_transpose(void *to, int64_t to_stride, const void *from, int64_t from_stride,
                         int64_t rows, int64_t columns, int bytes)
{
    for (int64_t i = 0; i < rows; i += TRANSPOSED_SQUARE) {
        for (int64_t j = 0; j < columns; j += TRANSPOSED_SQUARE) {
            Transposition square = {(char *)to + (i * to_stride + j) * bytes,
                                    (const char *)from + (j * from_stride + i) * bytes,
                                    to_stride * bytes,
                                    from_stride * bytes,
                                    kz_min_i64(rows - i, TRANSPOSED_SQUARE),
                                    kz_min_i64(columns - j, TRANSPOSED_SQUARE)};
            if (bytes == 8)
                transpose_square(square, 8);
            else if (bytes == 4)
                transpose_square(square, 4);
            else if (bytes == 2)
                transpose_square(square, 2);
            else
                transpose_square(square, 1);
        }
    }
}
