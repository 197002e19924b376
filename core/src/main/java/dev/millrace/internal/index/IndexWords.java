package dev.millrace.internal.index;

import dev.millrace.internal.locks.Role;
import dev.millrace.internal.log.StreamLog;
import dev.millrace.internal.threads.Words;
import org.agrona.concurrent.AtomicBuffer;

/**
 * The words of a stream's control page that are about keys. Each is read and written as volatile.
 *
 * <pre>
 *  216 kept from       whoever turns keep-latest on: what was trimmed before that is not kept
 *  224 kept below      the holder of the sync lock: the file of kept entries stands for the ordinals below this
 *  232 kept version    the holder of the sync lock: odd while that file is being replaced
 *  240 refused at      the holder of the sync lock: the limit at which a key could not be kept, or 0
 *  312 index version   anyone, after a change to the directory "index"
 * 3008 holder of the index lock, which only spares processes from doing each other's work
 * </pre>
 */
record IndexWords(AtomicBuffer page) {
    private static final int KEPT_FROM = 216;
    private static final int KEPT_BELOW = 224;
    private static final int KEPT_VERSION = 232;
    private static final int REFUSED_AT = 240;
    private static final int INDEX_VERSION = 312;
    private static final int INDEX_LOCK = 3008;
    private static final int INDEX_LOCK_ROLE = 3;

    IndexWords(StreamLog log) {
        this(log.control().region().buffer());
    }

    Role indexLock(StreamLog log) {
        return log.store()
                .role(log.serial(), INDEX_LOCK_ROLE, page, INDEX_LOCK, () -> "index lock of " + log.description());
    }

    long indexVersion() {
        return page.getLongVolatile(INDEX_VERSION);
    }

    /** Returns the new version. */
    long countIndexChange() {
        return page.getAndAddLong(INDEX_VERSION, 1) + 1;
    }

    long keptFrom() {
        return page.getLongVolatile(KEPT_FROM);
    }

    long keptBelow() {
        return page.getLongVolatile(KEPT_BELOW);
    }

    /** It allocates nothing. */
    static long keptBelow(StreamLog log) {
        return log.control().region().buffer().getLongVolatile(KEPT_BELOW);
    }

    long keptVersion() {
        return page.getLongVolatile(KEPT_VERSION);
    }

    void startKeeping(long ordinal) {
        page.putLongVolatile(KEPT_FROM, ordinal);
        page.putLongVolatile(KEPT_BELOW, ordinal);
        setRefusedAt(0);
        page.getAndAddLong(KEPT_VERSION, 2);
    }

    void beginKeptChange() {
        Words.setBits(page, KEPT_VERSION, 1);
    }

    void endKeptChange(long below) {
        page.getAndAddLong(KEPT_VERSION, 1);
        Words.raise(page, KEPT_BELOW, below);
    }

    void lowerKeptTo(long ordinal) {
        Words.lower(page, KEPT_FROM, ordinal);
        Words.lower(page, KEPT_BELOW, ordinal);
    }

    long refusedAt() {
        return page.getLongVolatile(REFUSED_AT);
    }

    void setRefusedAt(long limit) {
        page.putLongVolatile(REFUSED_AT, limit);
    }
}
