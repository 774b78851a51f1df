// How a tile of queries, one to a lane, gets its candidate rows.
#pragma once
#include "search.cuh"

enum Order {
  ROW_ORDER,      // the same in every mode, so that sums do not depend on the tile
  NEAREST_FIRST,  // where that is possible, since the limit will shrink
  PROBE,          // a few near rows are all that is wanted
};

template <class See>
DEVICE void each_record(const Job& job, const double* record, int count, const double& limit, See see) {
#pragma unroll 1
  for (; count > 0 && limit >= 0; count--, record += job.rows.stride) see(aligned(record));
}

// Tile gathers the rows near its queries' bounding box into shared memory. If
// they fit, they are held for later passes. If not, windows that mostly overlap
// stream them through, and otherwise each lane walks the tree on its own.
class Tile {
 public:
  // It takes stage_rows records of shared memory, and two corners.
  DEVICE Tile(const Query& query, bool live, double* shared, int budget)
      : job(query.job), point(query.region()), stage(shared), budget(budget) {
    if (job.stage_rows == 0) return;
    const Region box = enclose(query, live, stage + job.stage_rows * job.rows.stride);
    bool same_codes = true;
#pragma unroll 1
    for (int c = job.rows.axes; c < dimensions(job); c++) same_codes &= box.low[c] == box.high[c];
    // Few neighbours make a thin shell when the queries are far from the data.
    const bool large_windows = job.neighbors == 0 || 2 * job.neighbors > job.stage_rows;
    overlap_limit = large_windows && same_codes ? 4 * squared_diagonal(job, box.low, box.high) : infinity();
  }

  // visit calls see(record) for at least the rows whose D² is within the limit,
  // which `see` may lower. A negative limit ends the lane's pass. All lanes call it.
  // It returns false if the budget ran out first, and the next call carries on.
  template <class See>
  DEVICE bool visit(const double& limit, Order order, See see) {
    return visit_runs(limit, order, [&](const double* records, int count) { each_record(job, records, count, limit, see); });
  }

  // visit_runs is the same for see(records, count).
  template <class See>
  DEVICE bool visit_runs(const double& limit, Order order, See see) {
    if (spent()) return false;
    if (!midway) begin(limit, order);
    // All lanes make every turn of this loop: before Volta, a warp's calls need them converged.
    for (bool first = !midway, more = true; more; first = false) {
      if (mode == STREAMED) {
        gather(traversal, warp_max(limit));
        if (first && traversal.done) mode = HELD;
        if (first && !traversal.done && !job.scan && !(overlap_limit <= reach)) mode = WALKED;
      }
      Range rows = {0, staged};
      if (mode == WALKED) {
        const unsigned leaf = walk.next(job, point, limit, order != ROW_ORDER, budget);
        rows = leaf == 0 ? Range{0, 0} : leaf_rows(job.rows, leaf);
      }
      const int count = rows.end - rows.first;
      budget -= count;
      if (limit >= 0) visited += count;
      if (ON_PLANE && mode != WALKED) {  // a loop of its own knows that it reads shared memory
        see(stage, count);
      } else {
        see(ON_PLANE || mode == WALKED ? record_at(job, rows.first) : stage, count);
      }
      more = mode == WALKED ? vote(budget > 0 && !walk.done(limit)) : mode == STREAMED && !traversal.done && !spent();
    }
    midway = mode == WALKED ? vote(!walk.done(limit)) : mode == STREAMED && !traversal.done;
    if (!midway) end(order);
    return !midway;
  }

  template <class Archive>
  DEVICE void serialise(Archive& archive) {
    archive(reach, mode, walk.node, walk.pending);
    traversal.serialise(archive);
    archive(midway);
    if (Archive::RESTORING && mode == HELD) mode = STREAMED;  // shared memory did not last
  }

  DEVICE void report() const { count_visits(job, visited); }

 private:
  enum Mode { HELD, STREAMED, WALKED };

  const Job& job;
  const Region point;
  double* const stage;
  Mode mode = STREAMED;
  int staged = 0;
  double reach = -1;         // the widest limit for which the mode was chosen
  double overlap_limit = 0;  // from this limit on, windows mostly overlap
  WarpTraversal traversal;
  ThreadTraversal walk;
  bool midway = false;  // through a pass
  int budget;        // the rows and nodes left to this lane in this launch
  unsigned visited = 0;

  DEVICE bool spent() const { return vote(budget <= 0); }

  DEVICE void begin(double limit, Order order) {
    const double widest = warp_max(limit);
    if (job.stage_rows == 0 || (order == PROBE && !job.scan)) {
      mode = WALKED, reach = -1;
    } else if (mode == HELD ? widest > reach : widest != reach) {
      mode = STREAMED, reach = widest;
    }
  }

  DEVICE void end(Order order) {
    traversal = WarpTraversal(), walk = ThreadTraversal();
    Counters* counters = job.counters;
    if (lane() != 0 || order == PROBE) return;
    atomicAdd(mode == HELD ? &counters->held : mode == STREAMED ? &counters->streamed : &counters->walked, 1ull);
  }

  DEVICE void copy_record(const double* __restrict__ from, double* __restrict__ to) const {
#pragma unroll(ON_PLANE ? 2 + TAIL : 2)
    for (int c = 0; c < job.rows.stride; c++) to[c] = from[c];
  }

  // gather fills the stage with the traversal's next rows that are near the tile.
  DEVICE void gather(WarpTraversal& traversal, double limit) {
    const int stride = job.rows.stride;
    const double* corners = stage + job.stage_rows * stride;
    const Region box = {corners, corners + dimensions(job), 1};
    __syncwarp();  // every lane has finished with the rows staged before
    for (staged = 0; !traversal.done && staged + LANES <= job.stage_rows && !spent(); budget--) {
      const int position = traversal.next(job, box, limit, job.scan);
      const double* record = record_at(job, max(position, 0));
      const bool near = position >= 0 && limit >= 0 && (job.scan || box.bound(job, record, record) <= limit);
      const unsigned kept = vote(near);
      if (near) copy_record(record, stage + (staged + rank_among(kept)) * stride);
      staged += __popc(kept);
    }
    __syncwarp();
  }
};
