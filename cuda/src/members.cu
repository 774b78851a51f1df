// Lists the rows of each query's kriging window, one thread a query. A window
// whose rows all tie may have any number of them, and is solved here.
#include "kriging.cuh"
#include "tile.cuh"

class Listing {
 public:
  // The selection has found the (k+1)-th distance, or the largest if there are fewer rows.
  DEVICE Listing(const Query& query, Tile& tile, int slot)
      : job(query.job), query(query), tile(tile), neighborhood(job.neighborhoods[slot]), positions(positions_of(job, slot)),
        sums(room_of(job, slot)) {
    bandwidth = sqrt(neighborhood.kth);
    tied = found() && on_edge(job, neighborhood.nearest, bandwidth);
    limit = !found() ? -1 : tied ? squared_edge(job, bandwidth) : neighborhood.kth;
  }

  DEVICE bool run() {
    do {
      if (!tile.visit(limit, ROW_ORDER, [&](const double* record) { see(record); })) return false;
      // With no row beyond the k-th, a second pass takes those on the edge as well.
      const bool unbounded = limit >= 0 && within <= job.kriging_neighbors && bandwidth <= LARGEST;
      limit = unbounded ? neighborhood.kth : -1;
      if (unbounded) {
        bandwidth = infinity();
        tied = false;
        count = 0;
      }
    } while (vote(limit >= 0));
    return true;
  }

  template <class Archive>
  DEVICE void serialise(Archive& archive) {
    archive(bandwidth, limit, weights.sum, weights.squares, weights.explained, weights.own, within, count, tied, unsure);
    tile.serialise(archive);
  }

  // finish leaves members only if there is a system to solve.
  DEVICE void finish(int number, Members& members) const {
    const int status = !query.asked() ? STATUS_MISSING : unsure ? STATUS_REDO : count == 0 ? STATUS_EMPTY : STATUS_OK;
    members = {bandwidth, status == STATUS_OK && !tied ? count : 0};
    if (number >= 0) job.status[number] = status;
    if (status == STATUS_OK && tied) solve_tied(number);
  }

 private:
  const Job& job;
  const Query& query;
  Tile& tile;
  const Neighborhood neighborhood;
  int* const positions;
  double* const sums;  // if tied: Σw·y for each target, and then Σw·∂ρ for each feature

  double bandwidth, limit;
  Moments weights;  // if tied: of w
  int within = 0, count = 0;
  bool tied, unsure = false;

  DEVICE bool found() const { return query.asked() && neighborhood.position >= 0; }
  DEVICE int slopes() const { return wants(job, GRADIENT) || wants(job, SLOPE_NORM) ? job.rows.features : 0; }

  DEVICE void see(const double* record) {
    const Cost distance = query.distance(record);
    if (!(distance.value <= limit)) return;
    within++;
    unsure |= distance.unsure;
    if (!tied && on_edge(job, distance.value, bandwidth)) return;
    const Weight weight = factor_weight(query, record);
    const double w = value_of(weight);
    if (!(w > job.negligible_weight)) return;
    unsure |= weight.unsure;
    if (tied) {
      add_tied(record, distance.value, w);
    } else {
      positions[count] = position_of(job, record);
    }
    count++;
  }

  DEVICE void add_tied(const double* record, double squared, double w) {
    weights.add(w, correlation(job, squared), position_of(job, record) == int(query.tail(QUERY_OWN_POSITION)));
    const int targets = job.rows.target_count;
#pragma unroll 1
    for (int s = 0; s < targets + slopes(); s++) {
      const double term = s < targets ? target_of(job, record, s) : correlation_slope(query, record, squared, s - targets);
      sums[s] = (count == 0 ? 0 : sums[s]) + w * term;
    }
  }

  // The rows count as one observation, their weighted mean, so that
  //   λ_i = (w_i/Σw)·ρ/(1 + nugget of Σw)
  DEVICE void solve_tied(int number) const {
    const double total = weights.sum, gain = 1 / (1 + row_nugget(job, total));
    const double rho = weights.explained / total, lambda = gain * rho, spread = sqrt(weights.squares) / total;
    const Moments moments = {lambda, lambda * spread * lambda * spread, lambda * rho, lambda * weights.own / total};
    moments.store(job, number, bandwidth);
    const int targets = job.rows.target_count;
#pragma unroll 1
    for (int t = 0; t < targets; t++) store_result(job, VALUE, t, number, lambda * (sums[t] / total));
#pragma unroll 1
    for (int f = 0; f < slopes(); f++) {
      const double slope = gain * sums[targets + f] / total;
      store_result(job, SLOPE_NORM, f, number, fabs(slope) * spread);
#pragma unroll 1
      for (int t = 0; t < targets; t++) store_result(job, GRADIENT, t * slopes() + f, number, slope * (sums[t] / total));
    }
  }
};

KERNEL(NAME) {
  const int slot = thread_number(), progress = job.progress[slot];
  if (progress != SELECTED && progress != IN_WEIGHING) return;  // the same throughout a tile
  const Query query(job, slot);
  Tile tile(query, query.asked(), shared_memory(), job.fit_budget);
  Listing listing(query, tile, slot);
  const bool finished = advance(job, listing, progress == IN_WEIGHING, checkpoint_of(job, slot), SEARCH_CHECKPOINT_BYTES);
  if (finished) listing.finish(job.order[slot], members_of(job, slot));
  job.progress[slot] = finished ? HAS_WINDOW : IN_WEIGHING;
  tile.report();
}
