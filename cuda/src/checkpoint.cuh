// No launch may last long, however large a window is. Work that has used up its
// budget saves its state, and the same kernel takes it up in the next launch.
// Rows come in the same order either way, so pauses change no result.
#pragma once
#include "warp.cuh"

// Checkpoint saves or restores values, in the order that they are named. A
// class names all that outlives a launch in one method, `serialise`, which does both.
template <bool Saving>
class Checkpoint {
 public:
  static constexpr bool RESTORING = !Saving;

  DEVICE Checkpoint(char* memory, int size) : memory(memory), size(size) {}

  template <class... Values>
  DEVICE void operator()(Values&... values) {
    (move(values), ...);
    if (used > size) __trap();
  }

 private:
  char* const memory;
  const int size;
  int used = 0;

  template <class T>
  DEVICE void move(T& value) {
    used = (used + alignof(T) - 1) / alignof(T) * alignof(T);
    T& stored = *reinterpret_cast<T*>(memory + used);
    used += sizeof(T);
    if (Saving) {
      stored = value;
    } else {
      value = stored;
    }
  }

  template <class T, int Count>
  DEVICE void move(T (&values)[Count]) {
#pragma unroll
    for (int i = 0; i < Count; i++) move(values[i]);
  }
};

DEVICE char* checkpoint_of(const Job& job, int slot) { return job.checkpoints + (long long)slot * job.checkpoint_bytes; }

// advance runs some work, from its checkpoint if it was paused, and reports
// whether it finished. Its `run` must say the same in all lanes.
template <class Work>
DEVICE bool advance(const Job& job, Work& work, bool paused, char* memory, int size) {
  if (paused) {
    Checkpoint<false> restore(memory, size);
    work.serialise(restore);
  }
  if (work.run()) return true;
  Checkpoint<true> save(memory, size);
  work.serialise(save);
  Counters* counters = job.counters;
  if (lane() == 0) atomicAdd(&counters->pauses, 1ull);
  return false;
}
