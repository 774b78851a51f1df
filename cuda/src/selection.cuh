// The k-th smallest distance, for any k, in fixed memory and without sorting.
#pragma once
#include "warp.cuh"

// Selection narrows an interval that holds the answer, with one histogram a
// pass, until few enough distances are left to list. It works on the bits of
// D², which rise with it: bins are exact, and about even in log D. Two passes
// are usual.
class Selection {
 public:
  double limit = -1;  // rows beyond it cannot matter; negative when none can

  // The lane owns cells[0], cells[LANES], ...
  DEVICE Selection(unsigned* cells, int k) : cells(cells), k(k) {}

  // start seeks the answer up to `bound`.
  DEVICE void start(double bound, bool wanted) {
    look_below(key_of(bound));
    settled |= !wanted;
    rank = 0, too_few = false;
  }

  template <class Archive>
  DEVICE void serialise(Archive& archive) {
    archive(limit, low, high, least, most, most_below, shift, top, within, rank, settled, too_few, in_pass);
#pragma unroll
    for (int bin = 0; bin < BINS; bin++) archive(cell(bin));
  }

  DEVICE bool done() const { return settled; }
  DEVICE bool fell_short() const { return too_few; }
  DEVICE double answer() const { return value_of(high); }

  // begin_pass leaves a paused pass as it is.
  DEVICE void begin_pass() {
    if (in_pass) return;
    in_pass = true;
    limit = settled ? -1 : value_of(high);
    shift = max(0, 64 - __clzll(high - low) - BIN_BITS);
    top = int((high - low) >> shift);
    within = 0, least = high, most = low, most_below = 0;
#pragma unroll 4
    for (int bin = 0; bin < BINS; bin++) cell(bin) = 0;
  }

  DEVICE void see(double squared) {
    if (!(squared <= limit)) return;
    const Key key = key_of(squared);
    if (rank > 0) {
      if (key >= low) list(key);
      return;
    }
    if (key < low) {
      most_below = max(most_below, key);
    } else {
      cell(int((key - low) >> shift))++;
      least = min(least, key), most = max(most, key);
    }
    // A top bin with k rows below it is of no more use.
    for (within++; top >= 0 && within - int(cell(top)) >= k; top--) {
      within -= cell(top);
      high = low + (Key(top) << shift) - 1;
      limit = top > 0 ? value_of(high) : -1;
    }
  }

  DEVICE void end_pass() {
    in_pass = false;
    if (settled) return;
    if (rank > 0) return pick();
    if (top < 0) return look_below(most_below);
    if (within < k) {
      settled = too_few = true;
      return;
    }
    const int in_bin = cell(top);
    low = max(least, low + (Key(top) << shift));
    high = min(most, high);
    settled = low >= high;
    if (in_bin <= LIST_SIZE) rank = k - (within - in_bin);
  }

 private:
  typedef unsigned long long Key;
  static constexpr int BIN_BITS = 5, LIST_SIZE = BINS / 2;
  static constexpr Key FIRST_SPAN = 4ull << 52;  // a factor of 16 in D²
  static_assert(1 << BIN_BITS == BINS, "BIN_BITS must follow BINS");

  unsigned* const cells;
  const int k;
  Key low = 0, high = 0;    // the interval
  Key least = 0, most = 0;  // the keys seen in it
  Key most_below = 0;
  int shift = 0, top = 0;
  int within = 0;  // rows up to the top bin, or rows listed
  int rank = 0;    // once the interval's rows are to be listed: the answer's, from 1
  bool settled = true, too_few = false, in_pass = false;

  static DEVICE Key key_of(double value) { return __double_as_longlong(value); }
  static DEVICE double value_of(Key key) { return __longlong_as_double(key); }
  DEVICE unsigned& cell(int index) { return cells[index * LANES]; }
  DEVICE Key listed(int index) { return Key(cell(2 * index)) << 32 | cell(2 * index + 1); }

  DEVICE void look_below(Key bound) {
    high = bound;
    low = bound < FIRST_SPAN ? 0 : bound - FIRST_SPAN + 1;
    settled = bound == 0;
  }

  DEVICE void list(Key key) {
    if (within == LIST_SIZE) return;
    cell(2 * within) = unsigned(key >> 32), cell(2 * within + 1) = unsigned(key);
    within++;
  }

  // pick finds the least listed key that has `rank` keys at or below it.
  DEVICE void pick() {
#pragma unroll 1
    for (int i = 0; i < within; i++) {
      const Key key = listed(i);
      int at_most = 0;
#pragma unroll 1
      for (int j = 0; j < within; j++) at_most += listed(j) <= key;
      if (at_most >= rank) high = min(high, key);
    }
    settled = true;
  }
};
