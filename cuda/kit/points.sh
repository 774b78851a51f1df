#!/bin/sh
# Usage: points.sh COUNT FILE
# Writes noisy points over the unit square, as a table with the columns x, y and z.
awk -v n="$1" 'BEGIN { print "x,y,z"; while (n--) { x = rand(); y = rand()
  printf "%.9f,%.9f,%.6f\n", x, y, sin(6 * x) * cos(4 * y) + rand() } }' >"$2"
