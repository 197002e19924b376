package dev.millrace.simulator.scenario;

import dev.millrace.AppendOptions;
import dev.millrace.Entry;
import dev.millrace.Fields;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.ReadOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.simulator.model.Fact;
import dev.millrace.simulator.model.Violation;
import java.time.Duration;
import java.util.List;
import org.agrona.concurrent.Agent;

/** Opening, closing, syncing and housekeeping, and the lives of streams and groups. */
final class StoreOps {
    static final String SPARE_STREAM = "spare-stream";
    static final String SPARE_GROUP = "spare-group";

    // As small as they go, so that a few entries cross nodes and segments and fill a lane.
    static final StreamSettings SETTINGS = StreamSettings.defaults()
            .withNodeMaxEntries(3)
            .withMaxSegmentBytes(32 << 10)
            .withLaneCapacity(8)
            .withIdempotenceWindow(Duration.ofDays(1));

    private StoreOps() {}

    static Op createMain() {
        return new Op("create the stream and its group", client -> {
            createStream(client, Client.STREAM);
            createGroup(client, Client.GROUP);
        });
    }

    static Op reserve(int bytes) {
        return new Op("reserve " + bytes + " bytes", client -> client.stream().reserve(bytes));
    }

    static Op createBareSpare() {
        return new Op("create a spare stream", client -> createStream(client, SPARE_STREAM));
    }

    static Op createSpares() {
        return new Op("create a spare stream and group", client -> {
            createStream(client, SPARE_STREAM);
            createGroup(client, SPARE_GROUP);
        });
    }

    private static void createStream(Client client, String name) {
        change(client.model().lifetime(name).created(), () -> client.store().stream(Name.of(name), SETTINGS));
    }

    private static void createGroup(Client client, String name) {
        change(
                client.model().lifetime(name).created(),
                () -> ignoring(
                        MillraceException.Reason.GROUP_EXISTS,
                        () -> client.stream().createGroup(name, StreamId.MIN)));
    }

    static Op deleteSpares() {
        return new Op("delete the spare stream and group", client -> {
            change(
                    client.model().lifetime(SPARE_GROUP).deleted(),
                    () -> client.stream().deleteGroup(Name.of(SPARE_GROUP)));
            deleteBareSpare().action().accept(client);
        });
    }

    static Op deleteBareSpare() {
        return new Op(
                "delete the spare stream",
                client -> change(
                        client.model().lifetime(SPARE_STREAM).deleted(),
                        () -> client.store().deleteStream(Name.of(SPARE_STREAM))));
    }

    static Op createSpareGroup() {
        return new Op("create a spare group", client -> createGroup(client, SPARE_GROUP));
    }

    static Op flushNames() {
        return new Op("sync the store", client -> client.store().sync());
    }

    private static void change(Fact fact, Runnable call) {
        fact.begin();
        call.run();
        fact.complete();
    }

    /** They work, or say that they have been deleted. */
    static Op useSpares() {
        return new Op("use the spare stream and group", client -> {
            ignoring(
                    MillraceException.Reason.DELETED,
                    () -> client.stream()
                            .findGroup(Name.of(SPARE_GROUP))
                            .ifPresent(group -> group.read(
                                    client.consumerName(),
                                    ReadOptions.defaults().withCount(2))));
            ignoring(
                    MillraceException.Reason.DELETED,
                    () -> client.store().findStream(SPARE_STREAM).ifPresent(stream -> {
                        Fields fields = Fields.of("text", "x".repeat(3 * AppendOps.LARGE));
                        stream.tryAppend(fields, AppendOptions.defaults())
                                .ifPresent(id -> Violation.require(
                                        stream.range(id, id, 1).equals(List.of(new Entry(id, fields))),
                                        "the spare stream lost %s",
                                        id));
                    }));
        });
    }

    private static void ignoring(MillraceException.Reason reason, Runnable call) {
        try {
            call.run();
        } catch (MillraceException e) {
            if (e.reason() != reason) {
                throw e;
            }
        }
    }

    static Op syncAll() {
        return new Op("sync every stream and value", client -> {
            long since = client.now();
            client.store()
                    .streamNames()
                    .forEach(name -> client.store().stream(name).sync());
            client.store().sync();
            client.model().timeline().synced(since);
        });
    }

    static Op sync() {
        return new Op("sync", client -> {
            long since = client.now();
            client.stream().sync();
            client.model().timeline().synced(since);
        });
    }

    /** What hot threads have asked for. No time passes, so there is no periodic sync. */
    static Op chores() {
        return new Op("do the chores", client -> work(client, Duration.ZERO));
    }

    static Op housekeep(int seconds) {
        return new Op("keep house for " + seconds + " s", client -> {
            for (int second = 0; second < seconds; second++) {
                work(client, Duration.ofSeconds(1));
            }
        });
    }

    private static void work(Client client, Duration after) {
        client.stream();
        Agent housekeeper = client.housekeeper();
        client.machine().elapse(after);
        try {
            housekeeper.doWork();
        } catch (Exception e) {
            throw new Violation("the housekeeper threw " + e, e);
        }
    }

    static Op close() {
        return new Op("close the store", Client::close);
    }
}
