package dev.millrace.archive.internal;

import dev.millrace.StreamId;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One file of a stream's archive: {@code <day>/<first ordinal>_<last ordinal>_<last ID>.mra}. Its name says what it holds, so that a seek opens
 * only one, and a file that is damaged or missing can be described. The day is that of its last ID, in UTC.
 */
public record Part(long firstOrdinal, long lastOrdinal, StreamId lastId) {
    private static final Pattern NAME = Pattern.compile("([0-9]{15})_([0-9]{15})_([0-9]{1,20}-[0-9]{1,20})\\.mra");
    private static final long LAST_DAY = LocalDate.of(9999, 12, 31).toEpochDay();

    /** IDs need not be times. Those beyond the year 9999 share its last day. */
    public static long dayOf(long idMillis) {
        return Math.min(Long.divideUnsigned(idMillis, TimeUnit.DAYS.toMillis(1)), LAST_DAY);
    }

    static String directoryOf(long idMillis) {
        return LocalDate.ofEpochDay(dayOf(idMillis)).toString();
    }

    static Optional<Part> parse(String name) {
        Matcher parts = NAME.matcher(name);
        try {
            return parts.matches()
                    ? Optional.of(new Part(
                            Long.parseLong(parts.group(1)),
                            Long.parseLong(parts.group(2)),
                            StreamId.parse(parts.group(3))))
                    : Optional.empty();
        } catch (IllegalArgumentException notOurs) {
            return Optional.empty();
        }
    }

    public String day() {
        return directoryOf(lastId.millis());
    }

    public Path in(Path stream) {
        return stream.resolve(day())
                .resolve(String.format(Locale.ROOT, "%015d_%015d_%s.mra", firstOrdinal, lastOrdinal, lastId));
    }

    PacketWriter writeTo(PacketWriter packet) {
        return packet.put(firstOrdinal).put(lastOrdinal).put(lastId);
    }

    static Part read(PacketReader packet) {
        return new Part(packet.number(), packet.number(), packet.id());
    }
}
