#!/bin/bash
#SBATCH --job-name=gclpr-grid
#SBATCH --gres=gpu:1
#SBATCH --cpus-per-task=8
#SBATCH --mem=8G
#SBATCH --time=01:00:00
#SBATCH --requeue
#SBATCH --open-mode=append
#SBATCH --signal=B:USR1@30

# One task of the array that submit.sh makes. If it is killed, or nears its time
# limit, it goes back in the queue and later resumes from its last batch.
# One that is killed for memory does not, since it would be killed again.
set -uo pipefail
tasks=$1 pieces=$2 suffix=$3
shift 3

memory_kills() { grep -s '^oom_kill ' /proc/vmstat; }
kills_before=$(memory_kills)

"${GCLPR:-gclpr}" grid --threads "$SLURM_CPUS_PER_TASK" "$@" \
	--shard "$SLURM_ARRAY_TASK_ID/$tasks" -o "$pieces/$SLURM_ARRAY_TASK_ID$suffix" &
trap 'kill -KILL $!' USR1 # Slurm's warning of the time limit
wait $!
status=$?

if ((status == 128 + 9)) && [[ $(memory_kills) != "$kills_before" ]]; then
	echo "gclpr was killed for lack of memory, with ${SLURM_MEM_PER_NODE:-?} MB: set SBATCH_MEM_PER_NODE higher and submit again" >&2
elif ((status > 128 && ${SLURM_RESTART_COUNT:-0} < ${GCLPR_RETRIES:-5})); then
	scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
fi
exit "$status"
