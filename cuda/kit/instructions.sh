#!/bin/bash
# Counts the SASS instructions that BenchmarkGrid's kernels execute on this
# machine's GPU, for each visit and each cell. It needs Nsight Compute.
#
#   ./instructions.sh [TEST BINARY [BENCHMARK [FLAGS...]]]
#
# A warp's instruction serves 32 cells, so the count is that of one lane.
set -euo pipefail
binary=${1:-$(dirname "$0")/cuda.test} benchmark=${2:-Grid}
ncu --clock-control none --csv --page raw --print-units base --metrics smsp__inst_executed.sum,gpu__time_duration.sum,launch__grid_size \
  "$binary" -test.run '^$' -test.bench "$benchmark/device" -test.benchtime 1x "${@:3}" |
  awk -F '","' '
    /^"ID"/ { for (i = 1; i <= NF; i++) { sub(/"$/, "", $i); column[$i] = i } }
    /^"[0-9]/ {
      kernel = $column["Kernel Name"]
      executed[kernel] += $column["smsp__inst_executed.sum"]
      nanoseconds[kernel] += $column["gpu__time_duration.sum"]
      if (kernel == "place_queries") tiles += $column["launch__grid_size"]
    }
    match($0, /[0-9.]+ visits\/cell/) { visits = substr($0, RSTART) + 0 }
    END {
      if (!tiles || !visits) { print "Nsight Compute counted nothing"; exit 1 }
      for (kernel in executed) {
        printf "%-22s %8.0f instructions a tile, %6.3f ns a cell\n", kernel, executed[kernel] / tiles, nanoseconds[kernel] / tiles / 32
        total += executed[kernel] / tiles
      }
      printf "%.0f instructions and %.0f visits a cell: %.1f instructions a visit\n", total, visits, total / visits
    }'
