// Finds each query's k-th distance and its nearest row, for any k and any data.
#include "checkpoint.cuh"
#include "selection.cuh"
#include "tile.cuh"

// Probe finds a sure bound, from the first k rows that a search meets. If there
// are not enough, the bound is the largest finite D².
struct Probe {
  double limit;  // negative once this pass is over
  double bound = 0, furthest = 0;
  int found = 0;
  bool probing, enough = false;

  DEVICE explicit Probe(bool wanted) : limit(wanted ? LARGEST : -1), probing(wanted) {}

  DEVICE bool run(const Query& query, Tile& tile, Best& nearest) {
    const Job& job = query.job;
    const auto see = [&](const double* record) {
      const double squared = query.distance(record).value;
      if (squared > limit) return;
      nearest.offer(job, -squared, record);
      furthest = fmax(furthest, squared);
      if (++found == job.neighbors) limit = -1;
    };
    while (vote(probing)) {
      if (!tile.visit(limit, PROBE, see)) return false;
      const bool success = found == job.neighbors;
      if (probing && (success || !enough)) bound = furthest;
      enough |= success;
      // Codes that are close in the tree may be far apart, so try for much better.
      probing = success && job.rows.joined_lookups > 0 && !job.scan && bound > 0;
      limit = probing ? bound / 4 : -1, furthest = 0, found = 0;
    }
    return true;
  }
};

// Neighbors selects below a guess, and below a sure bound if that falls short.
class Neighbors {
 public:
  double kth = 0;  // the k-th smallest D², or the largest finite one
  Best nearest;

  DEVICE Neighbors(const Query& query, Tile& tile, bool wanted, unsigned* cells)
      : query(query), tile(tile), unknown(wanted), guessing(query.job.guess_share > 0), probe(wanted && !guessing),
        selection(cells, query.job.neighbors) {}

  DEVICE bool run() {
#pragma unroll 1
    while (vote(unknown)) {
      if (!selecting) {
        if (!probe.run(query, tile, nearest)) return false;
        selection.start(guessing && unknown ? guess_bound(query) : probe.bound, guessing ? unknown : probe.enough);
        selecting = true;
      }
      if (!select()) return false;
      if (unknown) kth = selection.answer();
      unknown = guessing && selection.fell_short();
      guessing = selecting = false;
      probe = Probe(unknown);
    }
    return true;
  }

  template <class Archive>
  DEVICE void serialise(Archive& archive) {
    archive(kth, nearest.score, nearest.position, unknown, guessing, selecting);
    archive(probe.limit, probe.bound, probe.furthest, probe.found, probe.probing, probe.enough);
    selection.serialise(archive);
    tile.serialise(archive);
  }

 private:
  const Query& query;
  Tile& tile;
  bool unknown, guessing, selecting = false;
  Probe probe;
  Selection selection;

  DEVICE bool select() {
    const auto see = [&](const double* record) {
      const double squared = query.distance(record).value;
      nearest.offer(query.job, -squared, record);
      selection.see(squared);
    };
    while (vote(!selection.done())) {
      selection.begin_pass();
      if (!tile.visit(selection.limit, NEAREST_FIRST, see)) return false;
      selection.end_pass();
    }
    return true;
  }
};

// Shared memory holds the histograms, and then the tile.
DEVICE void select_neighbors(const Job& job) {
  const int slot = thread_number(), progress = job.progress[slot];
  if (progress >= SELECTED) return;  // a tile's slots make progress together
  const Query query(job, slot);
  Tile tile(query, query.asked(), shared_memory() + BINS * LANES / 2, job.search_budget);
  Neighbors neighbors(query, tile, query.asked(), reinterpret_cast<unsigned*>(shared_memory()) + lane());
  const bool finished = advance(job, neighbors, progress == IN_SELECTION, checkpoint_of(job, slot), SEARCH_CHECKPOINT_BYTES);
  job.neighborhoods[slot] = {neighbors.kth, -neighbors.nearest.score, neighbors.nearest.position};
  job.progress[slot] = finished ? SELECTED : IN_SELECTION;
  tile.report();
}

KERNEL(NAME) { select_neighbors(specialised(job)); }
