/* Fits a line through the C interface, and predicts one point. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "gclpr.h"

/* A real program parses the reply. */
static gclpr_call finish(gclpr_call call) {
    const char *reply;
    do {
        reply = gclpr_wait(call, 100);
    } while (!strstr(reply, "\"done\":true"));
    if (strstr(reply, "\"error\":")) {
        fputs(reply, stderr);
    }
    return call;
}

int main(void) {
    double x[] = {0, 1, 2, 3, 4, 5}, y[] = {1, 3, 5, 7, 9, 11}, at = 2.5, predicted;
    gclpr_buffer data[] = {{x, sizeof x}, {y, sizeof y}}, query = {&at, sizeof at};
    gclpr_call model = finish(gclpr_start(
        "{\"do\": \"fit\", \"settings\": {\"target\": \"y\", \"features\": \"x\", \"degree\": \"1\"},"
        " \"columns\": [{\"name\": \"x\", \"buffer\": 0}, {\"name\": \"y\", \"buffer\": 1}]}",
        data, 2));

    char request[128];
    snprintf(request, sizeof request,
             "{\"do\": \"predict\", \"model\": %" PRIu64 ", \"columns\": [{\"name\": \"x\", \"buffer\": 0}]}", model);
    gclpr_call answer = finish(gclpr_start(request, &query, 1));
    int failed = gclpr_read(answer, 0, &predicted, sizeof predicted);
    gclpr_free(answer);
    gclpr_free(model);
    return failed ? 1 : printf("%.2f\n", predicted) < 0;
}
