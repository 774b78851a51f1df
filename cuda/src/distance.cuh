// Distances from a query to rows, and lower bounds on its distance to boxes.
#pragma once
#include "shape.cuh"

// Norm sums D². Its rounding is spelled out, because the search for the k-th
// distance needs the very same bits on each pass.
struct Norm {
  double absolute = 0, squared = 0;

  DEVICE void add(double offset, double inverse_scale, bool manhattan) {
    const double scaled = __dmul_rn(offset, inverse_scale);
    if (manhattan) {
      absolute += fabs(scaled);
    } else {
      squared = fma(scaled, scaled, squared);
    }
  }
  DEVICE double total() const { return ON_PLANE ? squared : fma(absolute, absolute, squared); }
};

// Cost is a look-up's cost. If unsure, it is a lower bound.
struct Cost {
  double value;
  bool unsure;
};

// cheapest bounds the cost of the codes in [low, high]; for one code it is exact.
DEVICE Cost cheapest(const Lookup& lookup, double key, double low, double high) {
  if (!lookup.rows) return {low <= key && key <= high ? 0 : lookup.rest, false};
  const SparseRow row = lookup.rows[int(key)];
  const Entry* entries = lookup.entries;
  int first = row.first;
  for (int end = row.end; first < end;) {
    const int middle = first + (end - first) / 2;
    if (entries[middle].code < low) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  if (low == high && first < row.end && entries[first].code == low) return {entries[first].cost, false};
  constexpr int WORTH_READING = 32;
  double least = row.unlisted;
#pragma unroll 1
  for (int i = first; i < row.end && entries[i].code <= high; i++) {
    if (i - first == WORTH_READING) return {0, true};
    least = fmin(least, entries[i].cost);
  }
  return {least, row.truncated != 0};
}

DEVICE int dimensions(const Job& job) { return job.rows.axes + job.rows.joined_lookups; }
DEVICE const double* box_of(const Job& job, unsigned node) { return job.rows.boxes + 2ll * dimensions(job) * node; }

// squared_diagonal is the D² between a box's corners, along the axes alone.
DEVICE double squared_diagonal(const Job& job, const double* low, const double* high) {
  Norm norm;
  each_axis(job.rows, [&](int a, double scale) { norm.add(high[a] - low[a], scale, a < job.rows.manhattan); });
  return norm.total();
}

// Region is a box of queries, with columns `stride` apart. A look-up counts
// only if all of them have the same key.
struct Region {
  const double *low, *high;
  int stride;

  // bound is at most the D² between any of the queries and any row in a box.
  DEVICE double bound(const Job& job, const double* box_low, const double* box_high) const {
    const Rows& rows = job.rows;
    Norm norm;
    each_axis(rows, [&](int a, double scale) {
      const double below = box_low[a] - high[a * stride], above = low[a * stride] - box_high[a];
      norm.add(below > 0 ? below : above > 0 ? above : 0, scale, a < rows.manhattan);
    });
    double total = norm.total();
    const int lookups = ON_PLANE ? 0 : rows.joined_lookups;  // known early, or a Query could not stay in registers
#pragma unroll 1
    for (int l = 0; l < lookups; l++) {
      const int c = rows.axes + l;
      if (low[c * stride] != high[c * stride]) continue;
      total += cheapest(job.lookups[l], low[c * stride], box_low[c], box_high[c]).value;
    }
    return total;  // rounding is monotonic, so these steps cannot overtake Query::distance
  }

  DEVICE double bound(const Job& job, unsigned node) const {
    const double* box = aligned(box_of(job, node));
    return bound(job, box, box + dimensions(job));
  }

  DEVICE unsigned nearer_child(const Job& job, unsigned node) const {
    return 2 * node + (bound(job, 2 * node + 1) < bound(job, 2 * node));
  }

  DEVICE unsigned nearest_node(const Job& job, int depth) const {
    unsigned node = 1;
#pragma unroll 1
    for (int level = 0; level < depth; level++) node = nearer_child(job, node);
    return node;
  }
};

// Query is the query in one slot.
struct Query {
  const Job& job;
  const double* columns;
  double cached[LEADING_AXES];
  int exclude_first, exclude_end;

  DEVICE Query(const Job& job, int slot) : job(job), columns(job.coordinates + slot) {
#pragma unroll
    for (int a = 0; a < LEADING_AXES; a++) cached[a] = a < job.rows.axes ? at(a) : 0;
    exclude_first = int(tail(QUERY_EXCLUDE_FIRST));
    exclude_end = int(tail(QUERY_EXCLUDE_END));
  }

  DEVICE double at(int column) const { return columns[column * job.slots]; }
  DEVICE double tail(int column) const { return at(job.rows.tail + column); }
  DEVICE bool asked() const { return tail(QUERY_SKIP) == 0; }
  DEVICE Region region() const { return ON_PLANE ? Region{cached, cached, 1} : Region{columns, columns, job.slots}; }

  DEVICE Cost cost(int lookup, const double* record) const {
    const int c = job.rows.axes + lookup;
    return cheapest(job.lookups[lookup], at(c), record[c], record[c]);
  }

  DEVICE double along_axes(const double* record) const {
    const Rows& rows = job.rows;
    Norm norm;
#pragma unroll
    for (int a = 0; a < LEADING_AXES; a++) {
      if (a < rows.axes) norm.add(record[a] - cached[a], rows.leading_scales[a], a < rows.manhattan);
    }
#pragma unroll 1
    for (int a = LEADING_AXES; a < rows.axes; a++) norm.add(record[a] - at(a), rows.inverse_scales[a], a < rows.manhattan);
    return norm.total();
  }

  // distance is D², which is infinite for a row that is left out.
  DEVICE Cost distance(const double* record) const {
    const Rows& rows = job.rows;
    if (job.excluding) {
      const int group = int(record[rows.tail + ROW_GROUP]);
      if (exclude_first <= group && group < exclude_end) return {infinity(), false};
    }
    Cost total = {along_axes(record), false};
#pragma unroll 1
    for (int l = 0; l < rows.joined_lookups; l++) {
      const Cost joined = cost(l, record);
      total = {total.value + joined.value, total.unsure || joined.unsure};
    }
    return total;
  }
};

// enclose writes the low corner of the live lanes' queries, and then the high one.
DEVICE Region enclose(const Query& query, bool live, double* corners) {
  const int dims = dimensions(query.job);
#pragma unroll 1
  for (int c = 0; c < dims; c++) {
    const double low = warp_min(live ? query.at(c) : LARGEST), high = warp_max(live ? query.at(c) : -LARGEST);
    if (lane() != 0) continue;
    corners[c] = low;
    corners[dims + c] = high;
  }
  __syncwarp();
  return {corners, corners + dims, 1};
}

// guess_bound is usually a little above the k-th D², judging by the size of
// the nearest node that holds about k rows.
DEVICE double guess_bound(const Query& query) {
  const Job& job = query.job;
  const unsigned node = query.region().nearest_node(job, job.guess_depth);
  const double* box = box_of(job, node);
  const double guess = query.region().bound(job, node) + job.guess_share * squared_diagonal(job, box, box + dimensions(job));
  return fmin(fmax(guess, 1 / LARGEST), LARGEST);  // Selection would take 0 on trust
}

DEVICE int position_of(const Job& job, const double* record) { return int(record[job.rows.tail + ROW_POSITION]); }

DEVICE const double* record_at(const Job& job, int position) {
  return aligned(job.rows.records + (long long)position * job.rows.stride);
}

// Best is the row with the highest score so far; of equals, the first.
struct Best {
  double score = -infinity();
  int position = -1;

  DEVICE bool offer(const Job& job, double other, const double* record) {
    if (other < score || (other == score && position_of(job, record) >= position)) return false;
    score = other;
    position = position_of(job, record);
    return true;
  }
  DEVICE bool found() const { return position >= 0; }
};
