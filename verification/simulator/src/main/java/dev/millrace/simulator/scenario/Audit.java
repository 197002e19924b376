package dev.millrace.simulator.scenario;

import static dev.millrace.simulator.model.Violation.require;

import dev.millrace.ConsumerInfo;
import dev.millrace.EntryBuilder;
import dev.millrace.GroupInfo;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.PendingEntry;
import dev.millrace.PendingQuery;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.Verification;
import dev.millrace.simulator.model.Message;
import dev.millrace.simulator.model.Model;
import dev.millrace.simulator.model.Placement;
import dev.millrace.simulator.model.Violation;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A new process, alone with the store, checks what is there and that everything still works. */
final class Audit {
    private static final int ALL = 10_000;

    private final Client client;
    private final Model model;

    private Audit(Client client) {
        this.client = client;
        this.model = client.model();
    }

    /** {@code beforePowerLoss} is what the stream held when the power failed, or nothing. */
    static Op after(List<Placement> beforePowerLoss) {
        return new Op("audit", client -> new Audit(client).run(beforePowerLoss));
    }

    private void run(List<Placement> beforePowerLoss) {
        checkFiles();
        checkNames();

        perform(StoreOps.createMain(), StoreOps.useSpares());
        checkPrefix(beforePowerLoss, checkLog());
        for (ConsumerInfo consumer : client.group().consumers()) {
            require(consumer.seenAtMillis() > 0, "%s was last seen in 1970", consumer.name());
        }
        model.group().checkPending(pending(), client.stream().lastId());
        if (client.stream().settings().maxBacklog() > 0) {
            perform(PolicyOps.limitBacklog(0));
        }
        model.lanes().forEach(this::resend);
        perform(AppendOps.drain(1), AppendOps.append(2, AppendOps.SMALL), AppendOps.append(1, AppendOps.LARGE));
        perform(AppendOps.closeWriter());
        model.keyed().keySet().forEach(key -> perform(AppendOps.addOnce(key, 0)));
        List<Placement> content = checkLog();
        model.lanes().forEach(this::checkLane);
        drainGroup();
        model.group()
                .checkSettled(
                        content,
                        client.group().deadLetters(StreamId.MIN, ALL),
                        client.group().info().trimmedUnread() + client.group().trimmedPending());
        KeyOps.audit(client);
        ScheduleOps.audit(client);
        StageOps.audit(client);
        JoinOps.audit(client);
        ValueOps.audit(client);
        TransactionOps.audit(client);
        LatestOps.audit(client);
    }

    private void perform(Op... ops) {
        client.run(List.of(ops));
    }

    /** Before anything is recovered, unless the store was made too late to have a header. */
    private void checkFiles() {
        Path directory = client.machine().directory();
        if (Files.exists(directory.resolve("store"))) {
            Verification found = StreamStore.verify(directory);
            require(found.isSound(), "verify reports %s", found.problems());
        }
    }

    private void checkNames() {
        client.store()
                .streamNames()
                .forEach(name -> client.store().findStream(name).ifPresent(MappedStream::length));
        for (String name : List.of(Client.STREAM, StoreOps.SPARE_STREAM)) {
            model.lifetime(name).check(name, client.store().findStream(name).isPresent());
        }
        Optional<MappedStream> stream = client.store().findStream(Client.STREAM);
        for (String name : List.of(Client.GROUP, StoreOps.SPARE_GROUP)) {
            model.lifetime(name)
                    .check(
                            name,
                            stream.flatMap(found -> found.findGroup(Name.of(name)))
                                    .isPresent());
        }
    }

    private List<Placement> checkLog() {
        MappedStream stream = client.stream();
        List<Placement> content = LogOps.readAll(client);
        require(content.equals(LogOps.readAllBackwards(client)), "the stream reads differently backwards");
        try (StreamReader reader = stream.readerAfter(StreamId.MIN)) {
            require(content.equals(new Follower(reader, model).catchUp()), "a reader and a range disagree");
        }
        require(stream.length() == content.size(), "the length is %d with %d entries", stream.length(), content.size());
        for (Placement entry : content) {
            require(stream.range(entry.id(), entry.id(), 2, found -> {}) == 1, "the index does not find %s", entry);
        }
        model.log().checkBatches(content);
        return content;
    }

    private void checkPrefix(List<Placement> before, List<Placement> content) {
        Set<Placement> kept = new HashSet<>(content);
        StreamId last = content.isEmpty()
                ? StreamId.MIN
                : content.get(content.size() - 1).id();
        for (Placement entry : before) {
            require(kept.contains(entry) || entry.id().compareTo(last) > 0, "recovery left a hole at %s", entry);
        }
    }

    /** Sends all that the producer ever tried, as one that remembers nothing would. */
    private void resend(String name, List<Message> lane) {
        StreamProducer producer = client.producer(name);
        for (int number = 1; number <= lane.size(); number++) {
            Message message = lane.get(number - 1);
            perform(AppendOps.drain(1));
            long result = producer.begin(number).putAll(message.fields()).commit();
            require(
                    result == EntryBuilder.DUPLICATE || !message.accepted().isCertain(),
                    "its lane accepted %s, and has lost it",
                    message);
            message.accepted().complete();
        }
    }

    private void checkLane(String name, List<Message> lane) {
        StreamId previous = StreamId.MIN;
        for (Message message : lane) {
            Placement placement = message.placement();
            if (placement == null
                    || !(placement.stored().isCertain() || model.log().mayBeGone(placement))) {
                throw new Violation("its lane accepted " + message + ", and it never reached the stream", null);
            }
            require(placement.id().compareTo(previous) > 0, "%s is out of its producer's order", placement);
            previous = placement.id();
        }
        require(client.producer(name).lastSequenced() == lane.size(), "producer %s is told the wrong number", name);
    }

    private void drainGroup() {
        client.consumer();
        perform(StoreOps.housekeep(2));
        pollUntilIdle();
        boolean takesOver = client.group().settings().takeoverOnDeath();
        for (PendingEntry record : pending()) {
            require(record.owner() != null, "%s was released, and is never delivered", record.id());
            require(client.group().settings().idleTimeout().isZero(), "%s outlasts the idle time-out", record.id());
            require(
                    !takesOver || !model.attached().contains(record.owner()),
                    "%s stays with a dead consumer",
                    record.id());
        }
        perform(GroupOps.claim(ALL, GroupOps.Handling.ACK), StoreOps.housekeep(2));
        GroupInfo info = client.group().info();
        require(info.pending() == 0 && info.lag() == 0, "the group is wedged: %s", info);
    }

    // One empty poll may only have finished a walk over the released entries.
    private void pollUntilIdle() {
        for (int idle = 0; idle < 2; ) {
            idle = GroupOps.poll(client, ALL, GroupOps.Handling.ACK) == 0 ? idle + 1 : 0;
        }
    }

    private List<PendingEntry> pending() {
        return client.group().pending(PendingQuery.all());
    }
}
