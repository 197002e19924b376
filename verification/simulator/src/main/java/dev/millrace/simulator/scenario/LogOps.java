package dev.millrace.simulator.scenario;

import dev.millrace.Entry;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.StreamId;
import dev.millrace.Trim;
import dev.millrace.simulator.model.Fact;
import dev.millrace.simulator.model.Placement;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Reading, trimming and deleting. An entry is named by how far along the stream it is, in percent. */
final class LogOps {
    private LogOps() {}

    static List<Placement> readAll(Client client) {
        MappedStream stream = client.stream();
        long since = client.now();
        List<Entry> entries = client.withoutWaiting(() -> stream.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE));
        return client.model().log().seeAll(entries, StreamId.MIN, since);
    }

    static List<Placement> readAllBackwards(Client client) {
        MappedStream stream = client.stream();
        long since = client.now();
        List<Entry> entries = new ArrayList<>(stream.reverseRange(StreamId.MAX, StreamId.MIN, Integer.MAX_VALUE));
        Collections.reverse(entries);
        return client.model().log().seeAll(entries, StreamId.MIN, since);
    }

    static Optional<Placement> pick(Client client, int percent) {
        List<Placement> content = readAll(client);
        return content.stream()
                .skip(Math.max(0, content.size() - 1) * (long) percent / 100)
                .findFirst();
    }

    static Op read() {
        return new Op("read the stream both ways", client -> {
            readAll(client);
            readAllBackwards(client);
        });
    }

    static Op follow() {
        return new Op("poll a reader", client -> client.withoutWaiting(client.follower()::catchUp));
    }

    static Op trim(int percent) {
        return new Op(
                "trim " + percent + "%",
                client -> pick(client, percent).ifPresent(first -> {
                    Fact trimmed = client.model().log().trimBelow(first.id());
                    client.withoutWaiting(() -> client.stream().trim(Trim.before(first.id())));
                    trimmed.complete();
                }));
    }

    static Op trimAll() {
        return new Op("trim everything", client -> {
            StreamId end = client.stream().lastId().next();
            Fact trimmed = client.model().log().trimBelow(end);
            client.withoutWaiting(() -> client.stream().trim(Trim.before(end)));
            trimmed.complete();
        });
    }

    static Op trimNodes(int percent) {
        return new Op(
                "trim about " + percent + "%",
                client -> pick(client, percent).ifPresent(first -> {
                    client.model().log().trimBelow(first.id());
                    client.withoutWaiting(
                            () -> client.stream().trim(Trim.before(first.id()).approximately()));
                }));
    }

    static Op delete(int percent) {
        return new Op(
                "delete the entry at " + percent + "%",
                client -> pick(client, percent).ifPresent(entry -> {
                    entry.deleted().begin();
                    if (client.withoutWaiting(() -> client.stream().delete(entry.id()))) {
                        entry.deleted().complete();
                    }
                }));
    }

    static Op retainUnacknowledgedAnd(int entries) {
        return new Op("retain " + entries + " entries and all that is unacknowledged", client -> {
            client.model().log().retain(entries, client.model().group()::mayBeAcknowledged);
            client.stream()
                    .configure(settings -> settings.withRetainEntries(entries).withKeepUnacknowledged(true));
        });
    }

    static Op raiseLastId() {
        return new Op("raise the last ID", client -> {
            client.closeWriter();
            client.machine().elapse(Duration.ofSeconds(1));
            try {
                client.stream().setLastId(new StreamId(client.machine().millis(), 7), null, null);
            } catch (MillraceException e) {
                // Another actor may have appended a higher one meanwhile.
                if (e.reason() != MillraceException.Reason.ID_TOO_SMALL) {
                    throw e;
                }
            }
        });
    }
}
