// A module compiled with PLANE serves the commonest problem: two features that
// are the only axes, and no context. The source is the same. The job's fields
// that say so are overwritten with constants, which the compiler then folds.
#pragma once
#include "warp.cuh"

#ifdef PLANE
constexpr bool ON_PLANE = true;

DEVICE Job specialised(Job job) {
  Rows& rows = job.rows;
  rows.axes = rows.features = rows.tail = 2;
  rows.stride = rows.tail + TAIL;
  rows.manhattan = rows.lookups = rows.joined_lookups = rows.first_feature = rows.factor_count = 0;
  job.truncated = false;
  return job;
}
#else
constexpr bool ON_PLANE = false;

DEVICE const Job& specialised(const Job& job) { return job; }
#endif

// each_axis calls see(axis, inverse scale). Beyond a plane it stays a loop, to keep the code short.
template <class See>
DEVICE void each_axis(const Rows& rows, See see) {
  if constexpr (ON_PLANE) {
    see(0, rows.leading_scales[0]);
    see(1, rows.leading_scales[1]);
  } else {
#pragma unroll 1
    for (int a = 0; a < rows.axes; a++) see(a, rows.inverse_scales[a]);
  }
}

// aligned lets a plane's records, of 48 bytes, be read 16 bytes at a time.
DEVICE const double* aligned(const double* record) {
  return ON_PLANE ? static_cast<const double*>(__builtin_assume_aligned(record, 16)) : record;
}
