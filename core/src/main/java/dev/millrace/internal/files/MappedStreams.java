package dev.millrace.internal.files;

import dev.millrace.internal.offheap.Mappings;
import dev.millrace.internal.offheap.RefCounted;
import dev.millrace.internal.threads.Lazy;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Keeps a store within the process's budget of mappings, by closing the streams that it opened first and is not using. Thread-safe. */
public final class MappedStreams {
    // Opening one stream must not wait for thousands to close.
    private static final int MOST_LOOKS = 16;
    // A stream opens with one. It maps its segment and its timers later, on threads that cannot stop to make room.
    private static final int MAPPINGS_PER_STREAM = 3;

    private final Set<Lazy<?>> inOrderOfOpening = new LinkedHashSet<>();

    /** Pins {@code stream}, after making room for it. */
    public <T extends RefCounted> T open(Lazy<T> stream) {
        makeRoom();
        T pinned = stream.pin();
        add(stream);
        return pinned;
    }

    /** It may flush. */
    public void makeRoom() {
        for (int looks = 0; looks < MOST_LOOKS && areCrowded(); looks++) {
            Lazy<?> oldest = takeOldest();
            if (oldest != null && !oldest.closeIfUnshared()) {
                add(oldest);
            }
        }
    }

    private synchronized boolean areCrowded() {
        return Mappings.areCrowded() || Mappings.wouldCrowd(inOrderOfOpening.size() * MAPPINGS_PER_STREAM);
    }

    public synchronized void forget(Lazy<?> stream) {
        inOrderOfOpening.remove(stream);
    }

    private synchronized void add(Lazy<?> stream) {
        inOrderOfOpening.remove(stream);
        inOrderOfOpening.add(stream);
    }

    private synchronized @Nullable Lazy<?> takeOldest() {
        Lazy<?> oldest =
                inOrderOfOpening.isEmpty() ? null : inOrderOfOpening.iterator().next();
        inOrderOfOpening.remove(oldest);
        return oldest;
    }
}
