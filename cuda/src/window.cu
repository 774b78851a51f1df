// Finds each query's window: its bandwidth, its reach and its heaviest row.
#include "checkpoint.cuh"
#include "tile.cuh"
#include "weight.cuh"

// Weighing finds the heaviest row. It also finds whether a look-up's truncated
// row could have changed the window.
struct Weighing {
  const Query& query;
  Tile& tile;
  Window& window;
  bool wanted = false, probing = false;
  int probed = 0;
  double limit = -1;

  Best heaviest = {};  // by log weight
  Weight weight = {1, 0, false};
  double heaviest_unsure = -infinity();
  bool unsure_distance = false;

  // log_floor is below every log weight that counts, with room for rounding.
  DEVICE double log_floor(const Job& job) const {
    return heaviest.score + log(job.negligible_weight) - 1 - fabs(heaviest.score) * job.tie_tolerance;
  }

  DEVICE bool unsure(const Job& job) const {
    return (unsure_distance && job.neighbors > 0) || heaviest_unsure > log_floor(job);
  }

  // uncut_limit is the D² beyond which K alone makes any row negligible.
  DEVICE double uncut_limit(const Job& job) const {
    const double exponent = job.rows.log_largest_weight - log_floor(job);
    const double distance = job.bandwidth * (job.kernel == GAUSSIAN ? sqrt(2 * exponent) : exponent);
    return fmin(distance * distance, LARGEST);
  }

  DEVICE bool see(const double* record, double within, double inverse_bandwidth) {
    const Cost distance = query.distance(record);
    if (!(distance.value <= within)) return false;
    unsure_distance |= distance.unsure;
    const Weight seen = weigh(query, record, distance, inverse_bandwidth);
    if (!seen.positive()) return false;
    const double score = log(seen.multiplier) - seen.exponent;
    if (seen.unsure) heaviest_unsure = fmax(heaviest_unsure, score);
    if (!heaviest.offer(query.job, score, record)) return false;
    weight = seen;
    return true;
  }

  DEVICE bool uncut() const { return query.job.neighbors == 0 && query.job.kernel >= GAUSSIAN; }

  // With no cut, a probe of some near rows first narrows the real pass.
  DEVICE void start(bool needed) {
    wanted = needed, probing = uncut();
    limit = wanted ? window.limit : -1;
  }

  DEVICE bool run() {
    if (!vote(wanted)) return true;
    const double inverse = inverse_bandwidth(window);
    const auto weigh_row = [&](const double* record) {
      if (see(record, limit, inverse) && uncut()) limit = window.limit = uncut_limit(query.job);
      if (probing && ++probed == LEAF_ROWS) limit = -1;
    };
#pragma unroll 1
    while (tile.visit(limit, probing ? PROBE : NEAREST_FIRST, weigh_row)) {
      if (!probing) return true;
      probing = false, limit = wanted ? window.limit : -1;
    }
    return false;
  }

  template <class Archive>
  DEVICE void serialise(Archive& archive) {
    archive(window.bandwidth, window.limit, window.flat, limit, probed, wanted, probing);
    archive(heaviest.score, heaviest.position, weight.multiplier, weight.exponent, heaviest_unsure, unsure_distance);
    tile.serialise(archive);
  }
};

// find_window returns the slot's new progress. A tile's slots make progress
// together, so its lanes take the same branches on it.
DEVICE int find_window(const Job& job, int slot, bool paused, const Query& query, Tile& tile) {
  const bool asked = query.asked();
  Window window = {job.bandwidth, LARGEST, 0, 1, 0, false};
  int nearest = -1;
  if (job.neighbors > 0) {
    const Neighborhood neighborhood = job.neighborhoods[slot];
    nearest = neighborhood.position;
    window.bandwidth = sqrt(neighborhood.kth);
    window.flat = on_edge(job, neighborhood.nearest, window.bandwidth);
  }
  if (job.neighbors > 0 || job.kernel < GAUSSIAN) window.limit = squared_edge(job, window.bandwidth);

  Weighing weighing{query, tile, window};
  const bool nearest_is_heaviest = nearest >= 0 && job.rows.kernel_only && !window.flat;
  if (nearest_is_heaviest) weighing.see(record_at(job, nearest), window.limit, 1 / window.bandwidth);
  weighing.start(asked && !weighing.heaviest.found() && (job.neighbors == 0 || nearest >= 0));
  if (!advance(job, weighing, paused, checkpoint_of(job, slot), SEARCH_CHECKPOINT_BYTES)) return IN_WEIGHING;

  int status = weighing.heaviest.found() ? STATUS_OK : STATUS_EMPTY;
  if (job.truncated && weighing.unsure(job)) status = STATUS_REDO;
  if (!asked) status = STATUS_MISSING;
  if (status != STATUS_OK) window.limit = -1;
  window.shift = weighing.weight.exponent;
  window.scale = 1 / weighing.weight.multiplier;
  window.heaviest = max(weighing.heaviest.position, 0);
  job.windows[slot] = window;
  if (job.order[slot] >= 0) job.status[job.order[slot]] = status;
  return HAS_WINDOW;
}

DEVICE void find_windows(const Job& job) {
  const int slot = thread_number(), progress = job.progress[slot];
  if (progress == IN_SELECTION || progress >= HAS_WINDOW) return;
  const Query query(job, slot);
  Tile tile(query, query.asked(), shared_memory(), job.search_budget);
  job.progress[slot] = find_window(job, slot, progress == IN_WEIGHING, query, tile);
  tile.report();
}

KERNEL(NAME) { find_windows(specialised(job)); }
