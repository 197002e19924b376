/* The C side of CBench. For each line of input it does one slice, and answers with one line. */
#include "millrace.h"

static const millrace_field TICK[] = {{"stamp", MILLRACE_INTEGER}, {"n", MILLRACE_INTEGER}, {"price", MILLRACE_DECIMAL(2)}};
static millrace_reader reader;
static millrace_producer producer;
static millrace_shape tick;

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

static int check(int status, const char *error) {
    if (status < 0) {
        fprintf(stderr, "%s\n", error);
        exit(1);
    }
    return status;
}

static int compare(const void *one, const void *other) {
    return (*(const int64_t *) one > *(const int64_t *) other) - (*(const int64_t *) one < *(const int64_t *) other);
}

/* Returns the median delay. */
static int64_t receive(size_t count) {
    int64_t *delays = (int64_t *) calloc(count, sizeof *delays);
    int stamp = millrace_handle(&reader, "stamp"), status = millrace_seek_end(&reader);
    check(status, millrace_error(&reader));
    puts("ready");
    for (size_t i = 0; i < count;) {
        int64_t sent = 0;
        if ((status = millrace_next(&reader)) > 0 && (status = millrace_get_long(&reader, stamp, &sent)) == 0) delays[i++] = now() - sent;
        check(status, millrace_error(&reader));
    }
    qsort(delays, count, sizeof *delays, compare);
    int64_t median = delays[count / 2];
    free(delays);
    return median;
}

/* Returns the nanoseconds that it took. Without a pause it does not read the clock. */
static int64_t send(size_t count, int64_t pause) {
    int64_t start = now(), stamp = start;
    for (size_t i = 0; i < count; i++) {
        for (int64_t due = stamp + pause; stamp < due;) stamp = now();
        millrace_claim(&producer, &tick, producer.last_accepted + 1);
        millrace_put_long(&producer, stamp);
        millrace_put_long(&producer, (int64_t) i);
        millrace_put_decimal(&producer, 601225);
        int status;
        do status = millrace_commit(&producer);
        while (status == MILLRACE_BACK_PRESSURED);
        check(status, millrace_error(&producer));
    }
    return now() - start;
}

int main(int argc, char **argv) {
    if (argc != 2) return 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    int status = millrace_open_reader(&reader, argv[1], "read");
    check(status, millrace_error(&reader));
    if ((status = millrace_open_producer(&producer, argv[1], "fed-by-c", "c")) == 0) status = millrace_declare(&producer, &tick, NULL, TICK, 3);
    check(status, millrace_error(&producer));
    puts("ready");
    char task;
    size_t count;
    int64_t pause;
    while (scanf(" %c %zu %" SCNd64, &task, &count, &pause) == 3) printf("%" PRId64 "\n", task == 'r' ? receive(count) : send(count, pause));
    return 0;
}
