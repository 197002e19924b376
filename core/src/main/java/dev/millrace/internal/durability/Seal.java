package dev.millrace.internal.durability;

import dev.millrace.DamagedStoreException;
import dev.millrace.internal.codec.Checked;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.Failures;
import dev.millrace.internal.files.FileSpan;
import dev.millrace.internal.offheap.MappedRegion;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;

/**
 * The file {@code seal}, which the last process to use a stream leaves and the next removes. It says that everything was
 * flushed, and holds checksums of the words that change by CAS and so cannot carry their own.
 *
 * <p>It is a {@link Checked} record. For each span of at most a page: its path from the stream's directory, offset, length and CRC32C.
 */
public final class Seal {
    public static final String FILE_NAME = "seal";

    private record Span(Path file, int offset, int length, int checksum) {}

    private final StoreContext store;
    private final Path directory;
    private final Path file;

    public Seal(StoreContext store, Path directory) {
        this.store = store;
        this.directory = directory;
        this.file = directory.resolve(FILE_NAME);
    }

    boolean exists() {
        return Files.exists(file);
    }

    void write(List<FileSpan> spans) {
        PacketWriter packet = new PacketWriter();
        for (FileSpan span : spans) {
            byte[] content = read(span.file(), span.from(), span.to() - span.from());
            for (int at = 0; at < content.length; at += MappedRegion.PAGE_BYTES) {
                byte[] page = Arrays.copyOfRange(content, at, Math.min(at + MappedRegion.PAGE_BYTES, content.length));
                packet.put(directory.relativize(span.file()).toString())
                        .put(span.from() + at)
                        .put(page.length)
                        .put(Integer.toUnsignedLong(Checked.checksum(page, page.length)));
            }
        }
        // Not flushed: a seal that is lost or torn only means that recovery runs.
        store.disk().replace(file, Checked.toBytes(packet), false);
    }

    /** Returns whether there is a whole seal, and throws if the files no longer match it. */
    boolean verify() {
        return verify(changed -> {
            throw changed;
        });
    }

    /** Returns whether there is a whole seal, and shows each span that no longer matches it. */
    public boolean verify(Consumer<DamagedStoreException> onChange) {
        byte[] bytes = store.disk().read(file, 0, Integer.MAX_VALUE);
        List<Span> spans = Checked.read(bytes, this::decode);
        if (spans == null) {
            return false;
        }
        List<DamagedStoreException> changes = new ArrayList<>();
        for (Span span : spans) {
            try {
                verify(span);
            } catch (DamagedStoreException e) {
                changes.add(e);
            }
        }
        // A read-only opening holds no lock, so a writable one may have removed the seal and gone to work.
        if (!changes.isEmpty() && !Arrays.equals(bytes, store.disk().read(file, 0, Integer.MAX_VALUE))) {
            return false;
        }
        changes.forEach(onChange);
        return true;
    }

    private List<Span> decode(PacketReader packet) {
        List<Span> spans = new ArrayList<>();
        while (packet.hasMore()) {
            spans.add(new Span(
                    directory.resolve(packet.text()),
                    packet.below(Integer.MAX_VALUE),
                    packet.below(Integer.MAX_VALUE),
                    (int) packet.number()));
        }
        return spans;
    }

    private void verify(Span span) {
        if (!span.file.normalize().startsWith(directory.normalize())) {
            throw new DamagedStoreException(file, 0, "it names a place outside its stream");
        }
        byte[] content = read(span.file, span.offset, span.length);
        if (content.length != span.length || Checked.checksum(content, span.length) != span.checksum) {
            throw new DamagedStoreException(
                    span.file,
                    span.offset,
                    "the %d bytes from here have changed since the stream was closed".formatted(span.length));
        }
    }

    /** The removal must be on the device before anything that the seal covers can change there. */
    void remove(boolean mayHaveBeenRemoved) {
        if ((store.disk().delete(file) || mayHaveBeenRemoved) && !store.space().isInMemory()) {
            store.disk().flush(directory);
        }
    }

    private byte[] read(Path sealed, int offset, int length) {
        byte[] content = store.disk().read(sealed, offset, length);
        if (content == null) {
            throw Failures.missing(sealed);
        }
        return content;
    }
}
