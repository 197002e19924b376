/*
 * Makes the calls that a test names on its input, one to a line, with one reader and one producer. Each answer ends with
 * a line "= STATUS ERROR". Names and bytes are an x and then hex.
 */
#include "millrace.h"

#include <sys/wait.h>

static millrace_reader reader;
static millrace_producer producer;
static millrace_shape shape;
static millrace_field fields[MILLRACE_MOST_FIELDS];
static int handles;

static char *word(void) { return strtok(NULL, " \n"); }
static int64_t number(void) { return strtoll(word(), NULL, 10); }

static char *bytes(size_t *length) {
    char *text = word();
    *length = strlen(text) / 2;
    for (size_t i = 0; i < *length; i++) {
        char digits[3] = {text[1 + 2 * i], text[2 + 2 * i], 0};
        text[i] = (char) strtol(digits, NULL, 16);
    }
    text[*length] = 0;
    return text;
}

static char *name(void) {
    size_t length;
    return bytes(&length);
}

static int declare(void) {
    const char *type_name = name();
    size_t count = (size_t) number();
    for (size_t i = 0; i < count; i++) {
        fields[i].name = name();
        fields[i].type = (int) number();
    }
    return millrace_declare(&producer, &shape, *type_name ? type_name : NULL, fields, count);
}

static int send(void) {
    millrace_claim(&producer, &shape, number());
    for (int64_t left = number(); left > 0; left--) {
        int64_t type = number();
        size_t length = 0;
        const char *text = type == MILLRACE_TEXT || type == MILLRACE_BYTES ? bytes(&length) : NULL;
        int64_t value = text ? 0 : number();
        double real;
        memcpy(&real, &value, sizeof real);
        if (text) millrace_put_bytes(&producer, text, length);
        else if (type == MILLRACE_INTEGER) millrace_put_long(&producer, value);
        else if (type == MILLRACE_DOUBLE) millrace_put_double(&producer, real);
        else if (type == MILLRACE_TIME) millrace_put_time(&producer, value);
        else if (type == MILLRACE_BOOLEAN) millrace_put_bool(&producer, value != 0);
        else millrace_put_decimal(&producer, value);
    }
    return millrace_commit(&producer);
}

/* Returns what the child's commit did. */
static int send_in_child(void) {
    int status = 0;
    fflush(stdout);
    if (fork() == 0) {
        status = send();
        millrace_close_producer(&producer);
        _exit(-status);
    }
    wait(&status);
    return -WEXITSTATUS(status);
}

static int print_value(int handle) {
    millrace_value value;
    int status = millrace_get(&reader, handle, &value);
    if (status < 0) return status == MILLRACE_ABSENT ? 0 : status;
    if (value.type == MILLRACE_TEXT || value.type == MILLRACE_BYTES) {
        printf(" %d:x", handle);
        for (size_t i = 0; i < value.length; i++) printf("%02x", (uint8_t) value.bytes[i]);
    } else {
        printf(" %d:%d:%" PRId64, handle, value.type, value.number);
    }
    return 0;
}

static int read_entries(int64_t most) {
    int status = 0;
    for (; most > 0 && (status = millrace_next(&reader)) > 0; most--) {
        printf("%" PRIu64 "-%" PRIu64, reader.id_millis, reader.id_sequence);
        for (int handle = 0; handle < handles && status >= 0; handle++) status = print_value(handle);
        printf("\n");
        if (status < 0) break;
    }
    return status < 0 ? status : 0;
}

static void print_result(int status, int64_t value) {
    if (status < 0) printf("-\n");
    else printf("%" PRId64 "\n", value);
}

/* The present entry's field as a long, a decimal of scale 2, a double's bits and a time. */
static void convert(int handle) {
    int64_t value = 0;
    double real = 0;
    int status = millrace_get_long(&reader, handle, &value);
    print_result(status, value);
    status = millrace_get_decimal(&reader, handle, 2, &value);
    print_result(status, value);
    status = millrace_get_double(&reader, handle, &real);
    memcpy(&value, &real, sizeof value);
    print_result(status, value);
    status = millrace_get_time(&reader, handle, &value);
    print_result(status, value);
}

static int use_reader(const char *call) {
    if (!strcmp(call, "reader")) {
        millrace_close_reader(&reader);
        const char *directory = name();
        handles = 0;
        return millrace_open_reader(&reader, directory, name());
    }
    if (!strcmp(call, "handles")) {
        for (int64_t left = number(); left > 0; left--) handles = millrace_handle(&reader, name()) + 1;
    }
    if (!strcmp(call, "seek")) {
        uint64_t millis = strtoull(word(), NULL, 10);
        return millrace_seek(&reader, millis, strtoull(word(), NULL, 10));
    }
    if (!strcmp(call, "seek-time")) return millrace_seek_time(&reader, number());
    if (!strcmp(call, "seek-end")) return millrace_seek_end(&reader);
    if (!strcmp(call, "read")) return read_entries(number());
    if (!strcmp(call, "convert")) convert((int) number());
    if (!strcmp(call, "gaps")) printf("%" PRIu64 "\n", reader.gaps);
    return 0;
}

static int use_producer(const char *call) {
    if (!strcmp(call, "Open") || !strcmp(call, "Close")) millrace_close_producer(&producer);
    if (!strcmp(call, "Open")) {
        const char *directory = name(), *stream = name();
        return millrace_open_producer(&producer, directory, stream, name());
    }
    if (!strcmp(call, "Declare")) return declare();
    if (!strcmp(call, "Send")) return send();
    if (!strcmp(call, "Again")) return millrace_commit(&producer);
    if (!strcmp(call, "Fork")) return send_in_child();
    if (!strcmp(call, "Last")) printf("%" PRId64 "\n", producer.last_accepted);
    return 0;
}

int main(void) {
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, stdin) > 0) {
        const char *call = strtok(line, " \n");
        bool is_producers = call[0] < 'a';
        int status = is_producers ? use_producer(call) : use_reader(call);
        printf("= %d %s\n", status, status >= 0 ? "" : is_producers ? millrace_error(&producer) : millrace_error(&reader));
        fflush(stdout);
    }
    free(line);
    millrace_close_reader(&reader);
    millrace_close_producer(&producer);
    return 0;
}
