//go:build cuda

package cuda

/*
#cgo LDFLAGS: -L${SRCDIR}/link -ldl
#cgo CFLAGS: -I/usr/local/cuda/include
#include <cuda.h>
int gclpr_load_driver(char* reason, size_t size);
*/
import "C"

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"gorgonia.org/cu"
)

// Built reports whether this program was built with the tag cuda.
const Built = true

// What the embedded PTX needs.
const (
	oldestDriver     = 12000
	oldestCapability = 6
)

// driverError is the result of a failed driver call.
type driverError C.CUresult

const (
	errOutOfMemory = driverError(C.CUDA_ERROR_OUT_OF_MEMORY)
	errNoDevice    = driverError(C.CUDA_ERROR_NO_DEVICE)
)

func (e driverError) Error() string {
	var text *C.char
	if C.cuGetErrorString(C.CUresult(e), &text) != C.CUDA_SUCCESS {
		return fmt.Sprintf("CUDA error %d", int(e))
	}
	return fmt.Sprintf("%s (CUDA error %d)", C.GoString(text), int(e))
}

// failed names what a call of gorgonia.org/cu was doing, if it failed, and
// puts the driver's words in place of that package's incomplete table.
func failed(doing string, err error) error {
	if err == nil {
		return nil
	}
	if code := reflect.ValueOf(err); code.CanInt() {
		err = driverError(code.Int())
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// checked is failed for a call that this package makes itself.
func checked(doing string, result C.CUresult) error {
	if result == C.CUDA_SUCCESS {
		return nil
	}
	return failed(doing, driverError(result))
}

// allocatePinned returns page-locked host memory, which copies can use while
// other work goes on.
func allocatePinned(size int) ([]byte, error) {
	var memory unsafe.Pointer
	if result := C.cuMemAllocHost(&memory, C.size_t(size)); result != C.CUDA_SUCCESS {
		return nil, failed("allocating pinned memory", driverError(result))
	}
	return unsafe.Slice((*byte)(memory), size), nil
}

// Devices lists the machine's GPUs, or says why there are none. The driver is
// loaded on the first call.
func Devices() ([]Device, error) {
	found, err := findDevices()
	return slices.Clone(found), err
}

var findDevices = sync.OnceValues(func() ([]Device, error) {
	var reason [512]C.char
	if result := C.gclpr_load_driver(&reason[0], C.size_t(len(reason))); result < 0 {
		return nil, fmt.Errorf("NVIDIA's driver is not installed (%s)", C.GoString(&reason[0]))
	} else if result != C.CUDA_SUCCESS {
		return nil, failed("starting NVIDIA's driver", driverError(result))
	}
	count, err := cu.NumDevices()
	if err == nil && count == 0 {
		err = errNoDevice
	}
	if err != nil {
		return nil, failed("counting GPUs", err)
	}
	devices := make([]Device, count)
	for index := range devices {
		devices[index] = describe(index)
	}
	return devices, nil
})

func describe(index int) Device {
	version := cu.Version()
	d := Device{Index: index, Driver: fmt.Sprintf("%d.%d", version/1000, version%1000/10)}
	handle, err := cu.GetDevice(index)
	if err == nil {
		d.Name, err = handle.Name()
	}
	if err == nil {
		d.Memory, err = handle.TotalMem()
	}
	var values []int
	if err == nil {
		values, err = handle.Attributes(
			cu.ComputeCapabilityMajor, cu.ComputeCapabilityMinor, cu.MultiprocessorCount, cu.KernelExecTimeout, cu.ComputeMode)
	}
	if err != nil {
		d.Unusable = failed("reading its properties", err)
		return d
	}
	d.Capability = fmt.Sprintf("%d.%d", values[0], values[1])
	d.Multiprocessors = values[2]
	d.Watchdog = values[3] != 0
	d.Exclusive = values[4] == C.CU_COMPUTEMODE_EXCLUSIVE_PROCESS
	switch {
	case values[4] == C.CU_COMPUTEMODE_PROHIBITED:
		d.Unusable = errors.New("its compute mode prohibits computing")
	case values[0] < oldestCapability:
		d.Unusable = fmt.Errorf("its compute capability is %s, and %d.0 is the oldest that works", d.Capability, oldestCapability)
	case version < oldestDriver:
		d.Unusable = errors.New("its driver supports only CUDA " + d.Driver + ": install driver 525 or newer")
	}
	return d
}
