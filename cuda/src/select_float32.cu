// The selection for a tile whose rows all fit in shared memory, with up to three
// Euclidean axes. Float32 narrows each query's k-th distance to a few rows, and
// float64 decides among them, so the result has the same bits as select_float64.cu's.
// A tile that this kernel cannot settle is left to that one.
#include "search.cuh"

// Points are scaled so that no distance passes 1. A float32 D² is then within
// 1e-6 of the exact one, and two that differ by SLACK are in the right order.
constexpr float SLACK = 5e-6f;

class Float32Selection {
 public:
  // Shared memory holds the histograms, the points, and two corners.
  DEVICE explicit Float32Selection(const Query& query)
      : job(query.job), query(query), asked(query.asked()), cells(reinterpret_cast<unsigned*>(shared_memory()) + lane()),
        points(reinterpret_cast<Point*>(shared_memory() + BINS * LANES / 2)),
        box(enclose(query, asked, reinterpret_cast<double*>(points + job.stage_points))) {}

  // run reports, the same in all lanes, whether it settled every query.
  DEVICE bool run(Neighborhood& found) {
    if (!find_limit()) return false;
#pragma unroll 1
    for (int refinement = 0; refinement < MOST_REFINEMENTS && vote(asked && in_bin > FEW); refinement++) narrow();
    return !vote(!recheck(found) && asked);
  }

  DEVICE void report() const { count_visits(job, asked ? visited : 0); }

 private:
  // The first and last bins count the rows on either side of the interval.
  static constexpr int INNER_BINS = BINS - 2, LIST_SIZE = BINS / 2, FEW = LIST_SIZE - 4;
  static constexpr int MOST_TRIES = 6, MOST_REFINEMENTS = 2;

  const Job& job;
  const Query& query;
  const bool asked;
  unsigned* const cells;  // the lane owns cells[0], cells[LANES], ...
  Point* const points;
  const Region box;

  int staged = 0;
  Point self;
  float low, high;  // the k-th float32 D² lies between them
  float least;
  int in_bin;
  unsigned visited = 0;

  DEVICE unsigned& cell(int index) const { return cells[index * LANES]; }

  // find_limit seeks a D² within which every query has k rows, and few enough lie near the tile.
  DEVICE bool find_limit() {
    constexpr double SAFE = 1e200, STEP = 1.6;
    const double diagonal = squared_diagonal(job, box.low, box.high);
    double limit = warp_max(asked ? guess_bound(query) : 0), too_small = 0, too_large = 0;
#pragma unroll 1
    for (int tries = 0; tries < MOST_TRIES && 1 / SAFE < limit && limit + diagonal < SAFE; tries++) {
      const double zoom = 1 / (sqrt(limit) + sqrt(diagonal));
      if (gather(limit, zoom)) {
        low = 0;
        high = float(limit * zoom * zoom) - SLACK;
        if (!(high > SLACK)) return false;
        if (!vote(!narrow() && asked)) return true;
        too_small = limit;
      } else {
        if (diagonal > 4 * limit) return false;  // the queries lie too far apart
        too_large = limit;
      }
      limit = too_large == 0 ? limit * STEP : too_small == 0 ? limit / STEP : (too_small + too_large) / 2;
    }
    return false;
  }

  DEVICE Point point_of(const double* coordinates, double zoom, int position) const {
    Point point = {{}, position};
#pragma unroll
    for (int a = 0; a < LEADING_AXES; a++) {
      if (a < job.rows.axes) point.at[a] = float((coordinates[a] - box.low[a]) * job.rows.leading_scales[a] * zoom);
    }
    return point;
  }

  // gather stages the rows within the limit of the tile, if they fit and are soon found.
  DEVICE bool gather(double limit, double zoom) {
    self = asked ? point_of(query.cached, zoom, 0) : Point{};
    staged = 0;
    WarpTraversal traversal;
    __syncwarp();  // every lane has finished with the points staged before
    for (int steps = 0; !traversal.done && staged + LANES <= job.stage_points && steps < job.stage_points / 2; steps++) {
      const int position = traversal.next(job, box, limit, false);
      const double* record = record_at(job, max(position, 0));
      const bool near = position >= 0 && box.bound(job, record, record) <= limit;
      const unsigned kept = vote(near);
      if (near) points[staged + rank_among(kept)] = point_of(record, zoom, position);
      staged += __popc(kept);
    }
    __syncwarp();
    return traversal.done;
  }

  DEVICE float squared(const Point& point) const {
    const float x = point.at[0] - self.at[0], y = point.at[1] - self.at[1], z = point.at[2] - self.at[2];
    return ON_PLANE ? x * x + y * y : x * x + y * y + z * z;
  }

  // narrow cuts the interval to the bin that holds the k-th distance, and reports whether that is an inner one.
  DEVICE bool narrow() {
#pragma unroll
    for (int bin = 0; bin < BINS; bin++) cell(bin) = 0;
    const float width = (high - low) / INNER_BINS, scale = 1 / width, offset = 1 - low * scale;
    least = 1;
#pragma unroll 4
    for (int i = 0; i < staged; i++) {
      const float distance = squared(points[i]);
      least = fminf(least, distance);
      // No other lane has this cell, but an atomic sum need not wait for the one before.
      atomicAdd(&cell(min(__float2uint_rz(distance * scale + offset), BINS - 1u)), 1u);
    }
    visited += staged;
    int bin = 0;
#pragma unroll 1
    for (int within = cell(0); within < job.neighbors && bin < BINS - 1;) within += cell(++bin);
    in_bin = cell(bin);
    if (bin == 0 || bin == BINS - 1) return false;  // after a first pass, only by rounding: the interval stands
    high = low + bin * width;
    low = high - width;
    return true;
  }

  DEVICE double exact(int point) const { return query.along_axes(record_at(job, points[point].position)); }

  // recheck lists the rows that float32 cannot tell from the k-th or from the nearest.
  DEVICE bool recheck(Neighborhood& found) {
    const float from = low - SLACK, to = high + SLACK, nearest = least + SLACK;
    int below = 0, listed = 0, first_nearest = staged, last_nearest = -1;
#pragma unroll 4
    for (int i = 0; i < staged; i++) {
      const float distance = squared(points[i]);
      below += distance < from;
      if (from <= distance && distance <= to) cell(2 * (listed++ % LIST_SIZE)) = i;
      if (distance <= nearest) {
        first_nearest = min(first_nearest, i);
        last_nearest = i;
      }
    }
    visited += staged;
    if (!asked || listed > LIST_SIZE) return false;
    found.kth = ranked(listed, job.neighbors - below);
#pragma unroll 1
    for (int i = first_nearest; i <= last_nearest; i++) {
      if (squared(points[i]) > nearest) continue;
      const double distance = exact(i);
      if (distance >= found.nearest) continue;  // points rise by position, so the first of equals stays
      found.nearest = distance;
      found.position = points[i].position;
    }
    return true;
  }

  // The bits of D² rise with it, and integers are quick to compare on every card.
  DEVICE long long key(int index) const { return (long long)cell(2 * index) << 32 | cell(2 * index + 1); }

  // ranked is the least exact D² that has `rank` of the listed ones at or below it.
  DEVICE double ranked(int listed, int rank) const {
#pragma unroll 1
    for (int i = 0; i < listed; i++) {
      const long long bits = __double_as_longlong(exact(cell(2 * i)));
      cell(2 * i) = unsigned(bits >> 32);
      cell(2 * i + 1) = unsigned(bits);
    }
    long long answer = __double_as_longlong(infinity());
#pragma unroll 1
    for (int i = 0; i < listed; i++) {
      const long long mine = key(i);
      int at_most = 0;
#pragma unroll 1
      for (int j = 0; j < listed; j++) at_most += key(j) <= mine;
      if (at_most >= rank) answer = min(answer, mine);
    }
    return __longlong_as_double(answer);
  }
};

DEVICE void select_in_float32(Job job) {
  job.rows.manhattan = job.rows.joined_lookups = 0;  // the host sends no others
  const int slot = thread_number();
  if (job.progress[slot] != PLACED) return;  // the same throughout a tile
  const Query query(job, slot);
  Neighborhood found = {0, infinity(), -1};
  if (vote(query.asked())) {
    Float32Selection selection(query);
    const bool settled = selection.run(found);
    selection.report();
    if (!settled) return;
    Counters* counters = job.counters;
    if (lane() == 0) atomicAdd(&counters->float32, 1ull);
  }
  job.neighborhoods[slot] = found;
  job.progress[slot] = SELECTED;
}

BOUNDED_KERNEL(NAME, 16) { select_in_float32(specialised(job)); }
