// Preloaded into a machine's processes. The file that MILLRACE_DIALS names says how wrong their clock is, and how slow their disk.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

// As Machines writes them.
struct dials {
    int64_t skew_seconds;
    int64_t flush_millis;
};

static const volatile struct dials *dials;
static int (*real_clock)(clockid_t, struct timespec *);

__attribute__((constructor)) static void start(void) {
    int file = open(getenv("MILLRACE_DIALS"), O_RDONLY);
    dials = mmap(NULL, sizeof *dials, PROT_READ, MAP_SHARED, file, 0);
    close(file);
    real_clock = dlsym(RTLD_NEXT, "clock_gettime");
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    if (!real_clock) {
        start();
    }
    int result = real_clock(clock, now);
    if (clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE) {
        now->tv_sec += dials->skew_seconds;
    }
    return result;
}

int gettimeofday(struct timeval *now, void *zone) {
    struct timespec exact;
    int result = clock_gettime(CLOCK_REALTIME, &exact);
    TIMESPEC_TO_TIMEVAL(now, &exact);
    return result;
}

static void dawdle(void) {
    if (dials->flush_millis > 0) {
        usleep(dials->flush_millis * 1000);
    }
}

int fsync(int file) {
    dawdle();
    return syscall(SYS_fsync, file);
}

int fdatasync(int file) {
    dawdle();
    return syscall(SYS_fdatasync, file);
}

int msync(void *start, size_t length, int flags) {
    dawdle();
    return syscall(SYS_msync, start, length, flags);
}
