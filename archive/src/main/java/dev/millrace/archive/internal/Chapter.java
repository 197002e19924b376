package dev.millrace.archive.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.DamagedStoreException;
import dev.millrace.Name;
import dev.millrace.StreamId;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What an archive has of one of a name's successive streams: the directory {@code <label>~<number>.<identity>}. Its ordinals and IDs rise, and
 * those of the next chapter can start anywhere.
 *
 * @param number 0 if the directory has none, as 0.2.0 wrote it. Its files then say which name it belongs to.
 */
public record Chapter(Path directory, String label, long number, long identity) {
    private static final Pattern NAME = Pattern.compile("([^~]+)(?:~([0-9]{1,18}))?\\.(\\p{XDigit}{16})");

    /** Small text files beside the days. */
    public enum Note {
        /** Which store the stream is in. */
        STORE,
        /** The last file of the chapters before, so that its loss is noticed. */
        FOLLOWS,
        /** It exists while the stream may have entries that are not here, and holds the archiver's failure, if any. */
        UNFINISHED,
        /** It exists from when entries are found gone until someone has seen that. */
        GAP
    }

    /** Of every name. */
    public static List<Chapter> allIn(Path archive) {
        return Parts.namesIn(archive)
                .map(NAME::matcher)
                .filter(Matcher::matches)
                .map(name -> new Chapter(
                        archive.resolve(name.group()),
                        name.group(1),
                        name.group(2) == null ? 0 : Long.parseLong(name.group(2)),
                        HexFormat.fromHexDigitsToLong(name.group(3))))
                .sorted(Comparator.comparingLong(Chapter::number))
                .toList();
    }

    /** Oldest first. */
    public static List<Chapter> of(Path archive, Name name) {
        String label = labelOf(name);
        return allIn(archive).stream()
                .filter(chapter -> chapter.number == 0 ? chapter.name().equals(name) : chapter.label.equals(label))
                .toList();
    }

    public static @Nullable Chapter lastOf(List<Chapter> chapters) {
        return chapters.isEmpty() ? null : chapters.get(chapters.size() - 1);
    }

    /** A name that had to be changed to be safe gets a hash, so that no two share a label. */
    static String labelOf(Name name) {
        String safe = name.toString().replaceAll("^[^A-Za-z0-9]|[^A-Za-z0-9._-]", "_");
        safe = safe.substring(0, Math.min(safe.length(), 100));
        return !safe.isEmpty() && Name.of(safe).equals(name) ? safe : safe + "+" + Long.toHexString(hashOf(name));
    }

    public static long hashOf(Name name) {
        return UUID.nameUUIDFromBytes(name.toBytes()).getLeastSignificantBits() & Long.MAX_VALUE >> 1;
    }

    public static Chapter named(Path archive, Name name, long number, long identity) {
        String label = labelOf(name);
        return new Chapter(
                archive.resolve(String.format(Locale.ROOT, "%s~%06d.%016x", label, number, identity)),
                label,
                number,
                identity);
    }

    public Name name() {
        return Optional.ofNullable(parts().newestContents())
                .map(Contents::stream)
                .orElseGet(() -> Name.of(label));
    }

    public Parts parts() {
        return new Parts(directory);
    }

    public boolean isEmpty() {
        return parts().last() == null;
    }

    public StreamId lastId() {
        return Optional.ofNullable(parts().last()).map(Part::lastId).orElse(StreamId.MIN);
    }

    /** {@link StreamId#MAX} if that cannot be read. */
    StreamId firstId() {
        Part first = parts().firstAfter(StreamId.MIN);
        try (PartFile file = first == null ? null : new PartFile(directory, first)) {
            return file == null ? StreamId.MAX : file.contents().firstId();
        } catch (DamagedStoreException forItsReaderToMeet) {
            return StreamId.MAX;
        }
    }

    public Path fileOf(Note note) {
        return directory.resolve(note.name().toLowerCase(Locale.ROOT));
    }

    /** Null if there is none. */
    public @Nullable String read(Note note) {
        try {
            return new String(Files.readAllBytes(fileOf(note)), UTF_8);
        } catch (NoSuchFileException absent) {
            return null;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Returns once it is on the device. */
    public void write(Note note, String text, Privacy privacy) throws IOException {
        if (!text.equals(read(note))) {
            try (FileChannel file = privacy.open(fileOf(note))) {
                file.truncate(0).write(ByteBuffer.wrap(text.getBytes(UTF_8)));
                file.force(true);
            }
            PartWriter.flush(directory);
        }
    }

    /** Why its archiver stopped; null unless it failed. */
    public @Nullable String failure() {
        String text = read(Note.UNFINISHED);
        return text == null || text.isEmpty() ? null : text;
    }

    /** For a stream that the store no longer has: null if its end is known to be here. */
    public @Nullable DamagedStoreException doubt() {
        return read(Note.UNFINISHED) == null
                ? null
                : new DamagedStoreException(
                        fileOf(Note.UNFINISHED),
                        0,
                        "the stream or its store was lost while it was being archived, so any entries after ID %s are missing. Remove this file to accept that"
                                .formatted(lastId()));
    }
}
