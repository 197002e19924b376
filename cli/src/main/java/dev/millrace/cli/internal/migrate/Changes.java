package dev.millrace.cli.internal.migrate;

import dev.millrace.cli.internal.shell.Failure;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The only way in which a copy is changed. It sends many commands at a time, and keeps the {@link Mark} true. */
final class Changes {
    private static final int MOST_COMMANDS = 1024;

    private final StreamAt copy;
    private final Origin origin;
    private final List<List<Object>> commands = new ArrayList<>();
    private final List<String> states = new ArrayList<>();
    private Digest sent;
    private Digest planned;
    private boolean isChecked;
    private long bytes;
    private long count;

    Changes(StreamAt copy, Origin origin, Digest state) {
        this.copy = copy;
        this.origin = origin;
        sent = state;
        planned = state;
    }

    static Failure changed(StreamAt copy) {
        return new Failure(
                "The target's stream '%s' has changed since it was copied, and copying again would undo that. Leave it out, or delete or rename it there."
                        .formatted(copy.key()));
    }

    /** Plans a command that takes the facts {@code before} from the copy, and gives it those {@code after}. */
    void add(Digest before, Digest after, Object... command) {
        planned = planned.minus(before).plus(after);
        states.add(Mark.stateOf(planned));
        commands.add(List.of(command));
        count++;
        bytes += Stream.of(command)
                .mapToLong(word -> word instanceof byte[] value ? value.length : 0)
                .sum();
        if (commands.size() == MOST_COMMANDS || bytes > Side.PAGE_BYTES) {
            send();
        }
    }

    long count() {
        return count;
    }

    void requireUnchanged() {
        if (!copy.type().equals("stream") || copy.outline() != sent.outline()) {
            throw changed(copy);
        }
    }

    /** Sends the rest. Whatever is planned next is checked again. */
    void flush() {
        send();
        isChecked = false;
    }

    private void send() {
        if (commands.isEmpty()) {
            return;
        }
        // After the reads that the plan rests on, or a client's acknowledgement could pass for a missing record.
        if (!isChecked) {
            requireUnchanged();
            isChecked = true;
        }
        states.add(Mark.stateOf(sent));
        commands.add(0, new Mark(origin, states).command(copy.key()));
        commands.add(markOf(planned));
        List<List<Object>> batch = List.copyOf(commands);
        commands.clear();
        states.clear();
        bytes = 0;
        // XCLAIM names no entry if it has been deleted, and then drops its record, which was not the plan.
        if (copy.side().change(batch).contains(new Answer(List.of()))) {
            planned = new Digest(planned.entries(), copy.outline());
            copy.side().change(List.of(markOf(planned)));
        }
        sent = planned;
    }

    private List<Object> markOf(Digest state) {
        return new Mark(origin, List.of(Mark.stateOf(state))).command(copy.key());
    }
}
