package dev.millrace.cli.internal.migrate;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Commands whose replies nobody needs, sent many at a time. Closing it sends the rest. */
final class Batch implements AutoCloseable {
    private static final int MOST_COMMANDS = 1024;
    private static final int ENOUGH_BYTES = 4 << 20;

    private final Side side;
    private final List<List<Object>> commands = new ArrayList<>();
    private long bytes;
    private long count;

    Batch(Side side) {
        this.side = side;
    }

    void add(Object... command) {
        commands.add(List.of(command));
        count++;
        bytes += Stream.of(command)
                .mapToLong(word -> word instanceof byte[] value ? value.length : 0)
                .sum();
        if (commands.size() == MOST_COMMANDS || bytes > ENOUGH_BYTES) {
            close();
        }
    }

    long count() {
        return count;
    }

    @Override
    public void close() {
        List<List<Object>> sent = List.copyOf(commands);
        commands.clear();
        bytes = 0;
        side.runAll(sent);
    }
}
