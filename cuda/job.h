// What the host tells the kernels. Go and CUDA both compile this file, so the
// two cannot disagree on a layout. Every kernel takes one Job, by value: its
// fields are then operands in constant memory, and cost no load or register.
#pragma once
#include <stdint.h>

#ifndef ON_DEVICE
#ifdef __cplusplus
#define ON_DEVICE(type) type*
#else
#define ON_DEVICE(type) uint64_t  // Go must not take these for its own pointers
#endif
#endif

enum {
  LANES = 32,  // a block is one warp
  LEAF_ROWS = LANES / 2,
  TILE_WIDTH = 8,
  TILE_HEIGHT = LANES / TILE_WIDTH,
  LEADING_AXES = 3,         // whose scales are in the Job itself
  BINS = 32,                // of each query's histogram of distances
  PANEL = 4,                // columns of a kriging matrix that are factorised together
  TERM_STRIDE = LANES + 1,  // odd, so that different terms fall in different banks
  // The room for one thread's checkpoint. A fit's matrix and vector come on top.
  SEARCH_CHECKPOINT_BYTES = 336,
  FIT_CHECKPOINT_BYTES = 128,
};

// A record is one observation: its axes, its look-up codes, any other
// coordinates, and then this tail. A query has the same columns.
enum { ROW_WEIGHT, ROW_TARGET, ROW_POSITION, ROW_GROUP, TAIL };
enum { QUERY_SKIP, QUERY_EXCLUDE_FIRST, QUERY_EXCLUDE_END, QUERY_OWN_POSITION };

// As kernels.Shape.
enum { TRICUBE, BISQUARE, TRIWEIGHT, EPANECHNIKOV, TRIANGULAR, PEAKED, UNIFORM, GAUSSIAN, EXPONENTIAL };

// As kernels.Correlation.
enum { MATERN12 = 1, MATERN32, MATERN52 };

// As solver.Status. REDO asks for longer look-up rows.
enum { STATUS_OK, STATUS_REDUCED, STATUS_GUARDED, STATUS_EMPTY, STATUS_MISSING, STATUS_REDO = 255 };

// How far a slot has got. Those named IN_ are paused, and have a checkpoint.
enum { PLACED, IN_SELECTION, SELECTED, IN_WEIGHING, HAS_WINDOW, IN_FIT, FITTED };

// As solver.Results.Outputs.
enum {
  VALUE, GRADIENT, HESSIAN, WEIGHT_NORM, N_EFF, BANDWIDTH, NOISE, SLOPE_NORM, R2, LEVERAGE, DENSITY, VARIANCE, WEIGHT_SUM,
  OUTPUTS
};

typedef struct {
  double inverse_scale, sphere_radius;
  int32_t first, dims, kernel;
} Factor;

// Rows is the observations, in the order of a balanced k-d tree. Node 1 is the
// root, the children of i are 2i and 2i+1, and all leaves lie at one depth.
typedef struct {
  int32_t count, depth, stride, tail;
  int32_t axes, manhattan;
  int32_t lookups, joined_lookups;  // the joined ones come first
  int32_t features, first_feature, factor_count, target_count;
  int32_t kernel_only;  // a weight is K and nothing else, and no distance is in doubt
  double log_largest_weight;
  double leading_scales[LEADING_AXES], leading_units[LEADING_AXES];
  ON_DEVICE(const double) records;
  // Each node's low corner and then its high one, over axes and joined codes.
  ON_DEVICE(const double) boxes;
  ON_DEVICE(const double) inverse_scales;
  ON_DEVICE(const double) units;
  ON_DEVICE(const Factor) factors;
  ON_DEVICE(const double) targets;  // by position, then by target
  ON_DEVICE(const double) variances;
  ON_DEVICE(const int32_t) numbers;  // in the problem, by position
} Rows;

typedef struct {
  double code, cost;
} Entry;

// SparseRow is the entries for one query code, by rising code. If its walk was
// truncated, `unlisted` is only a lower bound on the other codes' costs.
typedef struct {
  double unlisted;
  int32_t first, end, truncated;
} SparseRow;

// A query's column holds the number of its sparse row. Without rows it holds
// its code, which costs 0 against itself and `rest` against any other.
typedef struct {
  double rest;
  ON_DEVICE(const SparseRow) rows;
  ON_DEVICE(const Entry) entries;
} Lookup;

// Column is one value a query; or, with `down`, values[x]·down[y]; or zeros.
typedef struct {
  ON_DEVICE(const double) values;
  ON_DEVICE(const double) down;
} Column;

typedef struct {
  double derivative_factor;
  int32_t parent, feature;
} Term;

// Neighborhood is what the selection finds.
typedef struct {
  double kth;        // the k-th smallest D², or the largest finite one
  double nearest;    // the smallest
  int32_t position;  // of the first row at that distance, or −1
} Neighborhood;

// Point is a row in float32, relative to a tile.
typedef struct {
  float at[LEADING_AXES];
  int32_t position;
} __attribute__((aligned(16))) Point;

// Window is what the search hands to the fit.
typedef struct {
  double bandwidth;
  double limit;  // the largest D² that can count; negative if there is no fit
  // A weight is multiplier·exp(shift − exponent)·scale: 1 at the heaviest row.
  double shift, scale;
  int32_t heaviest;  // that row's position
  int32_t flat;      // K is 1 throughout
} Window;

// Members is the size of a kriging window, in D and in rows to solve for.
typedef struct {
  double bandwidth;
  int32_t count;
} Members;

typedef struct {
  unsigned long long visited;  // pairs of a query and a row, over all passes
  unsigned long long held, streamed, walked;  // passes of a tile, by how it found rows
  unsigned long long float32;                 // tiles whose selection was made in float32
  unsigned long long pauses;                  // of a warp whose budget ran out
} Counters;

// Job is one chunk of queries under one smoother. Queries are dealt to slots,
// LANES to a tile, so that a tile's queries lie close together.
typedef struct {
  Rows rows;
  double tie_tolerance, negligible_weight, pivot_tolerance, flat_tolerance;

  double bandwidth, ridge, guard;
  int32_t kernel, term_count;
  double correlation_rate, nugget, nugget_floor;
  int32_t correlation, kriging_neighbors;
  int32_t room_offset;  // in a kriging slot's checkpoint

  int32_t neighbors;  // the rank of the distance that the search seeks
  // The k-th D² is first guessed as this share of a node's squared diagonal.
  int32_t guess_depth;
  double guess_share;  // 0 if there is no good guess

  int32_t queries, slots;
  int32_t width, first_x;  // of the lattice, and of query 0 in it
  int32_t tiled;           // slots follow the lattice, in rectangles
  int32_t bucket_depth;    // the tree level by which other queries are sorted
  int32_t excluding;       // the queries leave groups out
  int32_t scan;            // ignore the index
  int32_t stage_rows;      // records that shared memory holds
  int32_t stage_points;    // and points, for the selection in float32
  int32_t truncated;       // some sparse row is
  int32_t planes;
  int32_t shared_workspace;  // the warp kernel's fits in shared memory
  // The rows and nodes that a query may take in one launch: in the search, and after it.
  int32_t search_budget, fit_budget;
  int32_t checkpoint_bytes;  // of a slot

  ON_DEVICE(const Column) columns;
  ON_DEVICE(const Lookup) lookups;
  ON_DEVICE(const Term) terms;
  ON_DEVICE(const double) density_widths;
  ON_DEVICE(const double) jacobian;  // as solver.Plan.Jacobian

  ON_DEVICE(int32_t) order;       // each slot's query, or −1
  ON_DEVICE(double) coordinates;  // by column, then by slot
  ON_DEVICE(Neighborhood) neighborhoods;
  ON_DEVICE(Window) windows;
  ON_DEVICE(int32_t) bucket_starts;
  ON_DEVICE(int32_t) places;  // each query's bucket, and its rank there
  ON_DEVICE(uint8_t) progress;
  ON_DEVICE(char) checkpoints;

  ON_DEVICE(Counters) counters;
  ON_DEVICE(uint8_t) status;
  ON_DEVICE(double) results;  // by plane, then by query; or each query's nearest distances
  ON_DEVICE(int32_t) nearest_rows;
  int32_t first_plane[OUTPUTS];  // −1 if the output is not wanted
} Job;
