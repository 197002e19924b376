package dev.millrace.cli.internal.migrate;

import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.cli.internal.shell.Failure;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A reply from either side, so that two can be compared. Its value is a {@link Name}, a {@link Long}, a list of answers, or null. */
record Answer(@Nullable Object value) {
    Name name() {
        return (Name) Objects.requireNonNull(value);
    }

    StreamId id() {
        return StreamId.parse(name().toString());
    }

    long number() {
        return (Long) Objects.requireNonNull(value);
    }

    List<Answer> items() {
        return value == null
                ? List.of()
                : ((List<?>) value).stream().map(Answer.class::cast).toList();
    }

    Answer get(int index) {
        return (Answer) ((List<?>) Objects.requireNonNull(value)).get(index);
    }

    long bytes() {
        return value instanceof Name name
                ? name.toBytes().length
                : value instanceof List<?>
                        ? items().stream().mapToLong(Answer::bytes).sum()
                        : 0;
    }

    /** From names and values in turn. An older Redis leaves some out. */
    Optional<Answer> find(String field) {
        List<Answer> items = items();
        return IntStream.range(0, items.size() / 2)
                .filter(pair -> items.get(2 * pair).name().toString().equals(field))
                .mapToObj(pair -> items.get(2 * pair + 1))
                .filter(found -> found.value != null)
                .findFirst();
    }

    Answer get(String field) {
        return find(field)
                .orElseThrow(() -> new Failure("A reply has no '%s'. Use Redis 6.2 or later.".formatted(field)));
    }
}
