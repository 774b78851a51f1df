// The fit with one warp a query, for any number of terms. Lanes take a row
// each to weigh it, and then share out the matrix's entries.
#include "fit.cuh"
#include "search.cuh"

// feature_offset is a feature's offset from the query, in the basis's units.
DEVICE double feature_offset(const Query& query, const double* record, int feature) {
  const int column = query.job.rows.first_feature + feature;
  return (record[column] - query.at(column)) * query.job.rows.units[feature];
}

// A method that writes what other lanes may still be reading starts with
// __syncwarp, and one whose writes they will read ends with it.
class Warp {
 public:
  // The workspace holds the matrix, three vectors, and a table of the terms
  // and the target for LANES rows.
  DEVICE Warp(const Query& query, double* workspace)
      : job(query.job), query(query), terms(job.term_count), matrix(workspace), vector(matrix + triangle(terms, 0)),
        spare(vector + terms), inverse_roots(spare + terms), table(inverse_roots + terms),
        budget(job.fit_budget) {}

  DEVICE void clear() {
    for (int e = lane(); e < triangle(terms, 0); e += LANES) matrix[e] = 0;
    __syncwarp();
  }

  // copy moves the matrix and vectors between two workspaces, which may be one.
  DEVICE void copy(const double* from, double* to) const {
    __syncwarp();
    for (int e = lane(); e < table - matrix; e += LANES) to[e] = from[e];
    __syncwarp();
  }

  // visit never scans: testing 32 boxes at once costs a warp little. It returns
  // false if the budget ran out first, and the next call carries on.
  template <class See, class SeePlain>
  DEVICE bool visit(double limit, See see, bool, SeePlain) {
    for (; !traversal.done; budget -= LANES) {
      if (budget <= 0) return false;
      const int position = traversal.next(job, query.region(), limit, false);
      visited += position >= 0;
      see(record_at(job, max(position, 0)), position >= 0);
    }
    traversal = WarpTraversal();
    __syncwarp();
    return true;
  }

  template <class Archive>
  DEVICE void serialise(Archive& archive) {
    traversal.serialise(archive);
  }

  DEVICE void report() const { count_visits(job, visited); }
  DEVICE bool leads() const { return lane() == 0; }
  DEVICE double sum(double value) const { return warp_sum(value); }
  DEVICE bool kept(int term) const { return inverse_roots[term] != 0; }
  DEVICE double first() const { return vector[0]; }
  DEVICE void set_unit(int term) { set_unit(vector, term); }

  DEVICE void blend(double factor, double constant) {
    __syncwarp();
    for (int t = lane(); t < terms; t += LANES) vector[t] = vector[t] * factor + (t == 0 ? constant : 0);
    __syncwarp();
  }

  DEVICE void accumulate(const double* record, double w, double y, bool with_matrix) {
    const unsigned weighted = vote(w > 0);
    if (weighted == 0) return;
    __syncwarp();
    if (w > 0) {
      double* column = table + rank_among(weighted);
      evaluate(record, sqrt(w), column);
      column[terms * TERM_STRIDE] = column[0] * y;
    }
    __syncwarp();
    // The vector lies where one more row of the matrix would.
    const int rows = __popc(weighted), first_row = with_matrix ? 0 : terms;
    int i = first_row, j = lane();
    for (int e = triangle(first_row, lane()); e < triangle(terms, terms); e += LANES, j += LANES) {
      while (j > i) j -= ++i;
      double total = matrix[e];
      for (int r = 0; r < rows; r++) total = fma(table[i * TERM_STRIDE + r], table[j * TERM_STRIDE + r], total);
      matrix[e] = total;
    }
  }

  DEVICE double dot(const double* record) const {
    double* column = table + lane();
    evaluate(record, 1, column);
    double total = 0;
    for (int t = 0; t < terms; t++) {
      if (kept(t)) total = fma(vector[t], column[t * TERM_STRIDE], total);
    }
    return total;
  }

  // factorise leaves the Cholesky factor below the diagonal, and returns the
  // number of kept terms. Only their rows of it are used afterwards.
  DEVICE int factorise(double ridge) {
    for (int t = 1 + lane(); t < terms; t += LANES) at(t, t) = ridged(at(t, t), at(t, 0), at(0, 0), ridge);
    __syncwarp();
    int count = 0;
    for (int j = 0; j < terms; j++) {
      const double pivot = remainder(j, j);
      const bool keep = pivot > job.pivot_tolerance * at(j, j);
      const double inverse_root = keep ? rsqrt(pivot) : 0;
      for (int i = j + 1 + lane(); i < terms; i += LANES) at(i, j) = keep ? remainder(i, j) * inverse_root : 0;
      if (leads()) inverse_roots[j] = inverse_root;
      count += keep;
      __syncwarp();
    }
    return count;
  }

  // outlyingness is m'V⁻¹m over Σw.
  DEVICE double outlyingness() {
    set_unit(spare, 0);
    forward(spare);
    double total = 0;
    for (int t = 1 + lane(); t < terms; t += LANES) total = fma(spare[t], spare[t], total);
    return warp_sum(total);
  }

  DEVICE void solve() {
    __syncwarp();
    forward(vector);
    for (int j = terms - 1; j > 0; j--) {
      if (!kept(j)) continue;
      const double solved = vector[j] * inverse_roots[j];
      for (int i = lane(); i < j; i += LANES) vector[i] = fma(-at(j, i), solved, vector[i]);
      __syncwarp();
    }
    divide_by_roots(vector);
  }

  template <class See>
  DEVICE void each_slope(See see) const {
    for (int t = 1 + lane(); t < terms; t += LANES) {
      if (kept(t)) see(t, vector[t]);
    }
  }

 private:
  const Job& job;
  const Query& query;
  const int terms;
  double *const matrix, *const vector, *const spare, *const inverse_roots, *const table;
  WarpTraversal traversal;
  int budget;
  unsigned visited = 0;

  DEVICE double& at(int row, int column) const { return matrix[triangle(row, column)]; }

  DEVICE void evaluate(const double* record, double scale, double* column) const {
    column[0] = scale;
    for (int t = 1; t < terms; t++) {
      const Term& term = job.terms[t];
      column[t * TERM_STRIDE] = column[term.parent * TERM_STRIDE] * feature_offset(query, record, term.feature);
    }
  }

  DEVICE double remainder(int i, int j) const {
    double entry = at(i, j);
    for (int k = 0; k < j; k++) entry = fma(-at(i, k), at(j, k), entry);
    return entry;
  }

  DEVICE void set_unit(double* z, int term) {
    __syncwarp();
    for (int t = lane(); t < terms; t += LANES) z[t] = t == term;
    __syncwarp();
  }

  DEVICE void forward(double* z) {
    for (int j = 0; j < terms; j++) {
      if (!kept(j)) continue;
      const double solved = z[j] * inverse_roots[j];
      for (int i = j + 1 + lane(); i < terms; i += LANES) z[i] = fma(-at(i, j), solved, z[i]);
      __syncwarp();
    }
    divide_by_roots(z);
  }

  DEVICE void divide_by_roots(double* z) {
    for (int t = lane(); t < terms; t += LANES) z[t] = kept(t) ? z[t] * inverse_roots[t] : 0;
    __syncwarp();
  }
};

// A slot's checkpoint holds each lane's, and then a workspace.
KERNEL(NAME) {
  const int slot = blockIdx.x, progress = job.progress[slot];
  if (!awaits_fit(progress)) return;
  const Window window = job.windows[slot];
  if (window.limit < 0) return;
  char* const checkpoint = checkpoint_of(job, slot);
  double* const lasting = reinterpret_cast<double*>(checkpoint + LANES * FIT_CHECKPOINT_BYTES);
  double* const workspace = job.shared_workspace ? shared_memory() : lasting;
  const Query query(job, slot);
  Warp warp(query, workspace);
  if (progress == IN_FIT) {
    warp.copy(lasting, workspace);
  } else {
    warp.clear();
  }
  Fit<Warp> fit(query, window, job.order[slot], warp);
  const bool finished = advance(job, fit, progress == IN_FIT, checkpoint + lane() * FIT_CHECKPOINT_BYTES, FIT_CHECKPOINT_BYTES);
  if (!finished) warp.copy(workspace, lasting);
  if (warp.leads()) job.progress[slot] = finished ? FITTED : IN_FIT;
  warp.report();
}
