// The local fit and its outputs, written once for both kinds of kernel.
#pragma once
#include "checkpoint.cuh"
#include "results.cuh"
#include "weight.cuh"

// Fit makes passes over a window, all through one loop. A Team is the thread
// or warp that does so: it finds the rows, and holds the Gram matrix, its
// factor and one vector. Which passes are made depends only on the job.
template <class Team>
class Fit {
 public:
  DEVICE Fit(const Query& query, const Window& window, int number, Team& team)
      : job(query.job), query(query), window(window), number(number), team(team) {}

  DEVICE bool run() {
    const double inverse = inverse_bandwidth(window);
    const auto see = [&](const double* record, bool present) {
      add(record, present ? final_weight(query, record, window, inverse) : 0);
    };
    const auto see_plain = [&](const double* record) {
      const double w = tricube_weight(query, record, window, inverse);
      if (w > job.negligible_weight) add_to_system(record, w, target_of(job, record, 0) - origin, true);
    };
    for (; pass != DONE; in_pass = false) {
      if (!in_pass) begin_pass();
      const bool plain = ON_PLANE && pass == GRAM && job.kernel == TRICUBE && !job.excluding;
      if (!team.visit(window.limit, see, plain, see_plain)) return false;
      end_pass();
    }
    return true;
  }

  template <class Archive>
  DEVICE void serialise(Archive& archive) {
    archive(pass, index, sums, total, shrink, origin, mean);
    team.serialise(archive);
    in_pass = true;  // only a visit pauses
  }

 private:
  enum Pass {
    GRAM,    // the matrix, with the first target's right-hand side
    TARGET,  // another target's right-hand side
    SPREAD,  // a target's residuals, noise and density
    VALUES,  // several targets' values, from the equivalent weights
    NORM,    // the norm of the equivalent weights of the value or of a slope
    DONE,
  };
  static constexpr int SUMS = 4;

  const Job& job;
  const Query& query;
  const Window& window;
  const int number;
  Team& team;

  Pass pass = GRAM;
  int index = 0;  // the pass's target, or its term
  bool in_pass = false;
  double sums[SUMS];
  double total = 0;   // Σw
  double shrink = 1;  // the guard's G/M
  double origin = 0;  // the heaviest row's target: sums about it keep their digits
  double mean = 0;    // of the target, less the origin

  DEVICE bool wants(int output) const { return ::wants(job, output); }
  DEVICE bool wants_spread() const { return wants(NOISE) || wants(R2) || wants(DENSITY); }
  DEVICE long long cell(int position, int target) const { return (long long)position * job.rows.target_count + target; }
  DEVICE int own_position() const { return int(query.tail(QUERY_OWN_POSITION)); }

  DEVICE void store(int output, int plane, double value) const {
    if (window.limit >= 0) store_result(job, output, plane, number, value);
  }

  DEVICE void store_once(int output, int plane, double value) const {
    if (team.leads()) store(output, plane, value);
  }

  DEVICE void begin_pass() {
#pragma unroll
    for (int s = 0; s < SUMS; s++) sums[s] = 0;
    if (pass == GRAM || pass == TARGET) {
      origin = target_of(job, record_at(job, window.heaviest), index);
      team.set_unit(-1);
    } else if (pass != SPREAD) {
      // With this vector, w·dot(row) is the row's equivalent weight.
      const int term = pass == NORM ? index : 0;
      team.set_unit(term);
      team.solve();
      if (term == 0) team.blend(shrink, (1 - shrink) / total);
    }
  }

  DEVICE void add_to_system(const double* record, double w, double y, bool with_matrix) {
    sums[0] += w;
    sums[1] += w * w;
    team.accumulate(record, w, y, with_matrix);
  }

  DEVICE void add(const double* record, double w) {
    if (pass == GRAM || pass == TARGET) {
      add_to_system(record, w, w > 0 ? target_of(job, record, index) - origin : 0, pass == GRAM);
      return;
    }
    if (!(w > 0)) return;
    const double fitted = team.dot(record);
    if (pass == SPREAD) {
      add_spread(record, w, fitted);
    } else if (pass == NORM) {
      sums[0] += (w * fitted) * (w * fitted);
      if (position_of(job, record) == own_position()) sums[1] = w * fitted;
    } else {
      const double* values = job.rows.targets + cell(position_of(job, record), index);
      const double* origins = job.rows.targets + cell(window.heaviest, index);
#pragma unroll
      for (int s = 0; s < SUMS; s++) {
        if (index + s < job.rows.target_count) sums[s] += w * fitted * (values[s] - origins[s]);
      }
    }
  }

  DEVICE void add_spread(const double* record, double w, double fitted) {
    const double y = target_of(job, record, index), residual = y - origin - fitted, deviation = y - origin - mean;
    sums[0] += w * residual * residual;
    sums[1] += w * deviation * deviation;
    if (wants(NOISE)) sums[2] += w * job.rows.variances[cell(position_of(job, record), index)];
    if (wants(DENSITY)) {
      const double u = (y - target_of(job, record_at(job, own_position()), index)) / job.density_widths[index];
      sums[3] += w * exp(-u * u / 2);
    }
  }

  DEVICE void end_pass() {
#pragma unroll
    for (int s = 0; s < SUMS; s++) sums[s] = team.sum(sums[s]);
    if (pass == GRAM) factorise();
    if (pass == GRAM || pass == TARGET) {
      store_coefficients();
      if (wants_spread()) {
        pass = SPREAD;
      } else {
        go_to_target(index + 1);
      }
    } else if (pass == SPREAD) {
      store_spread();
      go_to_target(index + 1);
    } else if (pass == VALUES) {
      store_values();
      go_to_target(index + SUMS);
    } else {
      store_norm();
      go_to_norm(index + 1);
    }
  }

  DEVICE void go_to_target(int next) {
    if (next >= job.rows.target_count) return go_to_norm(wants(WEIGHT_NORM) || wants(LEVERAGE) ? 0 : 1);
    pass = wants_spread() || wants(GRADIENT) || wants(HESSIAN) ? TARGET : VALUES;
    index = next;
  }

  DEVICE void go_to_norm(int term) {
    const bool slope = wants(SLOPE_NORM) && term <= job.rows.features && term < job.term_count;
    pass = term == 0 || slope ? NORM : DONE;
    index = term;
  }

  DEVICE void factorise() {
    total = sums[0];
    const double effective_rows = total * total / sums[1];
    const int kept = team.factorise(job.ridge / effective_rows);
    int status = kept < job.term_count ? STATUS_REDUCED : STATUS_OK;
    const double outlying = sqrt(team.outlyingness() * total / max(kept - 1, 1));
    if (outlying > job.guard) {
      status = STATUS_GUARDED;
      shrink = job.guard / outlying;
    }
    if (window.limit >= 0 && team.leads()) job.status[number] = status;
    store_once(N_EFF, 0, effective_rows);
    store_once(BANDWIDTH, 0, window.bandwidth);
    store_once(WEIGHT_SUM, 0, 1);
  }

  DEVICE void store_coefficients() {
    mean = team.first() / total;
    team.solve();
    store_once(VALUE, index, origin + (mean + shrink * (team.first() - mean)));
    if (!wants(GRADIENT) && !wants(HESSIAN)) return;
    const int features = job.rows.features, pairs = features * (features + 1) / 2;
    team.each_slope([&](int term, double coefficient) {
      const double derivative = coefficient * job.terms[term].derivative_factor;
      if (term <= features) {
        store(GRADIENT, index * features + term - 1, derivative);
      } else if (term <= features + pairs) {
        store(HESSIAN, index * pairs + term - 1 - features, derivative);
      }
    });
  }

  DEVICE void store_spread() const {
    const double level = origin + mean;
    if (sums[1] / total > job.flat_tolerance * level * level) store_once(R2, index, 1 - sums[0] / sums[1]);
    store_once(NOISE, index, sums[2] / total);
    store_once(DENSITY, index, sums[3] / total);
  }

  DEVICE void store_values() const {
#pragma unroll
    for (int s = 0; s < SUMS; s++) {
      if (index + s >= job.rows.target_count) continue;
      store_once(VALUE, index + s, job.rows.targets[cell(window.heaviest, index + s)] + sums[s]);
    }
  }

  DEVICE void store_norm() const {
    if (index == 0) {
      store_once(WEIGHT_NORM, 0, sqrt(sums[0]));
      store_once(LEVERAGE, 0, sums[1]);
    } else if (team.kept(index)) {
      store_once(SLOPE_NORM, index - 1, sqrt(sums[0]) * job.terms[index].derivative_factor);
    }
  }
};

DEVICE bool awaits_fit(int progress) { return progress == HAS_WINDOW || progress == IN_FIT; }

// triangle is the place of entry (row, column) in a packed lower triangle.
DEVICE constexpr int triangle(int row, int column) { return row * (row + 1) / 2 + column; }

// ridged is a diagonal entry with its share of the ridge, from that entry, the
// term's weighted sum, and the sum of the weights.
DEVICE double ridged(double diagonal, double sum, double total, double ridge) {
  return ridge > 0 ? diagonal + ridge * fmax(diagonal - sum / total * sum, 0.0) : diagonal;
}
