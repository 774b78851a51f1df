#!/bin/bash
# Runs submit.sh on a one-node Slurm, kills one task halfway, and checks that
# the merged grid is the very file that a single run writes. Then checks that a
# task that is killed for memory is not requeued.
#
#   test.sh GCLPR
#
# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
# The cluster has its own network and process namespaces, so it cannot meet a
# real one, and its daemons end with this script.
set -euo pipefail

fail() {
	echo "slurm test: $*" >&2
	exit 1
}

isolate() {
	(($# == 1)) || fail "usage: $0 GCLPR"
	((EUID == 0)) || fail "run it as root"
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	chmod 755 "$work" # munged wants its socket within everyone's reach
	if ! timeout -s KILL 90 unshare -n --pid --mount-proc --kill-child bash "$0" --isolated "$(realpath "$1")" "$work"; then
		find "$work" -name '*.log' -exec tail -n 20 {} + >&2
		fail "failed"
	fi
}

await() {
	until "$@"; do sleep 0.02; done
}

start_cluster() {
	ip link set lo up
	ip address add 127.0.0.2/8 dev lo # getaddrinfo ignores IPv4 if 127.0.0.1 is the only address
	(umask 077 && head -c 128 /dev/urandom >munge.key)
	munged --key-file="$PWD/munge.key" --socket="$PWD/munge.socket" --pid-file="$PWD/munge.pid" \
		--seed-file="$PWD/munge.seed" --log-file="$PWD/munge.log"

	mkdir state spool
	export SLURM_CONF=$PWD/slurm.conf
	# The node claims what three tasks ask for. Device files stand in for its GPUs.
	echo "Name=gpu File=/dev/null,/dev/zero,/dev/full" >gres.conf
	cat >slurm.conf <<-END
		ClusterName=test
		SlurmctldHost=$(hostname -s)(127.0.0.1)
		CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
		AuthInfo=socket=$PWD/munge.socket,cred_expire=5
		ProctrackType=proctrack/linuxproc
		TaskPlugin=task/none
		SelectType=select/cons_tres
		SchedulerParameters=sched_interval=1,batch_sched_delay=0,bf_interval=1
		SlurmdParameters=config_overrides
		MailProg=/bin/true
		StateSaveLocation=$PWD/state
		SlurmdSpoolDir=$PWD/spool
		SlurmctldPidFile=$PWD/slurmctld.pid
		SlurmdPidFile=$PWD/slurmd.pid
		SlurmctldLogFile=$PWD/slurmctld.log
		SlurmdLogFile=$PWD/slurmd.log
		GresTypes=gpu
		NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=24 RealMemory=32768 Gres=gpu:3
		PartitionName=main Nodes=node Default=YES State=UP
	END
	slurmctld
	slurmd -N node
}

fit_model() {
	awk 'BEGIN { srand(1); print "x,y,z"; for (i = 0; i < 20000; i++) { x = rand(); y = rand(); print x "," y "," sin(9 * x) * y + rand() } }' >points.csv
	"$gclpr" fit points.csv --target z --features x,y --degree 2 --neighbors 200 --no-tune --quiet -o model.gclpr
}

has_tiles() {
	[[ -f $1 ]] && (($(stat -c %s "$1") > 300000))
}

has_ended() {
	sleep 0.2
	[[ -z $(squeue --noheader --jobs "$1") ]]
}

check() {
	local deploy grid merge
	deploy=$(dirname "$(realpath "$0")")
	gclpr=$1
	cd "$2"
	start_cluster
	fit_model
	# The tasks run gclpr through this, which notes each one's process id.
	cat >noted <<-END
		#!/bin/bash
		echo \$\$ >"pid.\${SLURM_ARRAY_TASK_ID:-merge}"
		exec "$gclpr" "\$@"
	END
	chmod +x noted

	grid=(model.gclpr --axes "x,y" --bounds "0,0,1,1" --size 2000x1500 --with status --backend cpu --threads 1)
	merge=$(GCLPR=$PWD/noted "$deploy/submit.sh" 3 "the map.tif" "${grid[@]}")
	await has_tiles "the map.tif.pieces/1-of-3.tif.partial"
	kill -KILL "$(<pid.1)"
	"$gclpr" grid "${grid[@]}" --quiet -o single.tif
	await has_ended "$merge"

	grep resuming "the map.tif.pieces/1.log" || fail "the killed task did not resume"
	cmp single.tif "the map.tif" || fail "the merged grid differs from a single run's"
	echo "slurm test: a killed task resumed, and the merged grid equals a single run's"
	check_memory_kill "$deploy"
}

# A file stands in for the kernel's count of such kills, within this mount namespace.
check_memory_kill() {
	echo "oom_kill 0" >vmstat
	mount --bind vmstat /proc/vmstat
	cat >greedy <<-'END'
		#!/bin/bash
		echo run >>greedy.runs
		echo "oom_kill $$" >vmstat
		kill -KILL $$
	END
	chmod +x greedy
	await has_ended "$(SBATCH_MEM_PER_NODE=100 GCLPR=$PWD/greedy "$1/submit.sh" 1 greedy.tif model.gclpr)"
	grep "lack of memory, with 100 MB" greedy.tif.pieces/0.log || fail "the task did not say why it died"
	(($(wc -l <greedy.runs) == 1)) || fail "a task that was killed for memory was requeued"
	echo "slurm test: a task that was killed for memory said so, and was not requeued"
}

if [[ ${1:-} == --isolated ]]; then
	check "$2" "$3"
else
	isolate "$@"
fi
