package dev.millrace.cli.internal.load;

import dev.millrace.EntryBuilder;
import dev.millrace.Field;
import dev.millrace.StreamId;
import dev.millrace.StreamWriter;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.shell.Progress;
import dev.millrace.internal.text.Units;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The second pass: appends the rows that the survey accepted. */
final class Loader {
    private final StreamWriter writer;
    private final boolean keepsIds;
    private final @Nullable Pacer pacer;
    private long appended;

    Loader(StreamWriter writer, boolean keepsIds, @Nullable Pacer pacer) {
        this.writer = writer;
        this.keepsIds = keepsIds;
        this.pacer = pacer;
        if (keepsIds) {
            // Others' entries would take IDs from the clock, above those that the file still has to bring.
            writer.drainOnlyWhenAsked();
        }
    }

    /** Appends {@code count} rows, and no more even if the file has grown since it was checked. */
    void load(RowReader rows, long count, Progress progress) {
        progress.measure(() -> appended, count);
        try {
            while (appended < count) {
                Row row = rows.next();
                if (row == null) {
                    throw new Failure("The file became shorter after it was checked.");
                }
                append(row);
                appended++;
                progress.advance();
            }
        } catch (IOException | RuntimeException e) {
            throw new Failure(
                    "The import stopped after %s of %s, with the stream at %s. %s"
                            .formatted(
                                    Units.count(appended), Units.entries(count), writer.lastId(), Failure.describe(e)),
                    e);
        }
    }

    private void append(Row row) {
        StreamId id = row.id();
        if (pacer != null && id != null) {
            pacer.await(id, this::drainOthers);
        }
        EntryBuilder entry = keepsIds && id != null ? writer.begin(id) : writer.begin();
        for (int i = 0; i < row.items().size(); i += 2) {
            entry.put(Field.of(row.items().get(i)), row.items().get(i + 1));
        }
        entry.commit();
        drainOthers();
    }

    private void drainOthers() {
        if (!keepsIds) {
            writer.drain();
        }
    }
}
