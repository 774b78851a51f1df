// Reading targets and writing outputs.
#pragma once
#include "distance.cuh"

DEVICE bool wants(const Job& job, int output) { return job.first_plane[output] >= 0; }

DEVICE void store_result(const Job& job, int output, int plane, int query, double value) {
  if (wants(job, output)) job.results[(long long)(job.first_plane[output] + plane) * job.queries + query] = value;
}

DEVICE double target_of(const Job& job, const double* record, int target) {
  if (target == 0) return record[job.rows.tail + ROW_TARGET];
  return job.rows.targets[(long long)position_of(job, record) * job.rows.target_count + target];
}
