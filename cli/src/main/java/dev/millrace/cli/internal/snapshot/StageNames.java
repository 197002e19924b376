package dev.millrace.cli.internal.snapshot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.Name;
import java.util.Optional;

/** The names of the streams that a store keeps for its stages. */
public final class StageNames {
    private StageNames() {}

    public static Name journalOf(Name stage) {
        // In this character set, any bytes survive as text.
        return Name.of(("stage:" + new String(stage.toBytes(), ISO_8859_1) + ":journal").getBytes(ISO_8859_1));
    }

    /** The stage whose journal this is, which is also among its readers. */
    public static Optional<ReaderSnapshot> ownerOf(StreamSnapshot stream) {
        return stream.readers().stream()
                .filter(reader ->
                        reader.info().stage() && journalOf(reader.name()).equals(stream.name()))
                .findAny();
    }
}
