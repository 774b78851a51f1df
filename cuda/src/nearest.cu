// Finds each query's k nearest rows, in no order. Of rows that tie, it takes
// those that come first in the problem.
#include "checkpoint.cuh"
#include "tile.cuh"

// Nearest keeps the best rows so far where the host will read them, as a heap
// with the worst on top.
class Nearest {
 public:
  DEVICE Nearest(const Query& query, Tile& tile, int number)
      : job(query.job), query(query), tile(tile), distances(job.results + (long long)max(number, 0) * job.neighbors),
        rows(job.nearest_rows + (long long)max(number, 0) * job.neighbors), limit(query.asked() ? LARGEST : -1) {}

  DEVICE bool run() {
    return tile.visit(limit, PROBE, [&](const double* record) {
      const Cost distance = query.distance(record);
      if (!(distance.value <= limit)) return;
      if (distance.unsure) nearest_unsure = fmin(nearest_unsure, distance.value);
      offer(distance.value, job.rows.numbers[position_of(job, record)]);
    });
  }

  template <class Archive>
  DEVICE void serialise(Archive& archive) {
    archive(limit, nearest_unsure, count);
    tile.serialise(archive);
  }

  // finish turns D² into D, fills the places that are left, and returns the status.
  DEVICE int finish() const {
#pragma unroll 1
    for (int i = 0; i < job.neighbors; i++) put(i, i < count ? sqrt(distances[i]) : infinity(), i < count ? rows[i] : -1);
    return nearest_unsure <= limit ? STATUS_REDO : STATUS_OK;
  }

 private:
  const Job& job;
  const Query& query;
  Tile& tile;
  double* const distances;
  int* const rows;
  double limit;
  double nearest_unsure = infinity();  // of the distances that are only lower bounds
  int count = 0;

  DEVICE bool worse(int place, double squared, int row) const {
    return distances[place] > squared || (distances[place] == squared && rows[place] > row);
  }

  DEVICE void put(int place, double distance, int row) const {
    distances[place] = distance;
    rows[place] = row;
  }

  DEVICE void offer(double squared, int row) {
    int place = 0;
    if (count < job.neighbors) {
      for (place = count++; place > 0 && !worse((place - 1) / 2, squared, row); place = (place - 1) / 2) {
        put(place, distances[(place - 1) / 2], rows[(place - 1) / 2]);
      }
    } else {
      if (!worse(0, squared, row)) return;
      while (place < count / 2) {
        int child = 2 * place + 1;
        if (child + 1 < count && worse(child + 1, distances[child], rows[child])) child++;
        if (!worse(child, squared, row)) break;
        put(place, distances[child], rows[child]);
        place = child;
      }
    }
    put(place, squared, row);
    if (count == job.neighbors) limit = distances[0];
  }
};

DEVICE void find_nearest(const Job& job) {
  const int slot = thread_number(), progress = job.progress[slot], number = job.order[slot];
  if (progress == SELECTED) return;
  const Query query(job, slot);
  Tile tile(query, query.asked(), shared_memory(), job.fit_budget);
  Nearest nearest(query, tile, number);
  const bool finished = advance(job, nearest, progress == IN_SELECTION, checkpoint_of(job, slot), job.checkpoint_bytes);
  if (finished && number >= 0) job.status[number] = nearest.finish();
  job.progress[slot] = finished ? SELECTED : IN_SELECTION;
  tile.report();
}

BOUNDED_KERNEL(NAME, 16) { find_nearest(specialised(job)); }
