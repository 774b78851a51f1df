package memory

import "syscall"

// addressSpace is the limit that ulimit -v sets, as some schedulers do.
func addressSpace() (uint64, error) {
	var limit syscall.Rlimit
	err := syscall.Getrlimit(syscall.RLIMIT_AS, &limit)
	return limit.Cur, err
}
