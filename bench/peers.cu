/* Usage: peers NAME COUNT RUNS
 * Times NVIDIA's libraries on a workload's job, for bench/run, and prints the least time in
 * microseconds. COUNT is the length of the input, or the side of the square matrices. */
#include <cub/cub.cuh>
#include <cublas_v2.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

static int count, runs;

/* CUDA and cuBLAS both give 0 for success. */
#define CHECK(call) check(call, #call)

static void check(int status, const char *call)
{
    if (status != 0) {
        fprintf(stderr, "peers: error %d in %s\n", status, call);
        exit(1);
    }
}

template <class T> static T *allocate(size_t length)
{
    T *array;
    CHECK(cudaMalloc(&array, length * sizeof(T)));
    return array;
}

/* Like those of `kenaz dataset`: integers over their whole range, and floats from 0 to 1. */
template <class T> __global__ void fill_at_random(T *array, size_t length)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    uint64_t bits = (i + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU >> 32;
    if (i < length)
        array[i] = std::is_integral<T>::value ? (T)bits : (T)(bits / 4294967296.0);
}

template <class T> static T *random_array(size_t length)
{
    T *array = allocate<T>(length);
    fill_at_random<<<(length + 255) / 256, 256>>>(array, length);
    CHECK(cudaGetLastError());
    return array;
}

/* ---- Timing ---- */

static double microseconds()
{
    timespec now;
    CHECK(cudaDeviceSynchronize());
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

/* As a compiled program times itself: on the host, until the device is idle, after a warm-up. */
template <class Job> static double least_time(Job job)
{
    double least = INFINITY;
    job();
    for (int run = 0; run < runs; run++) {
        double start = microseconds();
        job();
        least = std::min(least, microseconds() - start);
    }
    return least;
}

/* CUB is first called without scratch memory, and says how much it needs. */
template <class Job> static double least_time_of_cub(Job job)
{
    size_t bytes = 0;
    CHECK(job(nullptr, bytes));
    char *scratch = allocate<char>(bytes);
    return least_time([&] { CHECK(job(scratch, bytes)); });
}

/* ---- The jobs ---- */

static double time_copy()
{
    int *from = random_array<int>(count), *to = allocate<int>(count);
    return least_time(
        [=] { CHECK(cudaMemcpy(to, from, sizeof(int) * count, cudaMemcpyDeviceToDevice)); });
}

struct Product {
    const double *xs, *ys;
    __host__ __device__ double operator()(int i) const
    {
        return xs[i] * ys[i];
    }
};

static double time_dot()
{
    Product product = {random_array<double>(count), random_array<double>(count)};
    auto products = thrust::make_transform_iterator(thrust::make_counting_iterator(0), product);
    double *sum = allocate<double>(1);
    return least_time_of_cub([=](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, products, sum, count);
    });
}

static double time_scan()
{
    unsigned *xs = random_array<unsigned>(count), *sums = allocate<unsigned>(count);
    return least_time_of_cub([=](void *scratch, size_t &bytes) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, xs, sums, count);
    });
}

struct IsOverHalf {
    __host__ __device__ bool operator()(float x) const
    {
        return x > 0.5f;
    }
};

static double time_filter()
{
    float *xs = random_array<float>(count), *kept = allocate<float>(count);
    int *length = allocate<int>(1);
    return least_time_of_cub([=](void *scratch, size_t &bytes) {
        return cub::DeviceSelect::If(scratch, bytes, xs, kept, length, count, IsOverHalf());
    });
}

static double time_radixsort()
{
    unsigned *keys = random_array<unsigned>(count), *sorted = allocate<unsigned>(count);
    return least_time_of_cub([=](void *scratch, size_t &bytes) {
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, sorted, count);
    });
}

template <int BINS> struct Bin {
    __host__ __device__ int operator()(unsigned key) const
    {
        return (int)(key % BINS);
    }
};

template <int BINS> static double time_bins(const unsigned *keys)
{
    auto bins = thrust::make_transform_iterator(keys, Bin<BINS>());
    int *counts = allocate<int>(BINS);
    return least_time_of_cub([=](void *scratch, size_t &bytes) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, bins, counts, BINS + 1, 0, BINS,
                                                   count);
    });
}

static double time_histogram()
{
    unsigned *keys = random_array<unsigned>(count);
    return time_bins<256>(keys) + time_bins<100000>(keys);
}

struct Summary {
    int best, prefix, suffix, total;
};

struct Join {
    __device__ Summary operator()(Summary a, Summary b) const
    {
        return {max(max(a.best, b.best), a.suffix + b.prefix), max(a.prefix, a.total + b.prefix),
                max(b.suffix, a.suffix + b.total), a.total + b.total};
    }
};

enum { SUMMARY_THREADS = 256, SUMMARY_ITEMS = 64 };

/* DeviceReduce needs an operator that commutes, and BlockReduce does not. Whole tiles only. */
__global__ void __launch_bounds__(SUMMARY_THREADS) summarise(const int4 *xs, Summary *tiles)
{
    using Load = cub::BlockLoad<int4, SUMMARY_THREADS, SUMMARY_ITEMS / sizeof(int4)>;
    int4 words[SUMMARY_ITEMS / sizeof(int4)];
    Summary items[SUMMARY_ITEMS];
    Load().Load(xs + (size_t)blockIdx.x * SUMMARY_THREADS * SUMMARY_ITEMS / sizeof(int4), words);
#pragma unroll
    for (int i = 0; i < SUMMARY_ITEMS; i++) {
        int x = ((const int8_t *)words)[i], gain = max(x, 0);
        items[i] = {gain, gain, gain, x};
    }
    Summary tile = cub::BlockReduce<Summary, SUMMARY_THREADS>().Reduce(items, Join());
    if (threadIdx.x == 0)
        tiles[blockIdx.x] = tile;
}

/* The last of the tiles' prefixes is the total. */
static double time_mss()
{
    int tiles = std::max(count / (SUMMARY_THREADS * SUMMARY_ITEMS), 1);
    int *xs = random_array<int>((size_t)tiles * SUMMARY_THREADS * SUMMARY_ITEMS / sizeof(int));
    Summary *summaries = allocate<Summary>(tiles);
    return least_time_of_cub([=](void *scratch, size_t &bytes) {
        if (scratch)
            summarise<<<tiles, SUMMARY_THREADS>>>((const int4 *)xs, summaries);
        return cub::DeviceScan::InclusiveScan(scratch, bytes, summaries, summaries, Join(), tiles);
    });
}

/* The default mode of cuBLAS keeps all the bits of an f32, and so uses no TF32. */
static double time_matmul()
{
    size_t area = (size_t)count * count;
    float *a = random_array<float>(area), *b = random_array<float>(area),
          *c = allocate<float>(area);
    float one = 1, zero = 0;
    cublasHandle_t handle;
    CHECK(cublasCreate(&handle));
    CHECK(cublasSetMathMode(handle, CUBLAS_DEFAULT_MATH));
    return least_time([&] {
        CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, count, count, count, &one, b, count, a,
                          count, &zero, c, count));
    });
}

static const struct {
    const char *name;
    double (*time)();
} PEERS[] = {{"copy", time_copy},           {"dot", time_dot},
             {"scan", time_scan},           {"filter", time_filter},
             {"radixsort", time_radixsort}, {"histogram", time_histogram},
             {"matmul", time_matmul},       {"mss", time_mss}};

/* A workload that has no peer takes 0. */
int main(int argc, char **argv)
{
    if (argc != 4 || (count = atoi(argv[2])) <= 0 || (runs = atoi(argv[3])) <= 0) {
        fputs("Usage: peers NAME COUNT RUNS\n", stderr);
        return 1;
    }
    double time = 0;
    for (auto peer : PEERS)
        if (strcmp(peer.name, argv[1]) == 0)
            time = peer.time();
    printf("%.0f\n", time);
}
