// A row's compound weight.
#pragma once
#include "distance.cuh"

// Weight is multiplier·exp(−exponent), kept apart so that it cannot underflow.
// If unsure, it is an upper bound.
struct Weight {
  double multiplier, exponent;
  bool unsure;

  DEVICE void apply(const Job& job, int kernel, double u) {
    if (kernel >= GAUSSIAN) {
      exponent += kernel == GAUSSIAN ? __dmul_rn(u * u, 0.5) : u;
    } else if (kernel == UNIFORM) {
      if (u > 1 + job.tie_tolerance) multiplier = 0;
    } else if (u >= 1 - job.tie_tolerance) {
      multiplier = 0;
    } else {
      const bool linear = kernel == TRIANGULAR || kernel == PEAKED;
      const double base = 1 - (linear ? u : kernel == TRICUBE ? u * u * u : u * u);
      const bool once = kernel == TRIANGULAR || kernel == EPANECHNIKOV;
      multiplier *= once ? base : kernel == BISQUARE ? base * base : base * base * base;
    }
  }

  DEVICE bool positive() const { return multiplier > 0 && exponent <= LARGEST; }
};

DEVICE double factor_distance(const Query& query, const Factor& factor, const double* record) {
  double squared = 0;
#pragma unroll 1
  for (int c = factor.first; c < factor.first + factor.dims; c++) {
    const double offset = record[c] - query.at(c);
    squared = fma(offset, offset, squared);
  }
  const double chord = sqrt(squared), diameter = 2 * factor.sphere_radius;
  return diameter > 0 ? diameter * asin(fmin(1.0, chord / diameter)) : chord;
}

// squared_edge is the largest D² that ties with the bandwidth.
DEVICE double squared_edge(const Job& job, double bandwidth) {
  const double edge = bandwidth * (1 + job.tie_tolerance);
  return fmin(edge * edge, LARGEST);
}

DEVICE bool on_edge(const Job& job, double squared, double bandwidth) {
  return sqrt(squared) >= bandwidth * (1 - job.tie_tolerance);
}

// inverse_bandwidth is 0 in a flat window, where u = 0 gives K = 1.
DEVICE double inverse_bandwidth(const Window& window) { return window.flat ? 0 : 1 / window.bandwidth; }

// factor_weight is a row's own weight, times those of the factor contexts.
DEVICE Weight factor_weight(const Query& query, const double* record) {
  const Job& job = query.job;
  const Rows& rows = job.rows;
  Weight weight = {record[rows.tail + ROW_WEIGHT], 0, false};
#pragma unroll 1
  for (int f = 0; f < rows.factor_count; f++) {
    const Factor& factor = rows.factors[f];
    weight.apply(job, factor.kernel, __dmul_rn(factor_distance(query, factor, record), factor.inverse_scale));
  }
#pragma unroll 1
  for (int l = rows.joined_lookups; l < rows.lookups; l++) {
    const Cost cost = query.cost(l, record);
    weight.exponent += cost.value;
    weight.unsure |= cost.unsure;
  }
  return weight;
}

// The search and the fit must get the same exponent: if it is huge, one rounding
// would overflow exp(shift − exponent). So no product may be fused into its sum.
DEVICE Weight weigh(const Query& query, const double* record, Cost distance, double inverse_bandwidth) {
  Weight weight = factor_weight(query, record);
  weight.apply(query.job, query.job.kernel, __dmul_rn(sqrt(distance.value), inverse_bandwidth));
  weight.unsure |= distance.unsure;
  return weight;
}

// final_weight is a row's weight beside the heaviest's, or 0 if it does not count.
DEVICE double final_weight(const Query& query, const double* record, const Window& window, double inverse_bandwidth) {
  const Cost distance = query.distance(record);
  if (!(distance.value <= window.limit)) return 0;
  const Weight weight = weigh(query, record, distance, inverse_bandwidth);
  if (!weight.positive()) return 0;
  double w = weight.multiplier * window.scale;
  if (weight.exponent != window.shift) w *= exp(window.shift - weight.exponent);
  return w > query.job.negligible_weight ? w : 0;
}

// tricube_weight is final_weight with few branches, for the default kernel on a
// plane with no row left out. It does not yet make a negligible weight 0.
DEVICE double tricube_weight(const Query& query, const double* record, const Window& window, double inverse_bandwidth) {
  const double squared = query.along_axes(record), u = __dmul_rn(sqrt(squared), inverse_bandwidth), base = 1 - u * u * u;
  const double w = record[query.job.rows.tail + ROW_WEIGHT] * (base * base * base) * window.scale;
  return squared <= window.limit && u < 1 - query.job.tie_tolerance ? w : 0;
}
