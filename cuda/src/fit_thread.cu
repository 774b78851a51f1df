// The fit with one thread a query, compiled once for each shape of up to ten
// terms. Every loop over terms unrolls, so the matrix stays in registers.
#include "fit.cuh"
#include "tile.cuh"

// unhoisted hides that a value is the same on each turn of a loop. Addresses made
// from it are then not kept in registers, of which ten terms leave none to spare.
DEVICE int unhoisted(int value) {
  asm volatile("" : "+r"(value));
  return value;
}

template <int Features, int Degree>
class Thread {
 public:
  static constexpr int PAIRS = Features * (Features + 1) / 2, TRIPLES = PAIRS * (Features + 2) / 3;
  static constexpr int TERMS = 1 + Features + (Degree > 1 ? PAIRS : 0) + (Degree > 2 ? TRIPLES : 0);

  DEVICE Thread(const Query& query, Tile& tile) : query(query), tile(tile) {
#pragma unroll
    for (int e = 0; e < ENTRIES; e++) matrix[e] = 0;
  }

  // If `plain`, it calls see_plain(record) in place of see(record, present).
  template <class See, class SeePlain>
  DEVICE bool visit(const double& limit, See see, bool plain, SeePlain see_plain) {
    return tile.visit_runs(limit, ROW_ORDER, [&](const double* records, int count) {
      if (plain) return each_record(query.job, records, count, limit, see_plain);
      each_record(query.job, records, count, limit, [&](const double* record) { see(record, true); });
    });
  }

  template <class Archive>
  DEVICE void serialise(Archive& archive) {
    archive(matrix, vector, kept_terms);
    tile.serialise(archive);
  }

  DEVICE bool leads() const { return true; }
  DEVICE double sum(double value) const { return value; }
  DEVICE bool kept(int term) const { return kept_terms >> term & 1; }
  DEVICE double first() const { return vector[0]; }

  DEVICE void set_unit(int term) {
#pragma unroll
    for (int t = 0; t < TERMS; t++) vector[t] = t == term;
  }

  DEVICE void blend(double factor, double constant) {
#pragma unroll
    for (int t = 0; t < TERMS; t++) vector[t] *= factor;
    vector[0] += constant;
  }

  DEVICE void accumulate(const double* record, double w, double y, bool with_matrix) {
    if (!(w > 0)) return;
    double x[TERMS];
    evaluate(record, x);
#pragma unroll
    for (int i = 0; i < TERMS; i++) vector[i] = i == 0 ? fma(w, y, vector[0]) : fma(w * y, x[i], vector[i]);
    if (!with_matrix) return;
    at(0, 0) += w;
#pragma unroll
    for (int i = 1; i < TERMS; i++) {
      at(i, 0) += w * x[i];
#pragma unroll
      for (int j = 1; j <= i; j++) {
        if (!repeats(i, j)) at(i, j) = fma(w * x[i], x[j], at(i, j));
      }
    }
  }

  DEVICE double dot(const double* record) const {
    double x[TERMS], total = 0;
    evaluate(record, x);
#pragma unroll
    for (int t = 0; t < TERMS; t++) {
      if (kept(t)) total = fma(vector[t], x[t], total);
    }
    return total;
  }

  // factorise leaves the Cholesky factor, with its diagonal inverted and with
  // zeros for dropped terms, and returns the number of kept ones.
  DEVICE int factorise(double ridge) {
    copy_repeats();
    const double total = at(0, 0);
#pragma unroll
    for (int i = 0; i < TERMS; i++) {
      const double diagonal = i == 0 ? total : ridged(at(i, i), at(i, 0), total, ridge);
      double pivot = diagonal;
#pragma unroll
      for (int j = 0; j < i; j++) {
        double entry = at(i, j);
#pragma unroll
        for (int k = 0; k < j; k++) entry = fma(-at(i, k), at(j, k), entry);
        at(i, j) = kept(j) ? entry * at(j, j) : 0;
        pivot = fma(-at(i, j), at(i, j), pivot);
      }
      if (pivot > query.job.pivot_tolerance * diagonal) kept_terms |= 1u << i;
      at(i, i) = rsqrt(pivot);
#pragma unroll
      for (int j = 0; j <= i; j++) at(i, j) = kept(i) ? at(i, j) : 0;
    }
    return __popc(kept_terms);
  }

  // outlyingness is m'V⁻¹m over Σw.
  DEVICE double outlyingness() {
    double z[TERMS] = {1}, total = 0;
    forward(z);
#pragma unroll
    for (int t = 1; t < TERMS; t++) total = fma(z[t], z[t], total);
    return total;
  }

  DEVICE void solve() {
    forward(vector);
#pragma unroll
    for (int i = TERMS - 1; i >= 0; i--) {
      vector[i] *= at(i, i);
#pragma unroll
      for (int j = 0; j < i; j++) vector[j] = fma(-at(i, j), vector[i], vector[j]);
    }
  }

  template <class See>
  DEVICE void each_slope(See see) const {
#pragma unroll
    for (int t = 1; t < TERMS; t++) {
      if (kept(t)) see(t, vector[t]);
    }
  }

 private:
  static constexpr int ENTRIES = TERMS * (TERMS + 1) / 2;

  const Query& query;
  Tile& tile;
  double matrix[ENTRIES], vector[TERMS];
  unsigned kept_terms = 0;

  DEVICE double& at(int row, int column) { return matrix[triangle(row, column)]; }

  // Above degree 1, the product of two features is a term, so its sum is in column 0 already.
  static DEVICE constexpr bool repeats(int row, int column) { return Degree > 1 && column > 0 && row <= Features; }

  DEVICE void copy_repeats() {
    if constexpr (Degree > 1) {
#pragma unroll
      for (int a = 1; a <= Features; a++) {
#pragma unroll
        for (int b = 1; b <= Features; b++) {
          if (b >= a) at(b, a) = at(a * Features - a * (a - 1) / 2 + b, 0);
        }
      }
    }
  }

  DEVICE void evaluate(const double* record, double (&x)[TERMS]) const {
    x[0] = 1;
    const Rows& rows = query.job.rows;
    const int step = Features < 9 ? query.job.slots : unhoisted(query.job.slots);
#pragma unroll
    for (int f = 0; f < Features; f++) {
      const int column = rows.first_feature + f;
      const double centre = ON_PLANE ? query.cached[f % LEADING_AXES] : query.columns[column * step];
      x[1 + f] = (record[column] - centre) * (f < LEADING_AXES ? rows.leading_units[f % LEADING_AXES] : rows.units[f]);
    }
    if constexpr (Degree > 1) {
      int pair = 1 + Features, triple = pair + PAIRS;
#pragma unroll
      for (int a = 1; a <= Features; a++) {
#pragma unroll
        for (int b = a; b <= Features; b++) {
          x[pair++] = x[a] * x[b];
#pragma unroll
          for (int c = b; Degree > 2 && c <= Features; c++) x[triple++] = x[a] * x[b] * x[c];
        }
      }
    }
  }

  DEVICE void forward(double (&z)[TERMS]) {
#pragma unroll
    for (int i = 0; i < TERMS; i++) {
#pragma unroll
      for (int j = 0; j < i; j++) z[i] = fma(-at(i, j), z[j], z[i]);
      z[i] = kept(i) ? z[i] * at(i, i) : 0;
    }
  }
};

// It is static because the test driver links every shape into one library.
static DEVICE void fit_tile(const Job& job) {
  const int slot = thread_number(), progress = job.progress[slot];
  if (!awaits_fit(progress)) return;  // the same throughout a tile
  const Query query(job, slot);
  const Window window = job.windows[slot];
  if (!vote(window.limit >= 0)) return;
  Tile tile(query, window.limit >= 0, shared_memory(), job.fit_budget);
  Thread<FEATURES, DEGREE> thread(query, tile);
  Fit<Thread<FEATURES, DEGREE>> fit(query, window, job.order[slot], thread);
  const bool finished = advance(job, fit, progress == IN_FIT, checkpoint_of(job, slot), job.checkpoint_bytes);
  job.progress[slot] = finished ? FITTED : IN_FIT;
  tile.report();
}

// For the smaller shapes, the registers allow three warps to each scheduler.
BOUNDED_KERNEL(NAME, (Thread<FEATURES, DEGREE>::TERMS <= 6 && FEATURES < 5 ? 12 : 8)) { fit_tile(specialised(job)); }
