/* The C interface of gclpr. Build it with
 *
 *     go build -buildmode=c-shared -o libgclpr.so ./python/capi
 *
 * A call takes a request in JSON and some buffers, and runs on threads of its own. The caller
 * waits for it in short spells, so it can show progress and answer an interrupt. Nothing calls
 * back, and every function may be used from any thread.
 *
 * A request has "do", and as far as that needs them:
 *
 *   do         takes                                      gives
 *   "fit"      columns, spec, settings, contexts, real    a model, and its description
 *   "cv"       those, and level                           the scores that gclpr cv --json prints
 *   "smooth"   columns, x, y, by, span, degree, level     columns
 *   "load"     path, or the file as buffer 0              a model, and its description
 *   "predict"  model, columns, with, level                columns
 *   "grid"     those, and x, y, max_distance              columns, with x running fastest
 *   "explain"  model, columns                             columns
 *   "save"     model, path                                with no path, the file as buffer 0
 *   "report"   model, path, level, title                  with no path, the page as buffer 0
 *   "settings"                                            the name, type and help of each
 *
 * Any may have "backend", "devices", "threads", and "progress": true.
 *
 *   model     The call that fitted or loaded it. It lives until that call is freed.
 *   spec      As in a model file: {"targets": ["v"], "features": ["a"], "contexts": [...]}.
 *   settings  The command's flags, which add to the spec: {"degree": "2", "impute": "true"}.
 *   contexts  Its flags for contexts: [{"flag": "cyclic", "items": ["hour", "period=24"]}].
 *   real      Numbers that are real, though they look like codes for no value.
 *   columns   [{"name": "a", "buffer": 0}, ...]. The buffer holds doubles, with NaN for a gap.
 *             If there are "levels", a list of labels, it holds int32 places in that list, with
 *             -1 for a gap. In a grid, x and y name the two columns that are its axes, and each
 *             other has one value, or one for each cell.
 *
 * A reply has "done", the "notices" since the last reply, and "stage", "step" and "steps". Once
 * done, it has a "result" or an "error" with a "message" and a "kind": "setting", "data", "file",
 * "cancelled" or "internal". A result's columns have a "name", a "target", a "buffer", its "type"
 * ("float64", "int32" or "uint8") and "length", and for labels their "levels".
 */
#ifndef GCLPR_H
#define GCLPR_H

#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define GCLPR_API __declspec(dllexport)
#else
#define GCLPR_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef uint64_t gclpr_call;

typedef struct {
    const void *data; /* aligned for its type */
    size_t bytes;
} gclpr_buffer;

/* Starts a call. The buffers' data is only read, and must stay until the call is done or freed.
 * Returns 0 in a process that was forked after the library was loaded, where it cannot run. */
GCLPR_API gclpr_call gclpr_start(const char *request, const gclpr_buffer *buffers, size_t count);

/* Waits until the call is done, or for so long, and returns a reply. The text stays until the
 * call is next waited for or freed. Returns NULL if there is no such call. */
GCLPR_API const char *gclpr_wait(gclpr_call call, int32_t milliseconds);

/* Copies a buffer of a finished call's result. Returns 0, or -1 if it has none of that size. */
GCLPR_API int gclpr_read(gclpr_call call, size_t buffer, void *into, size_t bytes);

/* Stops the call if it is running, waits for that, and frees all that it holds. */
GCLPR_API void gclpr_free(gclpr_call call);

#ifdef __cplusplus
}
#endif

#endif
