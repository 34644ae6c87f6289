// Holds the stand-in's matrix instructions, as runtime/device/matrix.h writes them, to a source
// other than the PTX manual: the layouts in CUTLASS's
// cute/atom/{mma_traits_sm80,copy_traits_sm75}.hpp. Each kernel counts the values that agree, and
// those that do not.

// Takes a lane and one of its values to a place. Both are split into digits, the least first.
struct Digit {
    int size, stride;
};

struct Layout {
    Digit lane[2], value[3];

    __device__ int operator()(int index) const
    {
        int place = 0, rest = threadIdx.x % 32 + 32 * index;
        for (int i = 0; i < 5; i++) {
            Digit digit = i < 2 ? lane[i] : value[i - 2];
            place += rest % digit.size * digit.stride;
            rest /= digit.size;
        }
        return place;
    }
};

// Places are column-major, in A as 16 rows by the depth, and in B as 8 columns by the depth.
static __device__ int a_at(int place)
{
    return place * place % 13;
}
static __device__ int b_at(int place)
{
    return place * place % 17 - 5;
}

template <class T, class Sum, class Multiply>
__device__ void check_product(int *counts, Layout a_layout, Layout b_layout, Multiply multiply)
{
    const Layout c_layout = {{{4, 32}, {8, 1}}, {{2, 16}, {2, 8}, {1}}};
    const int in_word = 4 / sizeof(T);
    alignas(4) T a[4 * in_word], b[2 * in_word];
    Sum sums[4];
    for (int i = 0; i < 4 * in_word; i++)
        a[i] = T(a_at(a_layout(i)));
    for (int i = 0; i < 2 * in_word; i++)
        b[i] = T(b_at(b_layout(i)));
    for (int i = 0; i < 4; i++)
        sums[i] = c_layout(i);
    multiply(sums, a, b);
    for (int i = 0; i < 4; i++) {
        int place = c_layout(i), expected = place;
        for (int k = 0; k < 8 * in_word; k++)
            expected += a_at(place % 16 + 16 * k) * b_at(place / 16 + 8 * k);
        atomicAdd(counts + (sums[i] != expected), 1);
    }
}

extern "C" __global__ void halves(int *counts)
{
    check_product<kz_f16, float>(
        counts, {{{4, 32}, {8, 1}}, {{2, 16}, {2, 8}, {2, 128}}},
        {{{4, 16}, {8, 1}}, {{2, 8}, {2, 64}, {1}}},
        [](auto c, auto a, auto b) { KZ_MMA_REALS("m16n8k16.row.col.f32.f16.f16.f32", c, a, b); });
}

extern "C" __global__ void singles(int *counts)
{
    check_product<float, float>(
        counts, {{{4, 16}, {8, 1}}, {{2, 8}, {2, 64}, {1}}},
        {{{4, 8}, {8, 1}}, {{2, 32}, {1}, {1}}},
        [](auto c, auto a, auto b) { KZ_MMA_REALS("m16n8k8.row.col.f32.tf32.tf32.f32", c, a, b); });
}

extern "C" __global__ void bytes(int *counts)
{
    check_product<int8_t, int32_t>(
        counts, {{{4, 64}, {8, 1}}, {{4, 16}, {2, 8}, {2, 256}}},
        {{{4, 32}, {8, 1}}, {{4, 8}, {2, 128}, {1}}},
        [](auto c, auto a, auto b) { KZ_MMA_INTEGERS("m16n8k32.row.col.s32.u8.s8.s32", c, a, b); });
}

// Places count numbers of 16 bits, of which each lane's row has eight.
static __device__ int row_of(int lane)
{
    return lane * lane / 3 % 16;
}

extern "C" __global__ void loads(int *counts)
{
    const Layout plain = {{{32, 2}, {1}}, {{2, 1}, {4, 64}, {1}}};
    const Layout transposed = {{{4, 16}, {8, 1}}, {{2, 8}, {4, 64}, {1}}};
    int16_t *shared = (int16_t *)kz_shared_memory;
    alignas(4) int16_t got[2][8];
    for (int i = threadIdx.x; i < 128; i += blockDim.x)
        shared[i] = i;
    __syncthreads();
    kz_load_fragment(got[0], shared + 8 * row_of(threadIdx.x % 32));
    kz_load_transposed(got[1], shared + 8 * row_of(threadIdx.x % 32));
    for (int i = 0; i < 16; i++) {
        int place = i < 8 ? plain(i) : transposed(i - 8);
        atomicAdd(counts + (got[i / 8][i % 8] != 8 * row_of(place / 8) + place % 8), 1);
    }
}

// A copy is there only once its thread has waited for it.
extern "C" __global__ void copies(int *counts)
{
    int *own = (int *)kz_shared_memory + threadIdx.x;
    *own = 0;
    KZ_COPY_ASYNC(4, own, counts + 3);
    atomicAdd(counts + (*own == 0), 1);
    kz_await_copies();
    atomicAdd(counts + (*own != 0), 1);
}
