/* The instructions of PTX that kernels name themselves, as NVIDIA's manual describes them. */
#include "runtime/scalar.h"
#include "stand_in.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_OPERANDS = 16, LANES = 32 };

/* An instruction's name, and the places of its operands in the order of its text. */
typedef struct {
    const char *name;
    void *at[MOST_OPERANDS];
    int32_t literals[MOST_OPERANDS];
} Instruction;

#define OPERAND(T, instruction, number) (*(T *)(instruction)->at[number])

static bool has_part(const Instruction *i, const char *part)
{
    return memmem(i->name, strcspn(i->name, " "), part, strlen(part));
}

/* ---- f16. A double holds any sum or product of two, and rounds a multiply-add harmlessly. ---- */

static double half(const Instruction *i, int number)
{
    return kz_from_bits_f16(OPERAND(int16_t, i, number));
}

static void give_half(const Instruction *i, double value)
{
    OPERAND(int16_t, i, 0) = kz_to_bits_f16(kz_odd_f32(value));
}

/* clang-format off */
static void narrow(const Instruction *i) { give_half(i, OPERAND(float, i, 1)); }
static void widen(const Instruction *i) { OPERAND(float, i, 0) = (float)half(i, 1); }
static void add(const Instruction *i) { give_half(i, half(i, 1) + half(i, 2)); }
static void subtract(const Instruction *i) { give_half(i, half(i, 1) - half(i, 2)); }
static void multiply(const Instruction *i) { give_half(i, half(i, 1) * half(i, 2)); }
static void multiply_add(const Instruction *i) { give_half(i, half(i, 1) * half(i, 2) + half(i, 3)); }
/* clang-format on */

/* ---- Approximations. They may be off in the last place, and here they round to odd. ---- */

static float flushed(float x)
{
    return fpclassify(x) == FP_SUBNORMAL ? copysignf(0, x) : x;
}

static void approximate(const Instruction *i)
{
    double x = flushed(OPERAND(float, i, 1));
    double exact = has_part(i, "rcp")     ? 1 / x
                   : has_part(i, "rsqrt") ? 1 / sqrt(x)
                   : has_part(i, "sqrt")  ? sqrt(x)
                   : has_part(i, "ex2")   ? exp2(x)
                                          : log2(x);
    OPERAND(float, i, 0) = flushed(kz_odd_f32(exact));
}

/* ---- Asynchronous copies. Each spoils its destination at once, and is made as late as may be. */

enum { MOST_COPIES = 256 };

typedef struct {
    char *to;
    const char *from;
    int bytes;
} AsyncCopy;

typedef struct {
    int count;
    AsyncCopy copies[MOST_COPIES];
} CopyQueue;

static CopyQueue *copy_queue(void)
{
    void **local = grid_thread_local();
    if (!*local && !(*local = calloc(1, sizeof(CopyQueue))))
        misuse("the host has no room for a thread's copies");
    return *local;
}

static char *shared_place(const Instruction *i, int number, int bytes, bool writes)
{
    char *place = (char *)machine_shared_memory() + OPERAND(uint32_t, i, number);
    grid_check_access(place, (size_t)bytes, (size_t)bytes, writes);
    return place;
}

static void copy_async(const Instruction *i)
{
    CopyQueue *queue = copy_queue();
    int bytes = OPERAND(int32_t, i, 2);
    AsyncCopy copy = {shared_place(i, 0, bytes, true), OPERAND(char *, i, 1), bytes};
    grid_check_access(copy.from, (size_t)bytes, (size_t)bytes, false);
    if (queue->count == MOST_COPIES)
        misuse("a thread has too many unfinished copies for the stand-in");
    memset(copy.to, GARBAGE, (size_t)bytes);
    queue->copies[queue->count++] = copy;
}

static void wait_all(const Instruction *i)
{
    (void)i;
    for (CopyQueue *queue = copy_queue(); queue->count > 0;) {
        AsyncCopy copy = queue->copies[--queue->count];
        memcpy(copy.to, copy.from, (size_t)copy.bytes);
    }
}

/* ---- Matrices. A thread is one of four in one of eight groups. ---- */

/* Each lane's instruction, which stays as it is until the warp meets again. */
static void meet_warp(const Instruction *own, const Instruction *lanes[LANES])
{
    unsigned long long values[MOST_LANES];
    if (machine_exchange(0xffffffff, (uintptr_t)own, values) != 0xffffffff)
        misuse("not all of a warp runs %s", own->name);
    memcpy((void *)lanes, values, LANES * sizeof *values);
    for (int lane = 0; lane < LANES; lane++)
        if (lanes[lane]->name != own->name)
            misuse("a warp runs both %s and %s", own->name, lanes[lane]->name);
}

static void give_words(const Instruction *i, const int32_t words[4])
{
    machine_exchange(0xffffffff, 0, (unsigned long long[MOST_LANES]){0});
    for (int word = 0; word < 4; word++)
        OPERAND(int32_t, i, word) = words[word];
}

/* Of each matrix, a thread gets two neighbours in its group's row, or if transposed its column. */
static void load_matrices(const Instruction *i)
{
    const Instruction *lanes[LANES];
    int lane = (int)machine_thread_index().x % LANES;
    bool is_transposed = has_part(i, ".trans");
    union {
        int16_t elements[4][2];
        int32_t words[4];
    } loaded;
    meet_warp(i, lanes);
    for (int matrix = 0; matrix < 4; matrix++) {
        for (int member = 0; member < 2; member++) {
            int group = lane / 4, along = lane % 4 * 2 + member;
            char *row =
                shared_place(lanes[8 * matrix + (is_transposed ? along : group)], 4, 16, false);
            loaded.elements[matrix][member] = ((int16_t *)row)[is_transposed ? group : along];
        }
    }
    give_words(i, loaded.words);
}

/* `type` begins with that of the word's elements. TF32 lacks the last 13 bits of an f32. */
static double word_element(const char *type, const void *word, int position)
{
    switch (*type) {
    case 's':
        return ((const int8_t *)word)[position];
    case 'u':
        return ((const uint8_t *)word)[position];
    case 'f':
        return kz_from_bits_f16(((const int16_t *)word)[position]);
    default:
        return kz_from_bits_f32(*(const int32_t *)word & ~0x1fff);
    }
}

/* The operands are four words of D, four of A, two of B and four of C. A's go down the rows first,
 * and then into the second half of the depth. D's go along the columns first. */
static void multiply_matrices(const Instruction *i)
{
    enum { A = 4, B = 8, C = 10 };
    const Instruction *lanes[LANES];
    int lane = (int)machine_thread_index().x % LANES;
    int in_word = (int)strtol(strstr(i->name, "n8k") + 3, NULL, 10) / 8;
    const char *a_type = strstr(i->name, ".col.") + strlen(".col.f32.");
    const char *b_type = strchr(a_type, '.') + 1;
    int32_t sums[4];
    meet_warp(i, lanes);
    for (int d = 0; d < 4; d++) {
        int column = lane % 4 * 2 + d % 2;
        double sum = 0;
        for (int k = 0; k < 8 * in_word; k++) {
            int holder = k / in_word % 4, second = k / in_word / 4;
            const void *a = lanes[lane / 4 * 4 + holder]->at[A + d / 2 + 2 * second];
            const void *b = lanes[column * 4 + holder]->at[B + second];
            sum += word_element(a_type, a, k % in_word) * word_element(b_type, b, k % in_word);
        }
        sums[d] = in_word == 4 ? kz_add_i32(OPERAND(int32_t, i, C + d), (int32_t)sum)
                               : kz_to_bits_f32((float)(OPERAND(float, i, C + d) + sum));
    }
    give_words(i, sums);
}

/* ---- Decoding ---- */

static const struct {
    const char *start;
    void (*run)(const Instruction *i);
} INSTRUCTIONS[] = {
    {"cvt.rn.f16.f32 ", narrow},
    {"cvt.f32.f16 ", widen},
    {"add.rn.f16 ", add},
    {"sub.rn.f16 ", subtract},
    {"mul.rn.f16 ", multiply},
    {"fma.rn.f16 ", multiply_add},
    {"rcp.approx.ftz.f32 ", approximate},
    {"sqrt.approx.ftz.f32 ", approximate},
    {"rsqrt.approx.ftz.f32 ", approximate},
    {"ex2.approx.ftz.f32 ", approximate},
    {"lg2.approx.ftz.f32 ", approximate},
    {"cp.async.ca.shared.global ", copy_async},
    {"cp.async.cg.shared.global ", copy_async},
    {"cp.async.wait_all;", wait_all},
    {"ldmatrix.sync.aligned.m8n8.x4.", load_matrices},
    {"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 ", multiply_matrices},
    {"mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 ", multiply_matrices},
    {"mma.sync.aligned.m16n8k32.row.col.s32.", multiply_matrices},
};

static void decode(Instruction *i, void *const *operands)
{
    int count = 0;
    for (char *at = strchr(i->name, ' '); at && (at = strpbrk(at, "%0123456789")); count++) {
        bool is_numbered = *at == '%';
        i->literals[count] = (int32_t)strtol(at + is_numbered, &at, 10);
        i->at[count] = is_numbered ? operands[i->literals[count]] : &i->literals[count];
    }
}

void machine_ptx(const char *text, void *const *operands)
{
    Instruction instruction = {text};
    decode(&instruction, operands);
    for (size_t i = 0; i < sizeof INSTRUCTIONS / sizeof *INSTRUCTIONS; i++)
        if (strncmp(text, INSTRUCTIONS[i].start, strlen(INSTRUCTIONS[i].start)) == 0)
            return INSTRUCTIONS[i].run(&instruction);
    misuse("the stand-in does not know the instruction %s", text);
}
