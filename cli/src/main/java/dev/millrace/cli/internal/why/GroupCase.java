package dev.millrace.cli.internal.why;

import dev.millrace.ConsumerGroup;
import dev.millrace.ConsumerInfo;
import dev.millrace.Name;
import dev.millrace.RoleHolder;
import dev.millrace.cli.internal.snapshot.Change;
import dev.millrace.cli.internal.snapshot.GroupSnapshot;
import dev.millrace.cli.internal.snapshot.StreamSnapshot;
import dev.millrace.internal.text.Units;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One group under examination, and the phrases that its findings share. */
record GroupCase(Inquiry inquiry, Change<StreamSnapshot> streamChange, Change<GroupSnapshot> change) {
    Name stream() {
        return streamChange.now().name();
    }

    GroupSnapshot group() {
        return change.now();
    }

    Thresholds thresholds() {
        return inquiry.thresholds;
    }

    /** Asks the group itself, as it is now. One that has just been deleted answers nothing. */
    <T> List<T> ask(Function<ConsumerGroup, List<T>> question) {
        return inquiry.store
                .findStream(stream())
                .flatMap(stream -> stream.findGroup(group().name()))
                .map(question)
                .orElse(List.of());
    }

    void add(
            Severity severity,
            Finding.Kind kind,
            @Nullable Name consumer,
            String message,
            String advice,
            @Nullable String command) {
        inquiry.add(new Finding(
                severity, kind, new Finding.Subject(stream(), group().name(), consumer), message, advice, command));
    }

    /** The command that changes one of the group's settings. */
    String configure(String assignment) {
        return inquiry.command("config", stream(), "--group", group().name(), assignment);
    }

    /** If IDs are not times, a group is behind when it has not reached what was there at the first sample. */
    boolean isBehind() {
        OptionalLong millis = group().unreadMillis();
        return group().info().lag() > group().waiting()
                && (millis.isPresent()
                        ? millis.getAsLong() >= thresholds().maxLag.toMillis()
                        : group().info()
                                        .lastDeliveredId()
                                        .compareTo(streamChange.before().lastId())
                                < 0);
    }

    /** Whether the in-flight limit keeps waiting entries from this consumer. */
    boolean isHeldByLimit(ConsumerInfo consumer) {
        int limit = group().settings().maxInFlight();
        boolean waiting = isBehind()
                || (change.before().info().lag() > 0
                        && change.growth(each -> each.info().entriesRead()) == 0);
        return limit > 0 && consumer.pending() >= limit && waiting && isPresent(consumer);
    }

    /** As in "group 'risk' on 'orders'". */
    String title() {
        return "group '%s' on '%s'".formatted(group().name(), stream());
    }

    /** As in "Consumer 'w1' (process 7 on host) of group 'risk' on 'orders'". */
    String title(ConsumerInfo consumer) {
        RoleHolder holder = consumer.holder();
        return "Consumer '%s'%s of %s"
                .formatted(consumer.name(), holder == null ? "" : " (" + Inquiry.process(holder) + ")", title());
    }

    /** Whether the consumer is attached and alive, or has lately asked for entries without attaching, as Redis clients do. */
    boolean isPresent(ConsumerInfo consumer) {
        RoleHolder holder = consumer.holder();
        return holder == null ? silentMillis(consumer) < thresholds().stuckAfter.toMillis() : holder.alive();
    }

    long silentMillis(ConsumerInfo consumer) {
        return Math.max(0, group().takenAtMillis() - consumer.seenAtMillis());
    }

    /** As in "12 entries (3.0 s) behind", or "up to date". */
    static String position(GroupSnapshot group) {
        if (group.info().lag() == 0) {
            return "up to date";
        }
        OptionalLong millis = group.lagMillis();
        return Units.entries(group.info().lag())
                + (millis.isPresent() ? " (" + Units.time(millis.getAsLong()) + ")" : "") + " behind";
    }
}
