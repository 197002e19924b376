package dev.millrace.simulator.scenario;

import dev.millrace.AppendOptions;
import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.RoleHeldException;
import dev.millrace.Sequencer;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamWriter;
import dev.millrace.simulator.model.LogModel;
import dev.millrace.simulator.model.Message;
import dev.millrace.simulator.model.Model;
import dev.millrace.simulator.model.Violation;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The ways into the stream. */
final class AppendOps {
    static final int SMALL = 30;
    /** Spans pages, is written in place, and three fill a segment. */
    static final int LARGE = 8000;

    private AppendOps() {}

    static Op append(int count, int bytes) {
        return new Op("append " + count + " of " + bytes + " bytes", client -> {
            StreamWriter writer = client.writer();
            for (int i = 0; i < count; i++) {
                Message message = client.model().log().newMessage(bytes);
                client.model().log().place(message, commit(client, writer, message));
            }
        });
    }

    private static StreamId commit(Client client, StreamWriter writer, Message message) {
        client.machine().elapse(Duration.ofMillis(client.machine().chance().nextInt(2)));
        client.withoutWaiting(() -> message.putTo(writer.begin()).commit());
        return writer.lastId();
    }

    static Op abort(int bytes) {
        return new Op("begin an entry and abort it", client -> {
            StreamWriter writer = client.writer();
            Message message = client.model().log().newMessage(bytes);
            message.withdraw();
            message.putTo(writer.begin()).abort();
        });
    }

    static Op batch(int count, int bytes) {
        return new Op("commit a batch of " + count + " of " + bytes + " bytes", client -> {
            StreamWriter writer = client.writer();
            LogModel log = client.model().log();
            List<Message> batch =
                    Stream.generate(() -> log.newMessage(bytes)).limit(count).toList();
            log.batch(batch);
            writer.beginBatch();
            batch.forEach(message -> commit(client, writer, message));
            writer.commitBatch();
            log.place(batch.get(count - 1), writer.lastId());
            LogOps.readAll(client);
        });
    }

    static Op abortBatch(int count, int bytes) {
        return new Op("abort a batch of " + count + " of " + bytes + " bytes", client -> {
            StreamWriter writer = client.writer();
            writer.beginBatch();
            for (int i = 0; i < count; i++) {
                Message message = client.model().log().newMessage(bytes);
                message.withdraw();
                commit(client, writer, message);
            }
            writer.abortBatch();
        });
    }

    /** Every other entry is too large, and the caller carries on. */
    static Op failBatch() {
        return new Op("commit a batch in which an entry has failed", client -> {
            StreamWriter writer = client.writer();
            writer.beginBatch();
            for (int leg = 0; leg < 2; leg++) {
                Message message = client.model().log().newMessage(SMALL);
                message.withdraw();
                commit(client, writer, message);
                try {
                    writer.begin().claim(Field.of("huge"), Integer.MAX_VALUE / 2);
                } catch (MillraceException tooLarge) {
                    // Carry on.
                }
            }
            try {
                writer.commitBatch();
            } catch (IllegalStateException expected) {
                return;
            }
            throw new Violation("a batch was committed without one of its entries", null);
        });
    }

    static Op closeProducer(String name) {
        return new Op("close the producer " + name, client -> client.closeProducer(name));
    }

    static Op closeWriter() {
        return new Op("close the writer", Client::closeWriter);
    }

    /** Borrows the writer role, or is relayed by its holder. */
    static Op add(int bytes) {
        return new Op("append from any process", client -> {
            MappedStream stream = client.stream();
            Message message = client.model().log().newMessage(bytes);
            try {
                add(client, stream, message, AppendOptions.defaults());
            } catch (RoleHeldException e) {
                message.withdraw();
                throw e;
            }
        });
    }

    static Op addOnce(String key, int bytes) {
        return new Op("append with the key " + key, client -> {
            Model model = client.model();
            Message message =
                    model.keyed().computeIfAbsent(key, absent -> model.log().newMessage(bytes));
            add(
                    client,
                    client.stream(),
                    message,
                    AppendOptions.defaults().withIdempotencyKey(Name.of("feed"), Name.of(key)));
        });
    }

    private static void add(Client client, MappedStream stream, Message message, AppendOptions options) {
        try {
            client.model().log().place(message, stream.append(message.fields(), options));
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.OUTCOME_UNKNOWN
                    || !client.machine().scheduler().isRacing()) {
                throw e;
            }
        }
    }

    /** Goes on from the lane's last number, as a restarted producer would. */
    static Op produce(String name, int count, int bytes) {
        return new Op("send " + count + " as producer " + name, client -> {
            StreamProducer producer = client.producer(name);
            List<Message> lane = client.model().lanes().computeIfAbsent(name, absent -> new ArrayList<>());
            for (int i = 0; i < count; i++) {
                int number = (int) producer.lastAccepted() + 1;
                Violation.require(number <= lane.size() + 1, "producer %s has accepted more than was sent", name);
                if (number > lane.size()) {
                    lane.add(client.model().log().newMessage(bytes));
                }
                Message message = lane.get(number - 1);
                Violation.require(!message.accepted().isCertain(), "its lane accepted %s, and has lost it", message);
                if (client.withoutWaiting(
                                () -> message.putTo(producer.begin(number)).tryCommit())
                        > 0) {
                    message.accepted().complete();
                }
            }
        });
    }

    static Op receipts(String name) {
        return new Op("read the receipts of producer " + name, client -> {
            List<Message> lane = client.model().lanes().getOrDefault(name, List.of());
            client.producer(name)
                    .pollReceipts(
                            (number, millis, sequence) -> client.model()
                                    .log()
                                    .place(lane.get((int) number - 1), new StreamId(millis, sequence)),
                            Integer.MAX_VALUE);
        });
    }

    /** Lets the others run between rounds, so that a relayed append can be answered. */
    static Op drain(int rounds) {
        return new Op("drain the lanes", client -> {
            StreamWriter writer = client.writer();
            for (int round = 0; round < rounds; round++) {
                if (round > 0) {
                    client.machine().sleep(Duration.ofMillis(1));
                }
                client.withoutWaiting(writer::drain);
            }
        });
    }

    static Op sequence() {
        return new Op("run a sequencer", client -> {
            try (Sequencer sequencer = client.stream().sequencer()) {
                sequencer.doWork();
            }
        });
    }
}
