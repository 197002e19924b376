/*
 * Millrace for C11 and C++: a reader and a producer on a store's shared memory. docs/c.md is the manual, and
 * docs/format.md explains every offset here. It needs 64-bit little-endian Linux, and GCC's extensions.
 *
 * A reader or a producer is for one thread at a time. A call that fails returns a negative millrace_status, and
 * millrace_error then gives the cause and the remedy. Names that start with mr_ or MR_ are private.
 */
#ifndef MILLRACE_H
#define MILLRACE_H

/* With -std=c11, include this file before any other. */
#ifndef _DEFAULT_SOURCE
#define _DEFAULT_SOURCE 1
#endif

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#ifdef __ARM_FEATURE_CRC32
#include <arm_acle.h>
#endif

#if !defined(__linux__) || !defined(__LP64__) || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "millrace.h needs 64-bit little-endian Linux."
#endif

/* The ring of a new inbox: a power of two from 64 KiB to 1 GiB. An entry can take a quarter of it, and 1 MiB at most. */
#ifndef MILLRACE_INBOX_BYTES
#define MILLRACE_INBOX_BYTES (16 << 20)
#endif

/* How long opening a producer waits for a Java process to recover its stream, or to hand its name over. */
#ifndef MILLRACE_PATIENCE_MS
#define MILLRACE_PATIENCE_MS 5000
#endif

typedef enum {
    MILLRACE_OK = 0,
    MILLRACE_BACK_PRESSURED = -1, /* The inbox is full. Commit again later. */
    MILLRACE_DUPLICATE = -2,      /* That number has been accepted already. */
    MILLRACE_ABSENT = -3,         /* The entry has no such field. */
    MILLRACE_MISMATCH = -4,       /* The value cannot be read as that type without loss. */
    MILLRACE_NOT_FOUND = -5,      /* There is no such store or stream. */
    MILLRACE_DELETED = -6,        /* The stream has been deleted, or the producer removed. */
    MILLRACE_NOT_READY = -7,      /* A Java process must recover the stream first, or hand over the name. */
    MILLRACE_HELD = -8,           /* The producer is another process's. */
    MILLRACE_TOO_LARGE = -9,
    MILLRACE_INVALID = -10,       /* The call is a mistake. */
    MILLRACE_DAMAGED = -11,
    MILLRACE_UNSUPPORTED = -12,   /* The store is of another format. */
    MILLRACE_SYSTEM = -13         /* A system call failed. */
} millrace_status;

enum { MILLRACE_INTEGER = 1, MILLRACE_DOUBLE, MILLRACE_TIME, MILLRACE_BOOLEAN, MILLRACE_TEXT = 6, MILLRACE_BYTES };
#define MILLRACE_DECIMAL(scale) (32 + (scale)) /* The scale is from 0 to 18. */
enum { MILLRACE_MOST_HANDLES = 64, MILLRACE_MOST_FIELDS = 256 };

/* Why the last call on a reader or a producer failed. It still says so after a failed opening. */
#define millrace_error(handle) ((handle)->store.error)

/* A field of the reader's present entry. Its bytes last until the reader next moves, and end in no zero. */
typedef struct {
    int type;
    int64_t number; /* An integer, an unscaled decimal, nanoseconds since 1970, a boolean, or a double's bits. */
    const char *bytes; /* Text or bytes, where they lie. */
    size_t length;
} millrace_value;

typedef struct { const char *name; int type; } millrace_field;
typedef struct { uint32_t number, described_bytes, check_offset, check, count; uint8_t types[MILLRACE_MOST_FIELDS]; } millrace_shape;

typedef struct { uint8_t *bytes; size_t size; } mr_file;
typedef struct { const uint8_t *at, *end; bool failed; } mr_packet;
typedef struct {
    int directory;
    mr_file header;
    uint64_t features, token;
    bool is_clustered, may_have_lost_pages;
    const char *error;
    char message[400];
} mr_store;
/* A value starts `offset` beyond the end of the `anchor`th one that has no fixed width. */
typedef struct {
    uint32_t type, width, anchor, offset, name_length, constant_length;
    const uint8_t *name, *constant;
} mr_place;
typedef struct {
    uint32_t number, variables;
    uint64_t fixed_bytes;
    mr_packet description;
    mr_place places[MILLRACE_MOST_HANDLES];
} mr_layout;

typedef struct {
    uint64_t id_millis, id_sequence, ordinal; /* Of the present entry. */
    uint64_t gaps;                            /* How many entries were trimmed before this reader got to them. */
    /* The rest is private. */
    mr_file control, segment;
    uint64_t serial, rank, first_ordinal, next_ordinal, from_ordinal, from_millis, from_sequence;
    uint32_t offset, stride, master, sound_until, tombstones, records, value_bytes, end_width;
    bool is_seeking;
    const uint8_t *values;
    mr_layout *layout, *layouts;
    int handles;
    char *names[MILLRACE_MOST_HANDLES];
    mr_store store;
} millrace_reader;

typedef struct {
    int64_t last_accepted; /* The highest number that has been committed under this name, by any process. */
    /* The rest is private. */
    mr_file inbox, staging;
    uint64_t capacity, tail, zeroed_until, free_until, most_record_bytes, most_entry_bytes;
    const millrace_shape *shape;
    int64_t number;
    int mistake, descriptor;
    uint32_t field, at, end_count, ends[MILLRACE_MOST_FIELDS];
    mr_store store;
} millrace_producer;

/* ---- Bytes and files ---- */

#define MR_TRY(call) do { int mr_status = (call); if (mr_status < 0) return mr_status; } while (0)
#define MR_REQUIRE(condition, store, status, why) do { if (!(condition)) return mr_refuse(store, status, why); } while (0)
#define MR_COLD static __attribute__((noinline, unused))
#define MR_SALVAGE "Restore the store from a backup, or copy what is readable with 'millrace verify --salvage DIR'."
#define MR_END_MARK 0x8EA15EA1u
#define MR_LIVE UINT32_MAX
#define MR_LOW_48 ((UINT64_C(1) << 48) - 1)
enum { MR_MASTER = 1 << 27, MR_LONG = 1 << 28, MR_TAGGED = 1 << 29, MR_SHORT_TEXT = 5, MR_CONSTANT = 8, MR_LAYOUTS = 16 };
enum { MR_OFD_GETLK = 36, MR_OFD_SETLK = 37 };
enum { MR_STREAM = 0, MR_PRODUCER = 3, MR_RESTING = 7, MR_SENDER = 11, MR_DOOMED = 12 }; /* Kinds of name. */
/* Offsets in the store's header, in a stream's control file, in a segment and in an inbox. */
enum { MR_CATALOGUE = 64, MR_BOOT_TOKEN = 192, MR_INCARNATION = 200, MR_MOUNT = 208, MR_FEATURES = 512, MR_ASKED = 1152 };
enum { MR_IS_DELETED = 64, MR_TRIMMED_BELOW = 72, MR_DELETED_BELOW = 80, MR_RECOVERED_IN = 88, MR_FIRST_SEGMENT = 128,
       MR_TAIL_SEGMENT = 136, MR_ORDERED_FROM = 144, MR_KNOWN_ORDINAL = 152, MR_EXPIRY = 168, MR_HIGHEST_TOMBSTONE = 192, MR_SETTINGS = 512 };
enum { MR_FIRST_ORDINAL = 64, MR_ID_BEFORE = 72, MR_START_CHECK = 96, MR_MARKS = 104, MR_TOMBSTONES = 128, MR_SHAPES = 256 };
enum { MR_HOLDER = 64, MR_OPENED_IN = 128, MR_REMOVED = 136, MR_START = 144, MR_RELEASED = 152, MR_FREED_NUMBER = 160,
       MR_TAIL = 192, MR_NAMES = 65536, MR_RING = 69632, MR_RING_HEAD = 24 };

static inline uint32_t mr_u32(const uint8_t *at) { uint32_t value; memcpy(&value, at, 4); return value; }
static inline uint64_t mr_u64(const uint8_t *at) { uint64_t value; memcpy(&value, at, 8); return value; }
static inline void mr_put(uint8_t *at, uint64_t value) { memcpy(at, &value, 8); }
static inline uint64_t mr_min(uint64_t one, uint64_t other) { return one < other ? one : other; }
static inline uint64_t mr_max(uint64_t one, uint64_t other) { return one > other ? one : other; }
static inline uint64_t mr_round_up(uint64_t value, uint64_t unit) { return (value + unit - 1) & ~(unit - 1); }

static inline uint32_t mr_acquire32(const mr_file *file, uint64_t offset) {
    return __atomic_load_n((const uint32_t *) (const void *) (file->bytes + offset), __ATOMIC_ACQUIRE);
}
static inline uint64_t mr_acquire(const mr_file *file, uint64_t offset) {
    return __atomic_load_n((const uint64_t *) (const void *) (file->bytes + offset), __ATOMIC_ACQUIRE);
}
static inline void mr_release(const mr_file *file, uint64_t offset, uint64_t value) {
    __atomic_store_n((uint64_t *) (void *) (file->bytes + offset), value, __ATOMIC_RELEASE);
}

static inline uint64_t mr_mix(uint64_t hash, uint64_t word) {
    uint64_t product = (hash ^ word) * UINT64_C(0x9E3779B97F4A7C15);
    return product << 31 | product >> 33;
}
static inline uint64_t mr_mix_text(uint64_t hash, const char *text) {
    for (; *text; text++) hash = mr_mix(hash, (uint8_t) *text);
    return hash;
}

static inline uint32_t mr_crc_byte(uint32_t crc, uint8_t byte) {
    crc ^= byte;
    for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0x82F63B78u : 0);
    return crc;
}
static inline uint32_t mr_crc_word(uint32_t crc, uint64_t word) {
#if defined(__x86_64__)
    uint64_t wide = crc; /* The intrinsic would need -msse4.2. */
    __asm__("crc32q %1, %0" : "+r"(wide) : "r"(word));
    return (uint32_t) wide;
#elif defined(__ARM_FEATURE_CRC32)
    return __crc32cd(crc, word);
#else
    for (int shift = 0; shift < 64; shift += 8) crc = mr_crc_byte(crc, (uint8_t) (word >> shift));
    return crc;
#endif
}
static inline uint32_t mr_crc(const uint8_t *bytes, size_t length) {
    uint32_t crc = ~0u;
    for (; length >= 8; bytes += 8, length -= 8) crc = mr_crc_word(crc, mr_u64(bytes));
    for (; length > 0; bytes++, length--) crc = mr_crc_byte(crc, *bytes);
    return ~crc;
}

static inline mr_packet mr_packet_of(const uint8_t *bytes, size_t length) {
    mr_packet packet = {bytes, bytes + length, false};
    return packet;
}
static inline uint64_t mr_varint(mr_packet *packet) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && packet->at < packet->end; shift += 7) {
        value |= (uint64_t) (*packet->at & 0x7F) << shift;
        if (*packet->at++ < 0x80) return value;
    }
    packet->failed = true;
    return 0;
}
/* Steps over bytes that follow their length, and returns them. */
static inline const uint8_t *mr_bytes(mr_packet *packet, uint32_t *length) {
    uint64_t wanted = mr_varint(packet);
    packet->failed |= wanted > (uint64_t) (packet->end - packet->at);
    *length = packet->failed ? 0 : (uint32_t) wanted;
    packet->at += *length;
    return packet->at - *length;
}
/* The packet of a checked record, which has failed unless the record is whole. */
static inline mr_packet mr_checked(const uint8_t *record, size_t length) {
    mr_packet packet = mr_packet_of(record, length > 4 ? length - 4 : 0);
    packet.failed = length <= 4 || mr_crc(record, length - 4) != __builtin_bswap32(mr_u32(packet.end));
    return packet;
}
static inline bool mr_is(const uint8_t *bytes, size_t length, const char *text) {
    return strlen(text) == length && memcmp(bytes, text, length) == 0;
}

static inline int mr_refuse(mr_store *store, int status, const char *why) {
    store->error = why;
    return status;
}
MR_COLD __attribute__((format(printf, 2, 3))) void mr_word(mr_store *store, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(store->message, sizeof store->message, format, arguments);
    va_end(arguments);
    /* A name must not act on a terminal. */
    for (char *at = store->message; *at; at++) if (*at < ' ' || *at > '~') *at = '?';
    store->error = store->message;
}
#define MR_FAIL(store, status, ...) (mr_word(store, __VA_ARGS__), (int) (status))
static inline int mr_system(mr_store *store, const char *action, const char *path) {
    return MR_FAIL(store, MILLRACE_SYSTEM, "Cannot %s %s: %s. Check the store's access, and the room on its disk.", action,
                   path, strerror(errno));
}
static inline int mr_damage(mr_store *store, const char *path, const char *problem) {
    return MR_FAIL(store, MILLRACE_DAMAGED, "The store's file %s is damaged: %s. " MR_SALVAGE, path, problem);
}

static inline void mr_unmap(mr_file *file) {
    if (file->bytes) munmap(file->bytes, file->size);
    file->bytes = NULL;
}
/* Maps a whole file, and checks its header if it has a `magic`. With `kept`, it is writable and stays open. */
MR_COLD int mr_map(mr_store *store, const char *path, const char *magic, size_t least, mr_file *file, int *kept) {
    int descriptor = openat(store->directory, path, (kept ? O_RDWR : O_RDONLY) | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return errno == ENOENT || errno == EISDIR ? MR_FAIL(store, MILLRACE_NOT_FOUND, "The store's file %s is missing. " MR_SALVAGE, path)
                                                  : mr_system(store, "open", path);
    }
    struct stat facts;
    int status = fstat(descriptor, &facts) ? mr_system(store, "inspect", path)
                 : (size_t) facts.st_size < least || facts.st_size > INT32_MAX ? mr_damage(store, path, "its length is wrong")
                                                                               : 0;
    if (status == 0) {
        file->size = (size_t) facts.st_size;
        void *mapped = mmap(NULL, file->size, kept ? PROT_READ | PROT_WRITE : PROT_READ, MAP_SHARED, descriptor, 0);
        file->bytes = mapped == MAP_FAILED ? NULL : (uint8_t *) mapped;
        const uint8_t *head = file->bytes;
        if (!head) {
            status = mr_system(store, "map", path);
        } else if (magic && (memcmp(head, magic, 8) || mr_u32(head + 12) != mr_crc(head + 16, 48) || mr_u64(head + 16) != file->size)) {
            status = mr_damage(store, path, "its header does not match it");
            mr_unmap(file);
        }
    }
    if (kept && status == 0) *kept = descriptor;
    else close(descriptor);
    return status;
}
/* Sets or probes the lock on one byte. It returns the lock's type, or -1. */
static inline int mr_lock_byte(int descriptor, off_t byte, int command, short type) {
    struct flock lock = {type, SEEK_SET, byte, 1, 0};
    return fcntl(descriptor, command, &lock) ? -1 : lock.l_type;
}
/* The byte of owner 0. */
static inline int mr_lock(int descriptor, int command, short type) { return mr_lock_byte(descriptor, (off_t) 1 << 62, command, type); }
/* Copies the version and then the words of a twin record. */
MR_COLD bool mr_twin(const mr_file *file, size_t offset, size_t words, uint64_t *copy) {
    do {
        copy[0] = mr_acquire(file, offset);
        for (size_t i = 0; i <= words; i++) copy[1 + i] = mr_acquire(file, offset + 8 * (1 + (copy[0] & 1) * (words + 1) + i));
    } while (mr_acquire(file, offset) != copy[0]);
    return copy[1 + words] == mr_crc((const uint8_t *) copy, 8 * (1 + words));
}

/* ---- The store ---- */

MR_COLD int mr_read_features(mr_store *store) {
    uint64_t twin[32];
    if (!mr_twin(&store->header, MR_FEATURES, 30, twin)) return mr_damage(store, "store", "its features fail their checksum");
    store->is_clustered = memcmp(twin + 1, "cluster", 8) == 0;
    if ((twin[1] != 0 && !store->is_clustered) || mr_u64(store->header.bytes + 32) != 3) {
        return mr_refuse(store, MILLRACE_UNSUPPORTED, "The store needs a later release. Build with that release's millrace.h.");
    }
    store->features = twin[0];
    return 0;
}
static inline int mr_require_features(mr_store *store) {
    return mr_acquire(&store->header, MR_FEATURES) == store->features ? 0 : mr_read_features(store);
}

MR_COLD bool mr_is_remounted(uint64_t session) {
    glob_t volumes;
    struct stat sysfs, facts;
    bool is_remounted = session != 0 && stat("/sys/fs", &sysfs) == 0 && glob("/sys/fs/*/*", GLOB_NOSORT, NULL, &volumes) == 0;
    if (is_remounted) {
        for (size_t i = 0; i < volumes.gl_pathc; i++) {
            is_remounted &= stat(volumes.gl_pathv[i], &facts) || facts.st_dev != sysfs.st_dev || facts.st_ino != session;
        }
        globfree(&volumes);
    }
    return is_remounted;
}
/* Works out whether the machine has restarted, or the store has been copied, since a Java process last opened it. */
MR_COLD int mr_check_boot(mr_store *store) {
    const char *path = "/proc/sys/kernel/random/boot_id";
    char boot[37] = "";
    struct stat lock;
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return mr_system(store, "read", path);
    ssize_t length = read(descriptor, boot, 36);
    close(descriptor);
    if (length < 0) return mr_system(store, "read", path);
    if (fstatat(store->directory, "lock", &lock, 0)) return mr_system(store, "inspect", "lock");
    uint64_t changed = (uint64_t) lock.st_ctim.tv_sec * 1000000000 + (uint64_t) lock.st_ctim.tv_nsec;
    store->token = mr_mix(mr_mix(mr_mix(mr_mix_text(1, boot), lock.st_dev), lock.st_ino), changed);
    if (store->token == mr_acquire(&store->header, MR_BOOT_TOKEN) && !mr_is_remounted(mr_acquire(&store->header, MR_MOUNT))) return 0;

    /* A container can make up its boot ID, so a live Java process has the last word. */
    if ((descriptor = openat(store->directory, "store", O_RDONLY | O_CLOEXEC)) < 0) return mr_system(store, "open", "store");
    store->may_have_lost_pages = mr_lock(descriptor, MR_OFD_GETLK, F_WRLCK) != F_RDLCK;
    close(descriptor);
    if (!store->may_have_lost_pages) store->token = mr_acquire(&store->header, MR_BOOT_TOKEN);
    return 0;
}

MR_COLD int mr_open_store(mr_store *store, const char *directory, bool is_writable) {
    int descriptor = -1;
    store->error = "";
    store->directory = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int status = store->directory >= 0 ? mr_map(store, "store", "millrace", 4096, &store->header, is_writable ? &descriptor : NULL)
                 : errno == ENOENT     ? (int) MILLRACE_NOT_FOUND
                                       : mr_system(store, "open", directory);
    if (descriptor >= 0) close(descriptor);
    if (status < 0 && store->directory >= 0) close(store->directory);
    if (status == MILLRACE_NOT_FOUND) {
        return MR_FAIL(store, status, "%s is not a Millrace store. Check the path, or create one with 'millrace serve'.", directory);
    }
    MR_TRY(status);
    if (mr_u64(store->header.bytes + 32) < 3) {
        return mr_refuse(store, MILLRACE_UNSUPPORTED, "The store is of an earlier format. Convert it with 'millrace upgrade'.");
    }
    MR_TRY(mr_read_features(store));
    return mr_check_boot(store);
}
static inline void mr_close_store(mr_store *store) {
    if (store->header.bytes) close(store->directory);
    mr_unmap(&store->header);
}
static inline int mr_unrecovered(mr_store *store) {
    return mr_refuse(store, MILLRACE_NOT_READY, "The stream awaits recovery after a reboot or a copy. Let a Java process "
                                                "use it first, as 'millrace xlen STREAM' does.");
}

/* Replays the catalogue for one name. Its serial is 0 if it has none. */
MR_COLD int mr_look_up(mr_store *store, uint64_t kind, uint64_t parent, const char *name, uint64_t *serial) {
    char path[40];
    mr_file file = {NULL, 0};
    uint64_t word, length;
    int status;
    *serial = 0;
    do {
        word = mr_acquire(&store->header, MR_CATALOGUE);
        if ((length = word & ((UINT64_C(1) << 40) - 1)) == 0) return 0;
        snprintf(path, sizeof path, "catalogue-%" PRIu64, word >> 40);
        status = mr_map(store, path, NULL, length, &file, NULL);
    } while (status == MILLRACE_NOT_FOUND && mr_acquire(&store->header, MR_CATALOGUE) != word);
    for (mr_packet all = mr_packet_of(file.bytes, status ? 0 : length); status == 0 && all.at < all.end;) {
        uint32_t size;
        const uint8_t *bytes = mr_bytes(&all, &size);
        mr_packet record = mr_checked(bytes, size);
        uint64_t its_kind = mr_varint(&record), its_parent = mr_varint(&record), its_serial = mr_varint(&record);
        bytes = mr_varint(&record) ? mr_bytes(&record, &size) : NULL;
        if (record.failed) status = mr_damage(store, path, "a name fails its checksum");
        else if (its_kind == MR_DOOMED && its_serial == *serial) *serial = 0;
        else if (its_kind != kind || its_parent != parent) continue;
        else if (bytes && mr_is(bytes, size, name)) *serial = its_serial;
        else if (its_serial == *serial) *serial = 0;
    }
    mr_unmap(&file);
    if (status == MILLRACE_NOT_FOUND) status = MILLRACE_DAMAGED;
    return status == MILLRACE_DAMAGED && store->may_have_lost_pages ? mr_unrecovered(store) : status;
}

/* 1 if the stream was closed cleanly, and 0 if it is in use or was not. It checks the words that the seal vouches for. */
MR_COLD int mr_check_seal(mr_store *store, uint64_t serial, const mr_file *control) {
    char path[40];
    mr_file file = {NULL, 0};
    struct stat facts;
    snprintf(path, sizeof path, "s%" PRIu64 "/seal", serial);
    if (mr_map(store, path, NULL, 1, &file, NULL)) return 0;
    mr_packet spans = mr_checked(file.bytes, file.size);
    bool matches = true;
    while (!spans.failed && spans.at < spans.end) {
        uint32_t size;
        const uint8_t *name = mr_bytes(&spans, &size);
        uint64_t offset = mr_varint(&spans), length = mr_varint(&spans), crc = mr_varint(&spans);
        if (mr_is(name, size, "stream")) matches &= offset <= 4096 && length <= 4096 - offset && mr_crc(control->bytes + offset, length) == crc;
    }
    mr_unmap(&file);
    /* A Java process removes the seal before it changes anything. */
    if (spans.failed || (!matches && fstatat(store->directory, path, &facts, 0))) return 0;
    return matches ? 1 : mr_damage(store, path, "the stream's control file has changed since it was sealed");
}
/* Maps a stream's control file, and copies its settings. They are numbered from 1. */
MR_COLD int mr_open_control(mr_store *store, uint64_t serial, mr_file *control, uint64_t settings[30]) {
    char path[40];
    snprintf(path, sizeof path, "s%" PRIu64 "/stream", serial);
    MR_TRY(mr_map(store, path, "mrstream", 4096, control, NULL));
    if (mr_u64(control->bytes + 24) != serial) return mr_damage(store, path, "it belongs somewhere else");
    bool is_recovered = !store->may_have_lost_pages && mr_acquire(control, MR_RECOVERED_IN) == mr_acquire(&store->header, MR_INCARNATION);
    int is_sealed = mr_check_seal(store, serial, control);
    MR_TRY(is_sealed);
    if (!is_recovered && !is_sealed) return mr_unrecovered(store);
    return mr_twin(control, MR_SETTINGS, 28, settings) ? 0 : mr_damage(store, path, "its settings fail their checksum");
}

/* ---- Shapes ---- */

static inline bool mr_is_variable(uint32_t type) { return type == MILLRACE_TEXT || type == MILLRACE_BYTES; }
static inline bool mr_is_decimal(int type) { return type >= MILLRACE_DECIMAL(0) && type <= MILLRACE_DECIMAL(18); }
static inline uint32_t mr_end_width(uint64_t bytes) { return bytes <= 0xFF ? 1 : bytes <= 0xFFFF ? 2 : 4; }

/* Moves `place`, which starts as zeros, to the description's next field. */
static inline bool mr_next_place(mr_packet *description, mr_place *place) {
    if (description->failed || description->at == description->end) return false;
    place->anchor += mr_is_variable(place->type);
    place->offset = mr_is_variable(place->type) ? 0 : place->offset + place->width;
    uint32_t code = *description->at++, type = place->type = code & 63;
    place->width = type < MILLRACE_TEXT || type > MR_CONSTANT ? 1u << (code >> 6) : 0;
    place->name = mr_bytes(description, &place->name_length);
    if (type == MR_CONSTANT) place->constant = mr_bytes(description, &place->constant_length);
    description->failed |= type == 0 || (type > MR_CONSTANT && !mr_is_decimal((int) type));
    return !description->failed;
}
/* The description of a shape in a table, which has failed unless it is sound. */
static inline mr_packet mr_description(const mr_file *file, uint64_t number, uint64_t table_end) {
    uint64_t at = 4 * number, length = at >= MR_SHAPES && at < table_end ? mr_u32(file->bytes + at) : 0;
    uint64_t check = at + 4 + mr_round_up(length, 4);
    bool is_sound = length > 0 && check < table_end && (mr_crc(file->bytes + at + 4, length) | 1) == mr_u32(file->bytes + check);
    mr_packet description = mr_packet_of(file->bytes + (is_sound ? at + 4 : 0), is_sound ? length : 0);
    description.failed = !is_sound;
    return description;
}
/* Measures a shape, and finds the first field with each of these names. */
MR_COLD bool mr_lay_out(mr_layout *layout, mr_packet description, char *const *names, int count) {
    mr_place place;
    memset(&place, 0, sizeof place);
    memset(layout->places, 0, sizeof place * (size_t) count);
    layout->description = description;
    layout->fixed_bytes = layout->variables = 0;
    while (mr_next_place(&description, &place)) {
        layout->fixed_bytes += place.width;
        layout->variables += mr_is_variable(place.type);
        for (int i = 0; i < count; i++) {
            if (layout->places[i].type == 0 && mr_is(place.name, place.name_length, names[i])) layout->places[i] = place;
        }
    }
    return !description.failed && place.type != 0;
}
static inline uint64_t mr_end_at(const uint8_t *ends, uint32_t width, uint32_t index) {
    const uint8_t *at = ends + (size_t) index * width;
    return width == 1 ? *at : width == 2 ? (uint32_t) (at[0] | at[1] << 8) : mr_u32(at);
}

/* ---- The reader ---- */

MR_COLD int mr_bad_segment(millrace_reader *reader, const char *problem) {
    return MR_FAIL(&reader->store, MILLRACE_DAMAGED, "The store's file s%" PRIu64 "/%" PRIu64 ".seg is damaged near offset %u: %s. " MR_SALVAGE,
                   reader->serial, reader->rank, reader->offset, problem);
}
static inline int mr_deleted(mr_store *store) {
    return mr_refuse(store, MILLRACE_DELETED, "The stream has been deleted. Open it again if another has its name.");
}
static inline bool mr_starts_after(const mr_file *segment, uint64_t millis, uint64_t sequence) {
    uint64_t before = mr_u64(segment->bytes + MR_ID_BEFORE);
    return before != millis ? before > millis : mr_u64(segment->bytes + MR_ID_BEFORE + 8) >= sequence;
}
static inline bool mr_is_master(uint32_t word) { return (word & (1u << 31 | MR_LONG | MR_MASTER)) == (MR_LONG | MR_MASTER); }
static inline uint32_t mr_length(uint32_t word) { return word & (word & MR_LONG ? MR_MASTER - 1 : 2047); }

/* Maps the segment of this rank or, if that has been trimmed away, the first that is left. */
MR_COLD int mr_map_segment(millrace_reader *reader, uint64_t *rank, mr_file *file) {
    char path[64];
    int status;
    do {
        mr_unmap(file);
        *rank = mr_max(*rank, mr_acquire(&reader->control, MR_FIRST_SEGMENT));
        snprintf(path, sizeof path, "s%" PRIu64 "/%" PRIu64 ".seg", reader->serial, *rank);
        status = mr_map(&reader->store, path, "mrsegmnt", 32768, file, NULL);
    } while (*rank < mr_acquire(&reader->control, MR_FIRST_SEGMENT));
    if (status != 0) {
        return mr_acquire32(&reader->control, MR_IS_DELETED) ? mr_deleted(&reader->store) : status == MILLRACE_NOT_FOUND ? (int) MILLRACE_DAMAGED : status;
    }
    uint64_t check = 1;
    for (int at = MR_FIRST_ORDINAL; at < MR_START_CHECK; at += 8) check = mr_mix(check, mr_u64(file->bytes + at));
    if (check == mr_u64(file->bytes + MR_START_CHECK) && mr_u64(file->bytes + 24) == reader->serial && mr_u64(file->bytes + 32) == *rank) return 0;
    mr_unmap(file);
    return mr_damage(&reader->store, path, "it does not start as it should");
}

/* Stands before a segment's first record. After an error the reader is where it was. */
MR_COLD int mr_enter(millrace_reader *reader, uint64_t wanted, bool follows_on) {
    mr_file file = {NULL, 0};
    uint64_t rank = wanted, set = 0;
    MR_TRY(mr_map_segment(reader, &rank, &file));
    uint64_t first = mr_u64(file.bytes + MR_FIRST_ORDINAL), count = mr_acquire(&file, MR_TOMBSTONES);
    uint32_t tombstones = (uint32_t) mr_min(262144, 2304 + mr_round_up(file.size / 128, 64));
    uint32_t records = tombstones + (uint32_t) mr_round_up(file.size / 64 + 1, 64);
    bool has_had_any = count != 0 || mr_acquire(&reader->control, MR_HIGHEST_TOMBSTONE) != 0;
    for (uint32_t at = tombstones; has_had_any && at < records; at += 8) set += (uint64_t) __builtin_popcountll(mr_acquire(&file, at));
    bool is_miscounted = count >> 32 == 0 && set != count && mr_acquire(&file, MR_TOMBSTONES) == count;
    if (is_miscounted || (follows_on && (rank == wanted ? first != reader->next_ordinal : first < reader->next_ordinal))) {
        mr_unmap(&file);
        return mr_bad_segment(reader, "the segment after this place has the wrong first entry, or the wrong deleted ones");
    }
    uint64_t missed_from = mr_max(reader->next_ordinal, reader->from_ordinal);
    uint64_t missed_until = mr_min(first, mr_acquire(&reader->control, MR_TRIMMED_BELOW));
    if (follows_on && missed_until > missed_from) reader->gaps += missed_until - missed_from;
    bool stays_live = follows_on && reader->sound_until == MR_LIVE && rank >= mr_acquire(&reader->control, MR_TAIL_SEGMENT);
    mr_unmap(&reader->segment);
    reader->segment = file, reader->rank = rank, reader->tombstones = tombstones;
    reader->offset = reader->master = reader->records = records;
    reader->first_ordinal = reader->next_ordinal = first;
    reader->sound_until = stays_live ? MR_LIVE : 0;
    for (int i = 0; i < MR_LAYOUTS; i++) reader->layouts[i].number = 0;
    return 0;
}

/* How far the node at `master` is sound. Records beyond every mark are being committed, and have never left memory. */
MR_COLD uint32_t mr_check_node(const mr_file *segment, uint32_t master) {
    uint64_t marks[3], claimed = 0, proven = master;
    for (uint32_t i = 0; i < 3; i++) marks[i] = mr_acquire(segment, MR_MARKS + 8 * i);
    uint32_t end = master, word = mr_acquire32(segment, master);
    while (word != 0 && word < 1u << 31 && (end == master) == mr_is_master(word)) {
        uint64_t stride = mr_round_up(mr_length(word), 4);
        if (stride < (word & MR_LONG ? 32 : 8) || end + stride + 8 > segment->size) break;
        word = mr_acquire32(segment, end += (uint32_t) stride);
    }
    bool is_closed = end > master && (word == MR_END_MARK || mr_is_master(word));
    if (is_closed && mr_crc(segment->bytes + master, end - master) == mr_u32(segment->bytes + end + 4)) return end;
    for (int i = 0; i < 3; i++) {
        uint64_t offset = marks[i] >> 32;
        if (offset > proven && offset <= end && mr_crc(segment->bytes + master, offset - master) == (uint32_t) marks[i]) proven = offset;
        claimed = mr_max(claimed, offset);
    }
    return proven == end || (!is_closed && claimed <= proven) ? end : master;
}

/* Deals with the end of a segment, of what has been checked, or of the stream. It returns 0 only for the last. */
MR_COLD int mr_make_way(millrace_reader *reader, uint32_t word) {
    if (word == MR_END_MARK) {
        MR_TRY(mr_enter(reader, reader->rank + 1, true));
    } else if (word == 0) {
        if (reader->next_ordinal > mr_acquire(&reader->control, MR_KNOWN_ORDINAL) && reader->rank >= mr_acquire(&reader->control, MR_TAIL_SEGMENT)) {
            reader->sound_until = MR_LIVE;
            return 0;
        }
        if (mr_acquire32(&reader->segment, reader->offset) == 0) return mr_bad_segment(reader, "an entry is missing");
    } else {
        uint32_t master = mr_is_master(word) ? reader->offset : reader->master;
        uint32_t end = word < 1u << 31 ? mr_check_node(&reader->segment, master) : 0;
        if (end <= reader->offset) return mr_bad_segment(reader, "the entries here fail their checksum");
        reader->sound_until = end;
    }
    return 1;
}

/* Finds the shape and the values of a record that lies within its segment. */
static inline bool mr_load(millrace_reader *reader, const uint8_t *record, uint32_t word) {
    uint32_t head = word & MR_LONG ? 32 : 8, tag_bytes;
    uint32_t number = (word & MR_LONG ? mr_u32(record + 28) >> 16 : word >> 11) & 0xFFFF;
    mr_packet body = mr_packet_of(record + head, mr_length(word) - head);
    if (word & MR_TAGGED) mr_bytes(&body, &tag_bytes);
    uint64_t bytes = (uint64_t) (body.end - body.at);
    mr_layout *layout = &reader->layouts[number * 0x9E3779B9u >> 28];
    if (number == 0 || layout->number != number) {
        uint64_t own = number == 0 && bytes >= 4 ? 4 + (uint64_t) mr_u32(body.end - 4) : 0;
        if (own > bytes) return false;
        bytes -= own;
        mr_packet description = own ? mr_packet_of(body.at + bytes, own - 4) : mr_description(&reader->segment, number, reader->tombstones);
        layout->number = 0;
        if (!mr_lay_out(layout, description, reader->names, reader->handles)) return false;
        layout->number = number;
    }
    uint64_t ends = (uint64_t) layout->variables * (reader->end_width = mr_end_width(bytes));
    if (body.failed || layout->fixed_bytes + ends > bytes) return false;
    reader->values = body.at, reader->value_bytes = (uint32_t) (bytes - ends), reader->layout = layout;
    return true;
}

static inline bool mr_has_tombstone(const millrace_reader *reader) {
    uint64_t index = reader->ordinal - reader->first_ordinal;
    return mr_acquire(&reader->segment, MR_TOMBSTONES) != 0 && (mr_acquire(&reader->segment, reader->tombstones + index / 64 * 8) >> index % 64 & 1);
}

/* Moves to the next entry. It returns 1 if there is one, and 0 if there is none yet. It never waits. */
static inline int millrace_next(millrace_reader *reader) {
    reader->layout = NULL;
    if (!reader->segment.bytes) return mr_refuse(&reader->store, MILLRACE_INVALID, "The reader is not open. Open it first.");
    if (mr_acquire32(&reader->control, MR_IS_DELETED)) return mr_deleted(&reader->store);
    MR_TRY(mr_require_features(&reader->store));
    for (;;) {
        const uint8_t *record = reader->segment.bytes + reader->offset;
        /* Asks for the cache line in which a record like the last would end, so that it travels with the first. */
        if (reader->stride - 1 < 160 && reader->offset + 160 < reader->segment.size) (void) *(const volatile uint8_t *) (record + reader->stride - 1);
        /* Acquire: pairs with the release in NodeWriter.publish. */
        uint32_t word = mr_acquire32(&reader->segment, reader->offset), length = mr_length(word);
        if (word == 0 && reader->sound_until == MR_LIVE) return 0;
        if (word == 0 || word >= 1u << 31 || reader->offset >= reader->sound_until) {
            int goes_on = mr_make_way(reader, word);
            if (goes_on <= 0) return goes_on;
            continue;
        }
        reader->stride = (uint32_t) mr_round_up(length, 4);
        if (length < (word & MR_LONG ? 32u : 8u) || reader->offset + reader->stride + 8 > reader->segment.size
            || reader->next_ordinal - reader->first_ordinal >= 8 * (uint64_t) (reader->records - reader->tombstones)
            || (word & MR_LONG && (mr_u64(record + 24) & MR_LOW_48) != reader->next_ordinal) || !mr_load(reader, record, word)) {
            return mr_bad_segment(reader, "an entry or its shape is not sound");
        }
        if (word & MR_LONG) {
            reader->id_millis = mr_u64(record + 8), reader->id_sequence = mr_u64(record + 16);
            if (word & MR_MASTER) reader->master = reader->offset;
        } else {
            uint32_t step = mr_u32(record + 4);
            reader->id_millis += step >> 20, reader->id_sequence = (step >> 20 ? 0 : reader->id_sequence) + (step & 0xFFFFF);
        }
        reader->offset += reader->stride, reader->ordinal = reader->next_ordinal++;
        reader->is_seeking = reader->is_seeking && (reader->id_millis != reader->from_millis ? reader->id_millis < reader->from_millis
                                                                                             : reader->id_sequence < reader->from_sequence);
        if (!reader->is_seeking && reader->ordinal >= reader->from_ordinal) {
            if (reader->ordinal < mr_acquire(&reader->control, MR_TRIMMED_BELOW)) reader->gaps++;
            else if (reader->ordinal >= mr_acquire(&reader->control, MR_DELETED_BELOW) && !mr_has_tombstone(reader)) return 1;
        }
        reader->layout = NULL;
    }
}

/* Makes the next entry the first whose ID is at or above this one. 0-0 means the oldest that is left. The next move reads up to a segment. */
static inline int millrace_seek(millrace_reader *reader, uint64_t millis, uint64_t sequence) {
    const mr_file *control = &reader->control;
    reader->layout = NULL;
    if (!control->bytes) return mr_refuse(&reader->store, MILLRACE_INVALID, "The reader is not open. Open it first.");
    uint64_t trimmed = mr_acquire(control, MR_TRIMMED_BELOW), ordered = mr_acquire(control, MR_ORDERED_FROM);
    uint64_t high = mr_acquire(control, MR_TAIL_SEGMENT), low = mr_max(mr_acquire(control, MR_FIRST_SEGMENT), mr_min(high, ordered));
    bool has_id = millis != 0 || sequence != 0;
    while (has_id && low < high) {
        mr_file file = {NULL, 0};
        uint64_t middle = high - (high - low) / 2, rank = middle;
        MR_TRY(mr_map_segment(reader, &rank, &file));
        if (rank > middle || !mr_starts_after(&file, millis, sequence)) low = rank;
        else high = middle - 1;
        mr_unmap(&file);
    }
    MR_TRY(mr_enter(reader, low, false));
    reader->is_seeking = has_id, reader->from_millis = millis, reader->from_sequence = sequence;
    reader->from_ordinal = has_id ? 0 : trimmed;
    /* Nobody knows how many such entries the unlinked segments had. */
    reader->gaps += has_id && reader->rank > ordered && trimmed >= reader->first_ordinal && mr_starts_after(&reader->segment, millis, sequence);
    return 0;
}
/* As millrace_seek, for the first entry that was appended at or after a time, in nanoseconds since 1970. */
static inline int millrace_seek_time(millrace_reader *reader, int64_t nanos) {
    return nanos <= 0 ? millrace_seek(reader, 0, 0) : millrace_seek(reader, (uint64_t) nanos / 1000000, (uint64_t) nanos % 1000000);
}
/* Makes the next entry the first that is appended from now on. */
static inline int millrace_seek_end(millrace_reader *reader) {
    MR_TRY(millrace_seek(reader, UINT64_MAX, UINT64_MAX));
    MR_TRY(millrace_next(reader));
    reader->is_seeking = false, reader->layout = NULL;
    return 0;
}

static inline void millrace_close_reader(millrace_reader *reader) {
    while (reader->handles > 0) free(reader->names[--reader->handles]);
    free(reader->layouts);
    reader->layout = reader->layouts = NULL;
    mr_unmap(&reader->segment);
    mr_unmap(&reader->control);
    mr_close_store(&reader->store);
}
MR_COLD int mr_open_reader(millrace_reader *reader, const char *directory, const char *stream) {
    uint64_t settings[30];
    MR_TRY(mr_open_store(&reader->store, directory, false));
    MR_TRY(mr_look_up(&reader->store, MR_STREAM, 0, stream, &reader->serial));
    if (reader->serial != 0) MR_TRY(mr_open_control(&reader->store, reader->serial, &reader->control, settings));
    /* A stream that has expired only waits for a housekeeper to delete it, unless it is protected. */
    int64_t expiry = reader->serial == 0 ? -1 : settings[12] ? 0 : (int64_t) mr_acquire(&reader->control, MR_EXPIRY);
    if (expiry != 0 && expiry / 1000 < time(NULL)) {
        return MR_FAIL(&reader->store, MILLRACE_NOT_FOUND, "There is no stream '%s'. 'millrace ls' shows those that there are.", stream);
    }
    if (!(reader->layouts = (mr_layout *) calloc(MR_LAYOUTS, sizeof(mr_layout)))) return mr_system(&reader->store, "allocate", "a reader");
    return millrace_seek(reader, 0, 0);
}
/* Opens a stream before its oldest entry. A reader changes nothing in the store, and holds nothing back. */
static inline int millrace_open_reader(millrace_reader *reader, const char *directory, const char *stream) {
    memset(reader, 0, sizeof *reader);
    int status = mr_open_reader(reader, directory, stream);
    if (status < 0) millrace_close_reader(reader);
    return status;
}

/* Returns a handle for the first field of this name in each entry. Get it once, and keep it. */
static inline int millrace_handle(millrace_reader *reader, const char *name) {
    for (int handle = 0; handle < reader->handles; handle++) if (strcmp(reader->names[handle], name) == 0) return handle;
    if (!reader->layouts || reader->handles == MILLRACE_MOST_HANDLES) {
        return mr_refuse(&reader->store, MILLRACE_INVALID, "The reader is not open, or has 64 handles. Open another for more fields.");
    }
    if (!(reader->names[reader->handles] = strdup(name))) return mr_system(&reader->store, "allocate", "a handle");
    for (int i = 0; i < MR_LAYOUTS; i++) reader->layouts[i].number = 0;
    if (reader->layout) mr_lay_out(reader->layout, reader->layout->description, reader->names, reader->handles + 1);
    return reader->handles++;
}

/* A field as it is stored. */
static inline int millrace_get(millrace_reader *reader, int handle, millrace_value *value) {
    memset(value, 0, sizeof *value);
    MR_REQUIRE(reader->layout && handle >= 0 && handle < reader->handles, &reader->store, MILLRACE_INVALID,
               "There is no such handle, or no entry. Get fields after millrace_next has returned 1.");
    const mr_place *place = &reader->layout->places[handle];
    MR_REQUIRE(place->type != 0, &reader->store, MILLRACE_ABSENT, "The entry has no such field.");
    const uint8_t *ends = reader->values + reader->value_bytes;
    uint64_t start = place->offset + (place->anchor ? mr_end_at(ends, reader->end_width, place->anchor - 1) : 0);
    uint64_t end = mr_is_variable(place->type) ? mr_end_at(ends, reader->end_width, place->anchor) : start + place->width;
    if (start > end || end > reader->value_bytes) return mr_bad_segment(reader, "a value lies outside its entry");
    value->type = place->type == MR_SHORT_TEXT || place->type == MR_CONSTANT ? (int) MILLRACE_TEXT : (int) place->type;
    value->bytes = (const char *) (place->type == MR_CONSTANT ? place->constant : reader->values + start);
    value->length = place->type == MR_CONSTANT ? place->constant_length : place->type == MR_SHORT_TEXT ? strnlen(value->bytes, place->width) : end - start;
    /* Backwards, into the head if need be, since the bytes after a record may be in a cache line that the writer has. */
    if (place->width) value->number = (int64_t) mr_u64(reader->values + end - 8) >> (64 - 8 * place->width);
    return 0;
}

static inline int mr_mismatch(millrace_reader *reader) {
    return mr_refuse(&reader->store, MILLRACE_MISMATCH, "The value is not of that type, or does not fit it. Use millrace_get.");
}
static inline bool mr_parse(const millrace_value *text, int64_t *unscaled, int *scale) {
    int sign = text->length > 0 && text->bytes[0] == '-' ? -1 : 1, digits = 0, fraction = -1;
    int64_t sum = 0;
    for (size_t at = sign < 0; at < text->length; at++) {
        char next = text->bytes[at];
        if (next == '.' && fraction < 0) fraction = 0;
        else if (next < '0' || next > '9' || __builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, sign * (next - '0'), &sum)) return false;
        else digits = 1, fraction += fraction >= 0;
    }
    *unscaled = sum, *scale = fraction < 0 ? 0 : fraction;
    return digits && fraction <= 18;
}
/* An integer or a decimal with the scale that it has. Like the next three, it parses a plain decimal that was sent as text. */
static inline int millrace_get_exact(millrace_reader *reader, int handle, int64_t *unscaled, int *scale) {
    millrace_value value;
    int status = millrace_get(reader, handle, &value);
    *unscaled = value.number, *scale = mr_is_decimal(value.type) ? value.type - MILLRACE_DECIMAL(0) : 0;
    if (status < 0 || value.type == MILLRACE_INTEGER || mr_is_decimal(value.type)) return status;
    return mr_is_variable((uint32_t) value.type) && mr_parse(&value, unscaled, scale) ? 0 : mr_mismatch(reader);
}
/* A number times 10 to the power of `scale`. It is never rounded. */
static inline int millrace_get_decimal(millrace_reader *reader, int handle, int scale, int64_t *unscaled) {
    int found;
    MR_TRY(millrace_get_exact(reader, handle, unscaled, &found));
    while (found < scale && !__builtin_mul_overflow(*unscaled, 10, unscaled)) found++;
    for (; found > scale && *unscaled % 10 == 0; found--) *unscaled /= 10;
    return found == scale ? 0 : mr_mismatch(reader);
}
static inline int millrace_get_long(millrace_reader *reader, int handle, int64_t *number) {
    return millrace_get_decimal(reader, handle, 0, number);
}
static inline int millrace_get_double(millrace_reader *reader, int handle, double *number) {
    millrace_value value;
    int scale;
    MR_TRY(millrace_get(reader, handle, &value));
    memcpy(number, &value.number, sizeof *number);
    if (value.type == MILLRACE_DOUBLE) return 0;
    MR_TRY(millrace_get_exact(reader, handle, &value.number, &scale));
    double unit = 1;
    while (scale-- > 0) unit *= 10;
    *number = (double) value.number / unit;
    return 0;
}
/* Nanoseconds since 1970. */
static inline int millrace_get_time(millrace_reader *reader, int handle, int64_t *nanos) {
    millrace_value value;
    MR_TRY(millrace_get(reader, handle, &value));
    *nanos = value.number;
    return value.type == MILLRACE_TIME ? 0 : mr_mismatch(reader);
}

/* ---- The producer ---- */

static inline uint64_t mr_most_record_bytes(uint64_t capacity) { return mr_min(capacity / 4, 1 << 20); }
static inline uint64_t mr_in_ring(const millrace_producer *producer, uint64_t position) { return MR_RING + (position & (producer->capacity - 1)); }
/* The position in one of the drainer's words. */
static inline bool mr_position(const mr_file *inbox, uint64_t offset, uint64_t *position) {
    /* Acquire: pairs with the releases in Inbox.freeUpTo. */
    uint64_t word = mr_acquire(inbox, offset);
    *position = word >> 16 << 3;
    return (uint16_t) word == (uint16_t) mr_mix(0, *position);
}
static inline uint8_t *mr_staged(const millrace_producer *producer) { return producer->staging.bytes + 8; }
/* The kernel zeroes the staging area in a forked child. */
static inline bool mr_is_ours(const millrace_producer *producer) { return producer->staging.bytes && producer->staging.bytes[0]; }
static inline int mr_not_ours(millrace_producer *producer) {
    return producer->staging.bytes ? mr_refuse(&producer->store, MILLRACE_HELD, "The producer belongs to this process's parent. Close it here, and open one of another name.")
                                   : mr_refuse(&producer->store, MILLRACE_INVALID, "The producer is not open. Open it first.");
}

/* Gives a new file or directory the access that the store's header has. */
MR_COLD int mr_share(const mr_store *store, int descriptor, bool is_directory) {
    struct stat header;
    bool is_shared = mr_u64(store->header.bytes + 24) != 0;
    return fstatat(store->directory, "store", &header, 0) || (geteuid() == 0 && fchown(descriptor, header.st_uid, header.st_gid))
           || fchmod(descriptor, is_directory ? (is_shared ? 02770 : 0700) : is_shared ? 0660 : 0600);
}
/* Under the lock on `inboxes`. Every block is allocated now, so that a full disk is an error here and not a SIGBUS later. */
MR_COLD int mr_create_inbox(mr_store *store, int inboxes, const char *path, const char *stream, const char *name) {
    uint64_t capacity = MILLRACE_INBOX_BYTES, length = MR_RING + capacity + mr_most_record_bytes(capacity);
    if (capacity < 1 << 16 || capacity > 1 << 30 || (capacity & (capacity - 1))) {
        return mr_refuse(store, MILLRACE_INVALID, "MILLRACE_INBOX_BYTES must be a power of two from 64 KiB to 1 GiB.");
    }
    char names[MR_RING - MR_NAMES + 1];
    int size = snprintf(names, sizeof names, "%s%s", stream, name);
    uint64_t head[MR_SHAPES / 8] = {0, 0, length, capacity, strlen(stream), strlen(name), mr_crc((const uint8_t *) names, (size_t) size)};
    memcpy(head, "mrinbox_", 8);
    head[1] = (uint64_t) mr_crc((const uint8_t *) (head + 2), 48) << 32 | 3;
    head[MR_OPENED_IN / 8] = store->token;
    int descriptor = openat(inboxes, "tmp-inbox", O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    bool failed = descriptor < 0 || mr_share(store, descriptor, false) || (errno = posix_fallocate(descriptor, 0, (off_t) length))
                  || pwrite(descriptor, head, sizeof head, 0) != sizeof head || pwrite(descriptor, names, (size_t) size, MR_NAMES) != size
                  || fsync(descriptor) || renameat(inboxes, "tmp-inbox", store->directory, path) || fsync(inboxes);
    int status = failed ? mr_system(store, "create", path) : 0;
    if (descriptor >= 0) close(descriptor);
    unlinkat(inboxes, "tmp-inbox", 0);
    __atomic_fetch_add((uint64_t *) (void *) (store->header.bytes + MR_ASKED), 1, __ATOMIC_SEQ_CST);
    return status;
}
static inline void mr_close_inbox(millrace_producer *producer) {
    if (producer->inbox.bytes) close(producer->descriptor);
    mr_unmap(&producer->inbox);
}
static inline int mr_map_inbox(millrace_producer *producer, const char *path) {
    mr_close_inbox(producer);
    return mr_map(&producer->store, path, "mrinbox_", MR_RING, &producer->inbox, &producer->descriptor);
}

/* Maps the name's inbox, which is in `inboxes` until a Java process has moved it into a lane. */
MR_COLD int mr_find_inbox(millrace_producer *producer, int inboxes, const char *stream, const char *name, bool gives_up) {
    mr_store *store = &producer->store;
    char waiting[40], path[64];
    mr_file file = {NULL, 0};
    uint64_t serial, lane = 0, resting = 0, sender = 0, settings[30];
    snprintf(waiting, sizeof waiting, "inboxes/%016" PRIx64, mr_mix_text(mr_mix(mr_mix_text(1, stream), 0), name));
    /* In this order, since a lane has its name before the inbox leaves `inboxes`. */
    bool is_waiting = faccessat(store->directory, waiting, F_OK, 0) == 0;
    MR_TRY(mr_look_up(store, MR_STREAM, 0, stream, &serial));
    producer->most_entry_bytes = UINT32_MAX;
    if (serial != 0) {
        MR_TRY(mr_look_up(store, MR_PRODUCER, serial, name, &lane));
        MR_TRY(mr_look_up(store, MR_RESTING, serial, name, &resting));
        MR_TRY(mr_look_up(store, MR_SENDER, serial, name, &sender));
        int status = mr_open_control(store, serial, &file, settings);
        mr_unmap(&file);
        if (status == 0) producer->most_entry_bytes = settings[3];
        else if (lane != 0 || status != MILLRACE_NOT_READY) return status;
    }
    snprintf(path, sizeof path, "s%" PRIu64 "/p%" PRIu64 "/inbox", serial, lane);
    int status = lane == 0 ? (int) MILLRACE_NOT_FOUND : mr_map_inbox(producer, path);
    if (status == 0 && !mr_acquire(&producer->inbox, MR_REMOVED)) {
        /* After a power loss the stream can have more than the inbox does. */
        snprintf(path, sizeof path, "s%" PRIu64 "/p%" PRIu64 "/lane", serial, lane);
        MR_TRY(mr_map(store, path, "mrlane__", 256, &file, NULL));
        producer->last_accepted = (int64_t) mr_max(mr_acquire(&file, 64), mr_acquire(&file, 80));
        mr_unmap(&file);
        return 0;
    }
    if (status != MILLRACE_NOT_FOUND) MR_TRY(status);
    if (!is_waiting) MR_TRY(mr_create_inbox(store, inboxes, waiting, stream, name));
    status = mr_map_inbox(producer, waiting);
    if (status != MILLRACE_NOT_FOUND && (status < 0 || (lane | resting | sender) == 0)) return status;
    if (gives_up && status == 0 && mr_acquire(&producer->inbox, MR_HOLDER) == 0) unlinkat(store->directory, waiting, 0);
    return MR_FAIL(store, MILLRACE_NOT_READY, "The name '%s' has been used from Java, and has not been handed over. Close that "
                   "producer and run 'millrace serve', or choose another name.", name);
}

/* The stride of the record at a position; 0 unless it is whole, and has room for its shape. */
MR_COLD uint64_t mr_check_record(const millrace_producer *producer, uint64_t position, mr_layout *layout) {
    const uint8_t *record = producer->inbox.bytes + mr_in_ring(producer, position);
    uint32_t length = mr_u32(record), number = mr_u32(record + 20) >> 16;
    uint64_t stride = mr_round_up(length, 8);
    if (length < MR_RING_HEAD || stride > producer->most_record_bytes || (mr_crc(record + 8, stride - 8) ^ length) != mr_u32(record + 4)
        || ((mr_u64(record + 16) ^ position) & MR_LOW_48) != 0 || (int64_t) mr_u64(record + 8) < 1) return 0;
    if (number != layout->number && !mr_lay_out(layout, mr_description(&producer->inbox, number, MR_NAMES), NULL, 0)) return 0;
    layout->number = number;
    return MR_RING_HEAD + layout->fixed_bytes + layout->variables <= length ? stride : 0;
}
/* Takes the inbox's role, and goes on after its last whole record. */
MR_COLD int mr_resume(millrace_producer *producer, const char *name) {
    mr_store *store = &producer->store;
    const mr_file *inbox = &producer->inbox;
    if (mr_lock(producer->descriptor, MR_OFD_SETLK, F_WRLCK) < 0) {
        return errno != EAGAIN && errno != EACCES ? mr_system(store, "lock", "the inbox")
               : MR_FAIL(store, MILLRACE_HELD, "The producer '%s' is held by process %" PRIu64 ", or by a child that it forked. Close it there, or "
                         "open a producer of another name.", name, mr_acquire(inbox, MR_HOLDER + 8));
    }
    /* Or a sync could move the start beyond the place where the ring is cut, and so past the new records. */
    if (mr_lock_byte(producer->descriptor, MR_START, MR_OFD_SETLK, F_WRLCK) < 0) {
        return errno != EAGAIN && errno != EACCES ? mr_system(store, "lock", "the inbox")
               : mr_refuse(store, MILLRACE_NOT_READY, "A Java process is freeing the inbox. If it is paused, resume or kill it.");
    }
    uint64_t capacity = producer->capacity = mr_u64(inbox->bytes + 24), position;
    producer->most_record_bytes = mr_most_record_bytes(capacity);
    if (capacity < 1 << 16 || (capacity & (capacity - 1)) || inbox->size != MR_RING + capacity + producer->most_record_bytes
        || !mr_position(inbox, MR_START, &position)) return mr_damage(store, "of this inbox", "its header is not sound");
    /* After the start, which may have passed more records since the lane was read. */
    producer->last_accepted = (int64_t) mr_max((uint64_t) producer->last_accepted, mr_acquire(inbox, MR_FREED_NUMBER));
    producer->zeroed_until = producer->free_until = position + capacity;
    mr_layout layout;
    layout.number = UINT32_MAX;
    for (uint64_t stride; (stride = mr_check_record(producer, position, &layout)) != 0 && position + stride < producer->free_until; position += stride) {
        producer->last_accepted = (int64_t) mr_max((uint64_t) producer->last_accepted, mr_u64(inbox->bytes + mr_in_ring(producer, position) + 8));
    }
    /* Whole records can lie beyond a torn one, and must never come back. Zeroing them also takes the page faults now. */
    bool was_cut = mr_acquire(inbox, mr_in_ring(producer, position)) != 0 || mr_acquire(inbox, MR_OPENED_IN) != store->token
                   || mr_acquire(inbox, MR_TAIL) > position;
    if (msync(inbox->bytes, 4096, MS_SYNC)) return mr_system(store, "flush", "the inbox");
    mr_release(inbox, MR_TAIL, producer->tail = position);
    for (; position < producer->free_until; position += 8) mr_release(inbox, mr_in_ring(producer, position), 0);
    if (was_cut && msync(inbox->bytes, inbox->size, MS_SYNC)) return mr_system(store, "flush", "the inbox");
    mr_release(inbox, MR_OPENED_IN, store->token);

    producer->staging.size = producer->most_record_bytes + 4096;
    void *staging = mmap(NULL, producer->staging.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    producer->staging.bytes = staging == MAP_FAILED ? NULL : (uint8_t *) staging;
    if (!producer->staging.bytes || madvise(staging, producer->staging.size, MADV_WIPEONFORK)) return mr_system(store, "allocate", "a producer");
    producer->staging.bytes[0] = 1;

    char host[256] = "";
    gethostname(host, sizeof host - 1);
    /* Release: pairs with the acquire in InboxFile.epoch. The drainer then finds its place again. */
    mr_release(inbox, MR_HOLDER, mr_acquire(inbox, MR_HOLDER) + 1);
    mr_release(inbox, MR_HOLDER + 16, (uint64_t) time(NULL) * 1000);
    memcpy(inbox->bytes + MR_HOLDER + 32, host, 32);
    mr_release(inbox, MR_HOLDER + 8, (uint64_t) getpid());
    bool failed = mr_lock_byte(producer->descriptor, MR_START, MR_OFD_SETLK, F_UNLCK) < 0 || mr_lock(producer->descriptor, MR_OFD_SETLK, F_RDLCK) < 0;
    return failed ? mr_system(store, "lock", "the inbox") : 0;
}

MR_COLD int mr_open_producer(millrace_producer *producer, const char *directory, const char *stream, const char *given, bool gives_up) {
    mr_store *store = &producer->store;
    char name[MR_RING - MR_NAMES];
    MR_TRY(mr_open_store(store, directory, true));
    if (strlen(stream) + strlen(given) > 4000) return mr_refuse(store, MILLRACE_TOO_LARGE, "The two names are over 4,000 bytes. Use shorter ones.");
    int length = snprintf(name, sizeof name, "%s", given);
    if (store->is_clustered) {
        mr_file node = {NULL, 0};
        MR_TRY(mr_map(store, "node", "mrnode__", 4096, &node, NULL));
        bool is_settled = !store->may_have_lost_pages && mr_acquire(&node, 144) == mr_acquire(&store->header, MR_INCARNATION);
        snprintf(name + length, 24, "@%" PRIu64, mr_acquire(&node, 128));
        mr_unmap(&node);
        if (!is_settled) return mr_refuse(store, MILLRACE_NOT_READY, "This machine's node has not caught up with its cluster. Start it, and try again.");
    }
    bool is_new = mkdirat(store->directory, "inboxes", 0700) == 0;
    int inboxes = openat(store->directory, "inboxes", O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (inboxes < 0) return mr_system(store, "create", "inboxes");
    int status = is_new && (mr_share(store, inboxes, true) || fsync(store->directory)) ? mr_system(store, "create", "inboxes")
                 : flock(inboxes, LOCK_EX | LOCK_NB) ? mr_refuse(store, MILLRACE_NOT_READY, "Another process is opening a producer. If it is paused, resume or kill it.")
                                                     : mr_find_inbox(producer, inboxes, stream, name, gives_up);
    flock(inboxes, LOCK_UN);
    close(inboxes);
    return status < 0 ? status : mr_resume(producer, name);
}

/* Gives up the name. What has been committed stays in the inbox until it is drained. A forked child should call this too. */
static inline void millrace_close_producer(millrace_producer *producer) {
    if (mr_is_ours(producer)) {
        mr_release(&producer->inbox, MR_HOLDER + 8, 0);
        mr_lock(producer->descriptor, MR_OFD_SETLK, F_UNLCK);
    }
    producer->shape = NULL;
    mr_unmap(&producer->staging);
    mr_close_inbox(producer);
    mr_close_store(&producer->store);
}
/* Opens the producer of this name, and sets last_accepted. The store must exist. 'millrace serve' or a node creates the stream. */
static inline int millrace_open_producer(millrace_producer *producer, const char *directory, const char *stream, const char *name) {
    for (int waited_ms = 0;; waited_ms += 10) {
        bool gives_up = waited_ms >= MILLRACE_PATIENCE_MS;
        memset(producer, 0, sizeof *producer);
        int status = mr_open_producer(producer, directory, stream, name, gives_up);
        if (status < 0) millrace_close_producer(producer);
        if (status != MILLRACE_NOT_READY || gives_up) return status;
        usleep(10000);
    }
}

/* Adds bytes, after their length, to a description that has room for them. */
static inline size_t mr_describe(uint8_t *description, size_t at, const char *text) {
    size_t length = strlen(text), rest = length;
    for (; rest >= 0x80; rest >>= 7) description[at++] = (uint8_t) (rest | 0x80);
    description[at++] = (uint8_t) rest;
    memcpy(description + at, text, length);
    return at + length;
}
/*
 * Fills in a shape for this producer. With a `type_name`, Java can read its entries as the record of that name. It may wait
 * for the disk, so call it before the first entry. It discards an entry that has been claimed.
 */
static inline int millrace_declare(millrace_producer *producer, millrace_shape *shape, const char *type_name, const millrace_field *fields, size_t count) {
    mr_store *store = &producer->store;
    producer->shape = NULL, shape->number = shape->count = 0;
    if (!mr_is_ours(producer)) return mr_not_ours(producer);
    size_t most = type_name ? strlen(type_name) + 24 : 16, at = 4;
    for (size_t i = 0; i < count; i++) most += strlen(fields[i].name) + 4;
    if (most > 16384 || count > MILLRACE_MOST_FIELDS) return mr_refuse(store, MILLRACE_TOO_LARGE, "A shape has up to 256 fields, and 16 KiB of names. Split it.");
    uint8_t *row = mr_staged(producer), *table = producer->inbox.bytes;
    memset(row, 0, most);
    if (type_name) row[at] = MR_CONSTANT, at = mr_describe(row, mr_describe(row, at + 1, "@type"), type_name);
    for (size_t i = 0; i < count; i++) {
        /* Text goes as bytes, as it does from a Redis client, so nobody has to trust its encoding. */
        int type = fields[i].type == MILLRACE_TEXT ? (int) MILLRACE_BYTES : fields[i].type;
        if ((type < MILLRACE_INTEGER || type > MILLRACE_BOOLEAN) && type != MILLRACE_BYTES && !mr_is_decimal(type)) {
            return MR_FAIL(store, MILLRACE_INVALID, "The field '%s' has no known type. A decimal's scale is from 0 to 18.", fields[i].name);
        }
        shape->types[i] = (uint8_t) (mr_is_decimal(type) ? MILLRACE_DECIMAL(0) : type);
        row[at] = (uint8_t) (type == MILLRACE_BYTES || type == MILLRACE_BOOLEAN ? type : type | 3 << 6);
        at = mr_describe(row, at + 1, fields[i].name);
    }
    if (at == 4) return mr_refuse(store, MILLRACE_INVALID, "A shape needs a field or a type's name. Give it one.");
    uint32_t length = (uint32_t) at - 4, check = mr_crc(row + 4, length) | 1;
    size_t size = mr_round_up(at, 4) + 4, used = MR_NAMES, place = MR_SHAPES;
    memcpy(row, &length, 4), memcpy(row + size - 4, &check, 4);
    while (used > MR_SHAPES && mr_u32(table + used - 4) == 0) used -= 4;
    while (place < used && (place + size > used || memcmp(table + place, row, size))) place += 4;
    if (place + size > MR_NAMES) return mr_refuse(store, MILLRACE_TOO_LARGE, "This producer has declared 64 KiB of shapes. Use another name.");
    if (place == used) memcpy(table + place, row, size);
    if (msync(table, MR_NAMES, MS_SYNC)) return mr_system(store, "flush", "the inbox");
    shape->number = (uint32_t) place / 4, shape->described_bytes = length, shape->count = (uint32_t) count;
    shape->check_offset = (uint32_t) (place + size - 4), shape->check = check;
    return 0;
}

/* Begins an entry, and discards any that is not committed. Put each of the shape's fields in order, then commit. Numbers must rise. */
static inline void millrace_claim(millrace_producer *producer, const millrace_shape *shape, int64_t number) {
    producer->shape = producer->staging.bytes ? shape : NULL, producer->number = number;
    producer->mistake = 0, producer->field = producer->end_count = 0, producer->at = MR_RING_HEAD;
}
/* Where the next value goes. After a mistake it is NULL, and the commit says why. */
static inline uint8_t *mr_reserve(millrace_producer *producer, int type, size_t bytes) {
    const millrace_shape *shape = producer->shape;
    if (!shape || producer->field >= shape->count || shape->types[producer->field++] != type) return producer->mistake = MILLRACE_INVALID, (uint8_t *) NULL;
    if (bytes > producer->most_record_bytes - producer->at) return producer->mistake = MILLRACE_TOO_LARGE, (uint8_t *) NULL;
    producer->at += (uint32_t) bytes;
    return mr_staged(producer) + producer->at - bytes;
}
static inline void mr_put_fixed(millrace_producer *producer, int type, const void *value, size_t bytes) {
    uint8_t *target = mr_reserve(producer, type, bytes);
    if (target) memcpy(target, value, bytes);
}
static inline void millrace_put_long(millrace_producer *producer, int64_t number) { mr_put_fixed(producer, MILLRACE_INTEGER, &number, 8); }
static inline void millrace_put_decimal(millrace_producer *producer, int64_t unscaled) { mr_put_fixed(producer, MILLRACE_DECIMAL(0), &unscaled, 8); }
static inline void millrace_put_double(millrace_producer *producer, double number) { mr_put_fixed(producer, MILLRACE_DOUBLE, &number, 8); }
static inline void millrace_put_time(millrace_producer *producer, int64_t nanos) { mr_put_fixed(producer, MILLRACE_TIME, &nanos, 8); }
static inline void millrace_put_bool(millrace_producer *producer, bool flag) { mr_put_fixed(producer, MILLRACE_BOOLEAN, &flag, 1); }
static inline void millrace_put_bytes(millrace_producer *producer, const void *bytes, size_t length) {
    uint8_t *target = mr_reserve(producer, MILLRACE_BYTES, length);
    if (target && length > 0) memcpy(target, bytes, length);
    if (target) producer->ends[producer->end_count++] = producer->at - MR_RING_HEAD;
}
static inline void millrace_put_text(millrace_producer *producer, const char *text) { millrace_put_bytes(producer, text, strlen(text)); }

/* Publishes the entry, which then outlives this process. After MILLRACE_BACK_PRESSURED it is still claimed, and can be committed again. */
static inline int millrace_commit(millrace_producer *producer) {
    mr_store *store = &producer->store;
    const millrace_shape *shape = producer->shape;
    const mr_file inbox = producer->inbox;
    if (!mr_is_ours(producer)) return mr_not_ours(producer);
    if (mr_acquire(&inbox, MR_REMOVED)) return mr_refuse(store, MILLRACE_DELETED, "The stream has been deleted, or this producer removed. Open it again.");
    MR_TRY(mr_require_features(store));
    if (!shape || shape->number == 0 || producer->mistake == MILLRACE_INVALID || producer->field != shape->count || producer->number < 1) {
        return mr_refuse(store, MILLRACE_INVALID, "Claim an entry with a declared shape and a number from 1, then put each field in order, by its type.");
    }
    MR_REQUIRE(mr_u32(inbox.bytes + shape->check_offset) == shape->check, store, MILLRACE_INVALID,
               "The shape was declared for another producer. Declare one for this producer, after each opening.");
    if (producer->number <= producer->last_accepted) return mr_refuse(store, MILLRACE_DUPLICATE, "That number has been accepted. Go on after last_accepted.");
    uint32_t values = producer->at - MR_RING_HEAD, count = producer->end_count;
    uint32_t width = values + count <= 0xFF ? 1 : values + 2 * count <= 0xFFFF ? 2 : 4, length = producer->at + count * width;
    uint64_t stride = mr_round_up(length, 8), end = producer->tail + stride, released;
    if (producer->mistake || stride > producer->most_record_bytes || values + shape->described_bytes > producer->most_entry_bytes) {
        return mr_refuse(store, MILLRACE_TOO_LARGE, "The entry is over 1 MiB, a quarter of the inbox, or the stream's max-entry-bytes. Split it.");
    }
    if (end >= producer->free_until) {
        if (mr_position(&inbox, MR_RELEASED, &released)) producer->free_until = mr_max(producer->free_until, released + producer->capacity);
        if (end >= producer->free_until) {
            return mr_refuse(store, MILLRACE_BACK_PRESSURED, "The inbox is full. Commit again, and if that lasts, ask 'millrace why'.");
        }
    }
    uint8_t *staged = mr_staged(producer);
    for (uint32_t i = 0; i < count; i++) memcpy(staged + producer->at + i * width, &producer->ends[i], 4);
    mr_put(staged + 8, (uint64_t) producer->number);
    mr_put(staged + 16, (uint64_t) shape->number << 48 | (producer->tail & MR_LOW_48));
    mr_put(staged + length, 0);

    /* In one burst, or the cache line would go to and fro while the drainer polls it. */
    uint64_t record = mr_in_ring(producer, producer->tail), zeroed = producer->zeroed_until;
    uint32_t crc = ~0u;
    if (end >= zeroed) mr_release(&inbox, mr_in_ring(producer, end), 0), zeroed = end + 8;
    for (uint64_t at = 8; at < stride; at += 8) {
        uint64_t word = mr_u64(staged + at);
        mr_put(inbox.bytes + record + at, word);
        crc = mr_crc_word(crc, word);
    }
    /* Release: pairs with the acquire in InboxFile.headAt. */
    mr_release(&inbox, record, (uint64_t) (~crc ^ length) << 32 | length);

    /* Zeroing ahead now keeps the next records from waiting for their cache lines. */
    for (uint64_t until = mr_min(end + 256, producer->free_until); zeroed < until; zeroed += 8) mr_release(&inbox, mr_in_ring(producer, zeroed), 0);
    mr_release(&inbox, MR_TAIL, end);
    producer->tail = end, producer->zeroed_until = zeroed, producer->last_accepted = producer->number, producer->shape = NULL;
    return 0;
}

#endif
