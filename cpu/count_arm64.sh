#!/bin/bash
# Counts the arm64 instructions that the engine executes with NEON and with the
# plain loops, from qemu's log of every block that it runs. It fails unless the
# NEON loops take at most half as many. `make count-arm` runs it.
#
#   count_arm64.sh TEST_BINARY
#
# Go's scheduler and collector are left out, since their work follows the clock.
set -euo pipefail

GOMAXPROCS=1 GOGC=off GODEBUG=asyncpreemptoff=1 qemu-aarch64 -d in_asm,exec,nochain -D /dev/stdout \
	"$1" -test.run '^$' -test.bench '^BenchmarkInstructions$' -test.benchtime 1x | awk '
	BEGIN {
		format = "%-18s %12s %12s %6s %12s %12s %6s\n"
		printf format, "", "loops:", "", "", "whole solve:", "", ""
		printf format, "workload", "plain", "NEON", "ratio", "plain", "NEON", "ratio"
	}
	$1 == "Trace" {
		if (translated) size[$3] = translated
		translated = 0
		if ($5 ~ /cpu\.beginCount$/) {
			counting = 1
			all = loops = 0
		} else if ($5 ~ /cpu\.endCount$/ && counting) {
			counting = 0
			finish()
		} else if (counting && ($5 !~ /^(internal\/)?runtime/ || $5 ~ /^runtime\.(memmove|memclr|duff)/)) {
			all += size[$3]
			if ($5 ~ /\/cpu\.[A-Za-z0-9]*\.abi0$/ && $5 !~ /Go\.abi0$/) loops += size[$3]
		}
		next
	}
	/^0x/ { translated++ }
	$1 == "workload:" { name = substr($0, 11) }

	# What is not assembly in the first run is the same in the second.
	function finish(plainLoops) {
		if (++runs % 2) {
			neon = all
			neonLoops = loops
			return
		}
		plainLoops = all - (neon - neonLoops)
		printf "%-18s %12d %12d %6.1f %12d %12d %6.1f\n", name, plainLoops, neonLoops, plainLoops / neonLoops, all, neon, all / neon
		if (plainLoops < 2 * neonLoops) failed = 1
	}
	END { exit failed || runs == 0 }'
