// The parts of the test driver: a libcuda.so.1 that runs the kernels' source on
// the CPU. It aborts on anything that a real device might only sometimes punish.
#pragma once
#include <stddef.h>

#include <string>

#include "intrinsics.h"
// after intrinsics.h, which redefines its pointers
#include "../job.h"

namespace emulator {

// GCLPR_TEST_DRIVER holds options as name=value, separated by commas. They are
// listed in docs/gpu-testing.md.
std::string text_option(const std::string& name);
double option(const std::string& name, double otherwise = 0);

using Kernel = void (*)(Job);

// run_kernel runs blocks of one warp, in shuffled order.
void run_kernel(Kernel kernel, const Job& job, unsigned blocks, size_t shared_bytes);

// Device memory starts as NaN, has a guard page at its end, and cannot be read
// or written except by its own device's copies and kernels.
void* allocate_device(int device, size_t size);
void free_device(int device, void* memory);
size_t device_bytes_used(int device);
void require_device(int device, const void* memory, size_t size);

// Access opens a device's memory while it lives.
struct Access {
  explicit Access(int device);
  ~Access();
  const int device;
};

void* allocate_pinned(size_t size);
void free_pinned(void* memory);
void require_pinned(const void* memory, size_t size);

}  // namespace emulator
