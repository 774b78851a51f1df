// Two ways through the tree: by one thread, and by a whole warp. Neither keeps
// a stack or a list in memory, so no arrangement of data can overflow one.
#pragma once
#include "distance.cuh"

struct Range {
  int first, end;
};

DEVICE Range leaf_rows(const Rows& rows, unsigned leaf) {
  const long long index = leaf - (1u << rows.depth);
  return {int(index * rows.count >> rows.depth), int((index + 1) * rows.count >> rows.depth)};
}

// ThreadTraversal is one thread's depth-first search.
struct ThreadTraversal {
  unsigned node = 1;     // the next to examine, or 0 at the end
  unsigned pending = 0;  // bit i: the ancestor i levels up has a sibling still to see

  DEVICE bool done(double limit) const { return node == 0 || !(limit >= 0); }

  // next returns a leaf that may hold rows within the limit. It returns 0 at the
  // end, or when the budget has run out.
  DEVICE unsigned next(const Job& job, const Region& query, double limit, bool nearest_first, int& budget) {
    while (!done(limit) && budget > 0) {
      budget--;
      const unsigned examined = node;
      if (!(query.bound(job, examined) <= limit)) {
        skip();
      } else if (examined >> job.rows.depth) {
        skip();
        return examined;
      } else {
        node = nearest_first ? query.nearer_child(job, examined) : 2 * examined;
        pending = pending << 1 | 1;
      }
    }
    return 0;
  }

  DEVICE void skip() {
    if (pending == 0) {
      node = 0;
      return;
    }
    const int up = __ffs(pending) - 1;
    node = (node >> up) ^ 1;
    pending = (pending >> up) ^ 1;
  }
};

// WarpTraversal is a warp's search, in the order of the rows. It descends five levels
// at a step, since a node's 32 descendants there are adjacent: one to a lane.
struct WarpTraversal {
  static constexpr int STEP = 5;

  unsigned group = 0;  // the first of the 32 nodes in hand
  unsigned open = 0;   // those of them that are still to be entered
  unsigned saved = 0;  // lane i keeps `open` for the group i steps below the top
  int level = -1;      // steps below the top
  bool done = false;

  template <class Archive>
  DEVICE void serialise(Archive& archive) {
    archive(group, open, saved, level, done);
  }

  // next gives each lane the position of a row, or −1, from up to two leaves. It
  // does little work, so it may find none. A scan takes every leaf, untested.
  // All arguments must be the same in all lanes.
  DEVICE int next(const Job& job, const Region& queries, double limit, bool scan) {
    const int last_level = job.rows.depth / STEP;
    while (level < 0 || (open != 0 && level != last_level)) descend(job, queries, limit, scan);
    if (open == 0) {
      done = level == 0;
      if (!done) ascend();
      return -1;
    }
    const int first = take(), second = take();
    const int mine = lane() < LEAF_ROWS ? first : second;
    if (mine < 0) return -1;
    const Range rows = leaf_rows(job.rows, group + mine);
    const int position = rows.first + lane() % LEAF_ROWS;
    return position < rows.end ? position : -1;
  }

 private:
  DEVICE int take() {
    const int index = __ffs(open) - 1;
    open &= open - 1;
    return index;
  }

  DEVICE void ascend() {
    level--;
    group = (group >> STEP) / LANES * LANES;
    open = __shfl_sync(ALL_LANES, saved, level);
  }

  DEVICE void descend(const Job& job, const Region& queries, double limit, bool scan) {
    if (level >= 0) group = (group + take()) << STEP;
    if (lane() == level) saved = open;
    level++;
    // The top group is nodes 0 to 31, of which just one level of the tree counts.
    const bool counts = level > 0 || lane() >> job.rows.depth % STEP == 1;
    open = vote(counts && limit >= 0 && (scan || queries.bound(job, group + lane()) <= limit));
  }
};
