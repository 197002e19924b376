package dev.millrace.internal.files;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.internal.offheap.MappedRegion;
import dev.millrace.internal.offheap.TwinRecord;
import dev.millrace.internal.offheap.WatchedWord;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The features that a process must know to use a store. Thread-safe.
 *
 * <p>The features are a twin record in the store's header: 240 bytes of ASCII names with commas between, padded with
 * zeros.
 */
public final class StoreFormat {
    public static final String CLUSTER = "cluster";

    private final Path directory;
    private final MappedRegion header;
    private final TwinRecord features;
    private final WatchedWord currentVersion;
    // Racy on purpose: a stale value only has the names read again.
    private long acceptedVersion = -1;

    public StoreFormat(Path directory, MappedRegion header) {
        this.directory = directory;
        this.header = header;
        this.features = new TwinRecord(header.buffer(), StoreHeader.FEATURES_OFFSET, StoreHeader.FEATURES_WORDS);
        this.currentVersion = features.watchVersion();
    }

    /** A word that changes whenever the features do. */
    public WatchedWord watchFeatures() {
        return currentVersion;
    }

    /** Throws {@code NEWER_FORMAT} if the store needs a feature that this release lacks. One load, unless they have changed. */
    public void requireKnown() {
        if (currentVersion.get() != acceptedVersion) {
            check();
        }
    }

    public boolean isKnown() {
        try {
            requireKnown();
            return true;
        } catch (MillraceException e) {
            return false;
        }
    }

    private void check() {
        long version = features.version();
        List<Name> unknown = names().stream()
                .filter(name -> !name.equals(CLUSTER))
                .map(Name::of)
                .toList();
        if (!unknown.isEmpty()) {
            throw new MillraceException(
                    MillraceException.Reason.NEWER_FORMAT,
                    "%s needs the features %s, which this release does not have. Upgrade Millrace."
                            .formatted(directory, unknown));
        }
        acceptedVersion = version;
    }

    private List<String> names() {
        ByteBuffer names = newRecord();
        names.asLongBuffer().put(Failures.intact(features, header));
        return Pattern.compile("[,\0]")
                .splitAsStream(StandardCharsets.US_ASCII.decode(names))
                .filter(name -> !name.isEmpty())
                .toList();
    }

    private static ByteBuffer newRecord() {
        return ByteBuffer.allocate(StoreHeader.FEATURES_WORDS * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    }

    public boolean requires(String feature) {
        return names().contains(feature);
    }

    /** Needs the catalogue's lock. */
    public void require(String feature) {
        write(Stream.concat(names().stream(), Stream.of(feature)).distinct());
    }

    /** Nobody else may be using the store. */
    public void drop(String feature) {
        write(names().stream().filter(name -> !name.equals(feature)));
    }

    public void write(Stream<String> names) {
        String all = names.collect(Collectors.joining(","));
        long[] words = new long[StoreHeader.FEATURES_WORDS];
        newRecord()
                .put(all.getBytes(StandardCharsets.US_ASCII))
                .clear()
                .asLongBuffer()
                .get(words);
        features.write(words);
    }
}
