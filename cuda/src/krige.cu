// Simple kriging with one warp a query: λ = K⁻¹ρ. Compiled with LARGE, it keeps
// its matrix in device memory.
#include "cholesky.cuh"
#include "kriging.cuh"

class Kriging {
 public:
  // The workspace holds the factorisation, three vectors, and the members' coordinates.
  DEVICE Kriging(const Query& query, int slot, const Members& members, double* workspace)
      : job(query.job), query(query), number(job.order[slot]), count(members.count), bandwidth(members.bandwidth),
        neighborhood(job.neighborhoods[slot]), positions(positions_of(job, slot)), system(count, workspace),
        rho(workspace + system.doubles()), vector(rho + system.size), weights(vector + system.size),
        coordinates(weights + system.size) {}

  DEVICE void run() {
    place_members();
    __syncwarp();
    correlate_members();
    __syncwarp();
    system.factorise();
    for (int i = lane(); i < system.size; i += LANES) vector[i] = system.side(i);
    __syncwarp();
    system.backward(vector, weights);
    store_moments();
    store_products(VALUE, 0, 1);
    if (!wants(job, GRADIENT) && !wants(job, SLOPE_NORM)) return;
#pragma unroll 1
    for (int feature = 0; feature < job.rows.features; feature++) solve_slope(feature);
  }

 private:
  const Job& job;
  const Query& query;
  const int number, count;
  const double bandwidth;
  const Neighborhood neighborhood;
  const int* const positions;
  const Cholesky system;
  double *const rho, *const vector, *const weights;
  double* const coordinates;  // by dimension, then by member

  DEVICE const double* member(int i) const { return record_at(job, positions[i]); }

  // A member whose own nugget is n fades out toward the edge:
  //   K_ii = 1 + n + (n + 1 − ρ(h))·(u/(1 − u))²,  u = ((D² − D_min²)/(h² − D_min²))³
  DEVICE void place_members() const {
    const double edge = bandwidth * bandwidth, unexplained = 1 - correlation(job, edge);
    const double* origin = record_at(job, neighborhood.position);  // offsets from it keep their digits
#pragma unroll 1
    for (int i = lane(); i < count; i += LANES) {
      const double* record = member(i);
      const double squared = query.distance(record).value;
      const double share = (squared - neighborhood.nearest) / (edge - neighborhood.nearest), u = share * share * share;
      const double nugget = row_nugget(job, value_of(factor_weight(query, record))), taper = u / (1 - u);
      system.at(i, i) = 1 + nugget + (nugget + unexplained) * taper * taper;
      system.side(i) = rho[i] = correlation(job, squared);
      each_axis(job.rows, [&](int a, double scale) { coordinates[a * count + i] = (record[a] - origin[a]) * scale; });
#pragma unroll 1
      for (int c = job.rows.axes; c < dimensions(job); c++) coordinates[c * count + i] = record[c];
    }
  }

  // between is the D² between two members. A look-up with sparse rows is an exact one, which both match.
  DEVICE double between(int i, int j) const {
    double squared = 0;
    const double* column = coordinates;
#pragma unroll
    for (int a = 0; a < LEADING_AXES; a++) {
      if (a >= job.rows.axes) break;
      squared = fma(column[i] - column[j], column[i] - column[j], squared);
      column += count;
    }
    if (dimensions(job) == min(job.rows.axes, int(LEADING_AXES))) return squared;
#pragma unroll 1
    for (int a = LEADING_AXES; a < job.rows.axes; a++, column += count) {
      squared = fma(column[i] - column[j], column[i] - column[j], squared);
    }
#pragma unroll 1
    for (int l = 0; l < job.rows.joined_lookups; l++, column += count) {
      if (column[i] != column[j] && !job.lookups[l].rows) squared += job.lookups[l].rest;
    }
    return squared;
  }

  // correlate_members deals the entries below the diagonal to the lanes, column by column.
  DEVICE void correlate_members() const {
    int i = 1 + lane(), j = 0;
#pragma unroll 1
    for (int entry = lane(); entry < count * (count - 1) / 2; entry += LANES, i += LANES) {
      while (i >= count) i -= count - 1 - ++j;
      system.at(i, j) = correlation(job, between(i, j));
    }
  }

  DEVICE void store_moments() const {
    const int own = int(query.tail(QUERY_OWN_POSITION));
    Moments moments;
    for (int i = lane(); i < count; i += LANES) moments.add(weights[i], rho[i], positions[i] == own);
    if (wants(job, WEIGHT_SUM) || wants(job, N_EFF)) moments.sum = warp_sum(moments.sum);
    if (wants(job, WEIGHT_NORM) || wants(job, N_EFF)) moments.squares = warp_sum(moments.squares);
    if (wants(job, VARIANCE)) moments.explained = warp_sum(moments.explained);
    if (wants(job, LEVERAGE)) moments.own = warp_sum(moments.own);
    if (lane() == 0) moments.store(job, number, bandwidth);
  }

  // store_products writes the weights times each target, to planes `step` apart.
  DEVICE void store_products(int output, int first, int step) const {
#pragma unroll 1
    for (int t = 0; wants(job, output) && t < job.rows.target_count; t++) {
      double total = 0;
      for (int i = lane(); i < count; i += LANES) total = fma(weights[i], target_of(job, member(i), t), total);
      total = warp_sum(total);
      if (lane() == 0) store_result(job, output, first + t * step, number, total);
    }
  }

  // A slope's weights are K⁻¹·∂ρ.
  DEVICE void solve_slope(int feature) const {
    __syncwarp();  // every lane has finished with the weights before
#pragma unroll 1
    for (int i = lane(); i < system.size; i += LANES) {
      vector[i] = i < count ? correlation_slope(query, member(i), query.distance(member(i)).value, feature) : 0;
    }
    __syncwarp();
    system.forward(vector);
    system.backward(vector, weights);
    store_products(GRADIENT, feature, job.rows.features);
    double squares = 0;
    for (int i = lane(); i < count; i += LANES) squares = fma(weights[i], weights[i], squares);
    squares = warp_sum(squares);
    if (lane() == 0) store_result(job, SLOPE_NORM, feature, number, sqrt(squares));
  }
};

BOUNDED_KERNEL(NAME, 16) {
  const int slot = blockIdx.x;
  if (job.progress[slot] != HAS_WINDOW) return;
  const Members members = members_of(job, slot);
  if (members.count == 0) return;
  const Query query(job, slot);
#ifdef LARGE
  Kriging(query, slot, members, room_of(job, slot)).run();
#else
  Kriging(query, slot, members, shared_memory()).run();
#endif
  if (lane() == 0) job.progress[slot] = FITTED;
}
