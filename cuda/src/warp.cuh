// Warp-wide operations. A block is exactly one warp, and all of its lanes make
// each of these calls together, so the mask is always full. Votes and shuffles
// do not order memory: data passed through memory needs __syncwarp.
#pragma once
#include "../job.h"

#define DEVICE __device__ __forceinline__
// `blocks` is how many should fit on a multiprocessor, and so caps the registers:
// 8 allows all 255. Left to itself, ptxas spills a few to fit more blocks.
#define BOUNDED_KERNEL(name, blocks) \
  extern "C" __global__ void __launch_bounds__(LANES, blocks) name(const Job job)
#define KERNEL(name) BOUNDED_KERNEL(name, 8)

constexpr unsigned ALL_LANES = 0xffffffffu;
constexpr double LARGEST = 1.7976931348623157e308;

#ifdef __CUDACC__
DEVICE double* shared_memory() {
  extern __shared__ __align__(16) double memory[];
  return memory;
}
#endif

DEVICE double infinity() { return __longlong_as_double(0x7ff0000000000000); }
DEVICE double no_value() { return __longlong_as_double(0x7ff8000000000001); }

DEVICE int lane() { return threadIdx.x; }
DEVICE int thread_number() { return blockIdx.x * LANES + threadIdx.x; }

DEVICE unsigned vote(bool yes) { return __ballot_sync(ALL_LANES, yes); }

// rank_among counts the voters in lower lanes.
DEVICE int rank_among(unsigned voters) { return __popc(voters & ((1u << lane()) - 1)); }

// Each step combines the same two values in both lanes of a pair, so every
// lane ends with the same bits, and may branch on them.
template <class T, class Combine>
DEVICE T warp_reduce(T value, Combine combine) {
#pragma unroll
  for (int step = LANES / 2; step > 0; step /= 2) value = combine(value, __shfl_xor_sync(ALL_LANES, value, step));
  return value;
}

template <class T>
DEVICE T warp_sum(T value) {
  return warp_reduce(value, [](T a, T b) { return a + b; });
}

// The values are never NaN, which fmax would spend instructions on.
DEVICE double warp_max(double value) {
  return warp_reduce(value, [](double a, double b) { return a > b ? a : b; });
}

DEVICE double warp_min(double value) { return -warp_max(-value); }

DEVICE void count_visits(const Job& job, unsigned long long visited) {
  visited = warp_sum(visited);
  Counters* counters = job.counters;
  if (lane() == 0) atomicAdd(&counters->visited, visited);
}
