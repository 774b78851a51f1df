// A tiny CUDA program with one planted fault, named by its argument. It shows
// that the test driver catches each kind. With "none" it is correct.
#include <cuda.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "emulator.h"

static const char* fault;
static bool planted(const char* name) { return strcmp(fault, name) == 0; }

// Each lane hands its number to the next, through shared memory.
extern "C" __global__ void rotate(const Job job) {
  const int lane = threadIdx.x;
  double* shared = shared_memory();
  if (!planted("unwritten_shared") || lane > 0) shared[lane + planted("shared_overrun")] = lane;
  if (!planted("no_barrier")) __syncwarp();
  if (planted("divergent_vote") && lane % 2) __ballot_sync(~0u, true);
  if (planted("partial_mask")) __ballot_sync(1, true);
  if (planted("signed_overflow")) shared[0] = INT_MAX + lane;
  // Fused, a third times three less one is the product's rounding error, which is not 0.
  const double three = 3 + job.ridge, third = 1 / three;
  if (planted("unfused") ? __dmul_rn(third, 3 + job.guard) - 1 == 0 : third * three - 1 == 0) return;
  if (!planted("unwritten_global") || lane != 1) job.results[lane] = shared[(lane + LANES - 1) % LANES];
}

template <class T>
static T* on_device(size_t size) {
  CUdeviceptr memory;
  cuMemAlloc(&memory, size);
  return reinterpret_cast<T*>(memory);
}

template <class T>
static T* pinned(size_t size) {
  void* memory;
  cuMemAllocHost(&memory, size);
  return static_cast<T*>(memory);
}

static void enter(CUdevice device) {
  CUcontext context;
  cuDevicePrimaryCtxRetain(&context, device);
  cuCtxSetCurrent(context);
}

int main(int, char** arguments) {
  constexpr size_t BYTES = LANES * sizeof(double);
  static double pageable[LANES];
  fault = arguments[1];
  cuInit(0);
  if (!planted("no_context")) enter(0);
  CUstream stream;
  CUmodule module;
  CUfunction function;
  cuStreamCreate(&stream, 0);
  cuModuleLoadDataEx(&module, ".entry rotate(", 0, nullptr, nullptr);
  cuModuleGetFunction(&function, module, "rotate");
  if (planted("other_context")) enter(1);

  double* results = on_device<double>(BYTES - (planted("global_overrun") ? sizeof(double) : 0));
  double* received = planted("pageable_copy") ? pageable : pinned<double>(2 * BYTES);
  Job job = {};
  job.results = {planted("host_pointer") ? pageable : results};
  job.counters = {on_device<Counters>(sizeof(Counters))};

  void* argument = &job;
  cuLaunchKernel(function, 1, 1, 1, LANES, 1, 1, BYTES, stream, &argument, nullptr);
  cuMemcpyDtoHAsync(received, CUdeviceptr(results), planted("long_copy") ? 2 * BYTES : BYTES, stream);
  if (planted("early_free")) cuMemFree(CUdeviceptr(results));
  if (!planted("no_wait")) cuStreamSynchronize(stream);

  int wrong = 0;
  for (int lane = 0; lane < LANES; lane++) {
    wrong += (planted("host_read") ? results : received)[lane] != (lane + LANES - 1) % LANES;
  }
  puts(wrong ? "wrong results" : "all correct");
  return wrong > 0;
}
