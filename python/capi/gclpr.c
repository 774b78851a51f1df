/* Go's threads do not survive a fork, and a child that entered Go would wait for them for ever.
 * So each function checks, in C, that this is the process which loaded the library. */
#include "gclpr.h"

#include "_cgo_export.h"

#ifdef _WIN32
static int forked(void) { return 0; }
#else
#include <unistd.h>

static pid_t loader;

__attribute__((constructor)) static void remember_loader(void) { loader = getpid(); }

static int forked(void) { return getpid() != loader; }
#endif

gclpr_call gclpr_start(const char *request, const gclpr_buffer *buffers, size_t count) {
    return forked() ? 0 : goStart((char *)request, (gclpr_buffer *)buffers, count);
}

const char *gclpr_wait(gclpr_call call, int32_t milliseconds) {
    return forked() ? NULL : goWait(call, milliseconds);
}

int gclpr_read(gclpr_call call, size_t buffer, void *into, size_t bytes) {
    return forked() ? -1 : goRead(call, buffer, into, bytes);
}

void gclpr_free(gclpr_call call) {
    if (!forked()) {
        goFree(call);
    }
}
