/*
 * Prints the number of a stream's entries, and the sum of one field. The sum is exact unless some value is a double.
 *
 *   cc -O2 -Iclients/c examples/count.c -o count
 *   ./count DIR STREAM FIELD
 */
#include "millrace.h"

__extension__ typedef __int128 wide;

typedef struct {
    wide unscaled;
    int scale;
    double inexact;
    bool is_inexact;
} sum;

/* False if the sum no longer fits. */
static bool add_exact(sum *total, wide unscaled, int scale) {
    bool overflows = false;
    for (; scale < total->scale; scale++) unscaled *= 10;
    for (; total->scale < scale; total->scale++) overflows |= __builtin_mul_overflow(total->unscaled, 10, &total->unscaled);
    return !overflows && !__builtin_add_overflow(total->unscaled, unscaled, &total->unscaled);
}

static void print_sum(const sum *total) {
    if (total->is_inexact) {
        double exact = (double) total->unscaled;
        for (int scale = 0; scale < total->scale; scale++) exact /= 10;
        printf("%.17g\n", exact + total->inexact);
        return;
    }
    char text[48] = "", *first = text + sizeof text - 1;
    wide rest = total->unscaled;
    for (int place = 0; rest != 0 || place <= total->scale; place++, rest /= 10) {
        if (place == total->scale && place > 0) *--first = '.';
        *--first = (char) ('0' + abs((int) (rest % 10)));
    }
    printf("%s%s\n", total->unscaled < 0 ? "-" : "", first);
}

static int fail(millrace_reader *reader, const char *why) {
    fprintf(stderr, "count: %s\n", why);
    millrace_close_reader(reader);
    return 1;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "Usage: count DIR STREAM FIELD\n");
        return 2;
    }

    millrace_reader reader;
    if (millrace_open_reader(&reader, argv[1], argv[2]) < 0) return fail(&reader, millrace_error(&reader));
    int field = millrace_handle(&reader, argv[3]), found;
    uint64_t entries = 0, values = 0;
    sum total = {0, 0, 0, false};
    for (; (found = millrace_next(&reader)) > 0; entries++) {
        int64_t unscaled = 0;
        int scale = 0;
        double number = 0;
        int status = millrace_get_exact(&reader, field, &unscaled, &scale);
        if (status == MILLRACE_OK && !add_exact(&total, unscaled, scale)) return fail(&reader, "The sum is over 38 digits.");
        if (status == MILLRACE_MISMATCH) {
            status = millrace_get_double(&reader, field, &number);
            total.inexact += number;
            total.is_inexact = true;
        }
        if (status == MILLRACE_MISMATCH) return fail(&reader, "A value of that field is not a number. Name another field.");
        if (status < 0 && status != MILLRACE_ABSENT) return fail(&reader, millrace_error(&reader));
        values += status == MILLRACE_OK;
    }
    if (found < 0) return fail(&reader, millrace_error(&reader));

    if (values < entries) fprintf(stderr, "count: %" PRIu64 " of the entries have no such field.\n", entries - values);
    if (reader.gaps > 0) fprintf(stderr, "count: %" PRIu64 " more were trimmed before they could be read.\n", reader.gaps);
    printf("%" PRIu64 " ", entries);
    print_sum(&total);
    millrace_close_reader(&reader);
    return 0;
}
