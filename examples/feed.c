/*
 * Sends entries numbered up to COUNT, going on from where it was. Kill it and start it again: each arrives once.
 *
 *   cc -O2 -Iclients/c examples/feed.c -o feed
 *   ./feed DIR STREAM COUNT
 */
#include "millrace.h"

static const millrace_field TICK[] = {
    {"n", MILLRACE_INTEGER},
    {"price", MILLRACE_DECIMAL(2)},
    {"time", MILLRACE_TIME},
};

static int64_t now_nanos(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static int send_tick(millrace_producer *producer, const millrace_shape *tick, int64_t n) {
    millrace_claim(producer, tick, n);
    millrace_put_long(producer, n);
    millrace_put_decimal(producer, 10000 + n % 100); /* From 100.00 to 100.99. */
    millrace_put_time(producer, now_nanos());

    int status;
    for (int waits = 1; (status = millrace_commit(producer)) == MILLRACE_BACK_PRESSURED; waits++) {
        if (waits == 5000) fprintf(stderr, "feed: Still waiting. %s\n", millrace_error(producer));
        usleep(1000);
    }
    return status;
}

int main(int argc, char **argv) {
    char *end = NULL;
    long long count = argc == 4 ? strtoll(argv[3], &end, 10) : -1;
    if (count < 0 || end == argv[3] || *end != 0) {
        fprintf(stderr, "Usage: feed DIR STREAM COUNT\n");
        return 2;
    }

    millrace_producer producer;
    millrace_shape tick;
    int status = millrace_open_producer(&producer, argv[1], argv[2], "feed");
    if (status == MILLRACE_OK) status = millrace_declare(&producer, &tick, NULL, TICK, 3);
    while (status == MILLRACE_OK && producer.last_accepted < count) {
        status = send_tick(&producer, &tick, producer.last_accepted + 1);
    }
    if (status != MILLRACE_OK) fprintf(stderr, "feed: %s\n", millrace_error(&producer));
    millrace_close_producer(&producer);
    return status != MILLRACE_OK;
}
