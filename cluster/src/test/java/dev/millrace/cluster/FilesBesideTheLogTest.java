package dev.millrace.cluster;

import static dev.millrace.cluster.Entries.assertRefused;
import static dev.millrace.cluster.Entries.numbered;
import static dev.millrace.cluster.Entries.numbersIn;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.ScheduledEntry;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.Value;
import dev.millrace.cluster.internal.state.CannotApply;
import dev.millrace.cluster.internal.state.Envelope;
import dev.millrace.cluster.internal.state.Genesis;
import dev.millrace.cluster.internal.state.Machine;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.context.StoreContext;
import dev.millrace.internal.files.StoreHeader;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.node.Replies;
import dev.millrace.internal.replica.Replica;
import dev.millrace.internal.replica.ReplicaStream;
import dev.millrace.internal.values.ValueStore;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Values and scheduled entries are in a member's files, which a replay finds anywhere between the snapshot and the log's end. */
class FilesBesideTheLogTest {
    private static final Name STREAM = Name.of("timed");
    private static final long START = 1_800_000_000_000L;

    @TempDir
    Path root;

    /** A member's state machine on its store, with the test in the place of Aeron. */
    static final class Applied implements AutoCloseable {
        final StreamStore store;
        final Machine machine;
        PacketWriter reply = new PacketWriter();

        Applied(Path directory, byte @Nullable [] snapshot) {
            StoreOptions options =
                    StoreOptions.defaults().withCallerHousekeeping(true).withClock(() -> START);
            try (StreamStore plain = StreamStore.open(directory, options)) {
                Replica.mark(plain, true);
            }
            store = StreamStore.open(directory, options);
            Replica replica = new Replica(store);
            replica.nodeFile().confirm(System.nanoTime());
            machine = new Machine(replica, 0, 1, 7, (token, request, answer) -> reply = answer);
            machine.load(new PacketReader(snapshot != null ? snapshot : Genesis.of(replica, 1)));
        }

        PacketReader apply(Logged logged) {
            machine.apply(
                    logged.timeMillis,
                    new Envelope(0, Envelope.Kind.LAST, 0, machine.member(0).number() + 1, 0, 0),
                    new PacketReader(new PacketWriter()
                            .put(1)
                            .put(logged.command.toBytes())
                            .toBytes()));
            return Replies.open(reply.toBytes());
        }

        byte[] snapshot() {
            PacketWriter snapshot = new PacketWriter();
            machine.save(snapshot);
            return snapshot.toBytes();
        }

        List<Object> content() {
            MappedStream stream = store.findStream(STREAM).orElseThrow();
            return List.of(
                    stream.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE),
                    stream.scheduled(Integer.MAX_VALUE),
                    store.values().keys().stream()
                            .sorted()
                            .map(key -> Map.entry(key, store.values().get(key)))
                            .toList());
        }

        @Override
        public void close() {
            machine.close();
            store.close();
        }
    }

    record Logged(long timeMillis, PacketWriter command) {}

    private static PacketWriter create() {
        return Command.CREATE.begin().put(STREAM).put(SettingsCodec.encode(StreamSettings.defaults()));
    }

    private static Optional<Value> anyValue(Random random) {
        int kind = random.nextInt(4);
        return kind == 0 ? Optional.empty() : Optional.of(Value.of(new byte[kind * 5000]));
    }

    @Test
    void idsRiseAcrossStreamsWithinAMillisecondAndAcrossASnapshot() {
        List<StreamId> ids = new ArrayList<>();
        byte[] snapshot;
        try (Applied member = new Applied(root, null)) {
            for (String name : List.of("a", "b")) {
                member.apply(new Logged(
                        START,
                        Command.CREATE
                                .begin()
                                .put(Name.of(name))
                                .put(SettingsCodec.encode(StreamSettings.defaults()))));
            }
            List.of("a", "a", "b", "a").forEach(name -> ids.add(append(member, name, START)));
            snapshot = member.snapshot();
        }
        try (Applied member = new Applied(root, snapshot)) {
            ids.add(append(member, "b", START - 5));
            ids.add(append(member, "a", START + 1));
        }

        assertThat(ids).map(id -> id.timeNanos() - START * 1_000_000).containsExactly(0L, 1L, 2L, 3L, 4L, 1_000_000L);
    }

    private static StreamId append(Applied member, String stream, long timeMillis) {
        long identity = member.store.findStream(stream).orElseThrow().identity();
        PacketWriter command =
                Command.APPEND.begin(identity).put(numbered(1)).put(new long[0]).put(false);
        return member.apply(new Logged(timeMillis, command)).id();
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void aReplayGivesTheSameStoreHoweverFarItsFilesHadCome(long seed) {
        Random random = new Random(seed);
        List<Logged> log = new ArrayList<>(List.of(new Logged(START, create())));
        Map<Long, Long> numbers = new LinkedHashMap<>();
        Set<Long> cancelled = new HashSet<>();
        byte[] snapshot = null;
        List<Object> content;
        try (Applied leader = new Applied(root.resolve("leader"), null)) {
            leader.apply(log.get(0));
            MappedStream stream = leader.store.findStream(STREAM).orElseThrow();
            // Each is logged some commands after it was proposed.
            Deque<PacketWriter> proposed = new ArrayDeque<>();
            for (int step = 1; step <= 600; step++) {
                long now = START + step;
                List<Long> tickets = List.copyOf(numbers.keySet());
                long ticket = tickets.isEmpty() ? 0 : tickets.get(Math.max(0, tickets.size() - 1 - random.nextInt(6)));
                Optional.ofNullable(random.nextInt(5) == 0 ? leader.machine.proposeDue(now) : null)
                        .ifPresent(proposed::add);
                int kind = random.nextInt(4);
                log.add(new Logged(
                        now,
                        switch (kind) {
                            case 0 ->
                                Command.SCHEDULE
                                        .begin(stream.identity())
                                        .put(numbered(step))
                                        .put(now + random.nextInt(30));
                            case 1 -> Command.CANCEL.begin(stream.identity()).put(ticket);
                            case 2 -> Objects.requireNonNullElseGet(proposed.poll(), FilesBesideTheLogTest::create);
                            default ->
                                Command.EXCHANGE_VALUE
                                        .begin()
                                        .put(Name.of("k" + random.nextInt(3)))
                                        .put(anyValue(random))
                                        .put(anyValue(random));
                        }));
                PacketReader reply = leader.apply(log.get(step));
                if (kind == 0) {
                    numbers.put(reply.number(), (long) step);
                } else if (kind == 1 && reply.flag()) {
                    cancelled.add(numbers.get(ticket));
                }
                snapshot = step == 100 ? leader.snapshot() : snapshot;
            }
            content = leader.content();

            List<Long> fates = new ArrayList<>(cancelled);
            fates.addAll(numbersIn(stream));
            stream.scheduled(999).forEach(entry -> fates.add(numbers.get(entry.ticket())));
            assertThat(fates).containsExactlyInAnyOrderElementsOf(numbers.values());
            assertThat(List.of(cancelled, numbersIn(stream))).allMatch(some -> some.size() > 20);
        }

        for (int reached : new int[] {100, 101 + random.nextInt(499), 600}) {
            Path directory = root.resolve("reached-" + reached);
            try (Applied follower = new Applied(directory, null)) {
                log.subList(0, reached + 1).forEach(follower::apply);
            }
            try (Applied restarted = new Applied(directory, snapshot)) {
                log.subList(101, log.size()).forEach(restarted::apply);
                assertThat(restarted.content()).as("from %d", reached).isEqualTo(content);
            }
        }
    }

    @Test
    void aScheduleKeyOutlivesASnapshotUntilItsWindowEnds() {
        byte[] snapshot;
        PacketWriter command;
        long ticket;
        try (Applied member = new Applied(root, null)) {
            member.apply(new Logged(START, create()));
            command = Command.SCHEDULE
                    .begin(member.store.stream(STREAM).identity())
                    .put(numbered(1))
                    .put(2 * START)
                    .put("handler")
                    .put("key");
            ticket = member.apply(new Logged(START, command)).number();
            snapshot = member.snapshot();
        }
        try (Applied member = new Applied(root, snapshot)) {
            assertThat(member.apply(new Logged(START + 99_999, command)).number())
                    .isEqualTo(ticket);
            assertThat(member.apply(new Logged(START + 100_000, command)).number())
                    .isGreaterThan(ticket);
            assertThat(member.store.stream(STREAM).scheduledCount()).isEqualTo(2);
        }
    }

    @Test
    void aSnapshotHoldsNeitherAndSalvageKeepsBoth() {
        Value large = Value.of(new byte[Value.MAX_BYTES]);
        try (Applied member = new Applied(root.resolve("member"), null)) {
            member.apply(new Logged(START, create()));
            long identity = member.store.findStream(STREAM).orElseThrow().identity();
            for (int i = 0; i < 50; i++) {
                member.apply(new Logged(
                        START,
                        Command.SCHEDULE
                                .begin(identity)
                                .put(Fields.of("text", "x".repeat(60_000)))
                                .put(2 * START)));
                member.apply(new Logged(
                        START,
                        Command.EXCHANGE_VALUE
                                .begin()
                                .put(Name.of("k" + i))
                                .put(Optional.empty())
                                .put(Optional.of(large))));
            }
            assertThat(member.snapshot()).hasSizeLessThan(2048);
        }

        assertThat(StreamStore.salvage(root.resolve("member"), root.resolve("salvaged"))
                        .problems())
                .isEmpty();
        try (StreamStore salvaged = StreamStore.open(root.resolve("salvaged"))) {
            assertThat(salvaged.stream(STREAM).scheduledCount()).isEqualTo(50);
            assertThat(salvaged.values().count()).isEqualTo(50);
        }
    }

    @Test
    void aMemberStopsAtWhatALaterReleaseHasLogged() {
        try (Applied member = new Applied(root.resolve("member"), null)) {
            for (PacketWriter command : List.of(
                    Command.ADOPT_VERSION.begin().put(Machine.VERSION + 1),
                    Command.DESCRIBE.begin(),
                    new PacketWriter().put(999))) {
                assertThatThrownBy(() -> member.apply(new Logged(START, command)))
                        .isInstanceOfSatisfying(
                                CannotApply.class,
                                stop -> assertThat(stop.isPermanent()).isTrue())
                        .hasMessageContaining("later release");
            }
        }
    }

    @Test
    void aSeededMemberAndABackupHaveBothAndALaterClusterChangesThem() throws Exception {
        Name key = Name.of("mark");
        Path backup = root.resolve("backup");
        long ticket;
        try (LocalCluster cluster = new LocalCluster(root.resolve("first"), 3)) {
            cluster.snapshotBytes = 1;
            StreamStore store = cluster.startAll().store(0);
            IntStream.range(0, 50)
                    .forEach(i -> store.values().getAndUpdate(key, before -> Optional.of(Value.of(new byte[i]))));
            ticket = store.stream(STREAM).schedule(numbered(1), Instant.now().plusSeconds(3600));
            cluster.stopMachine(2);
            cluster.leader();
            cluster.seed(2);
            assertRefused(
                    MillraceException.Reason.UNAVAILABLE,
                    () -> cluster.store(2).values().get(key),
                    "not caught up");
            cluster.startAll();
            StreamStore.backup(cluster.directory(2), backup);
            cluster.stop(2);

            assertThat(cluster.store(2).values().get(key)).contains(Value.of(new byte[49]));
            assertThat(cluster.store(2).stream(STREAM).scheduled(9))
                    .extracting(ScheduledEntry::ticket)
                    .containsExactly(ticket);
        }

        try (LocalCluster cluster = new LocalCluster(root.resolve("second"), 1)) {
            StreamStore.backup(backup, cluster.directory(0));
            StreamStore store = cluster.startAll().store(0);

            assertThat(store.values().remove(key)).isTrue();
            assertThat(store.values().get(key)).isEmpty();
            assertThat(store.stream(STREAM).cancel(ticket)).isTrue();
        }
    }

    private static Logged exchange(long afterMillis, String key, @Nullable Value expected, Value next) {
        return new Logged(
                START + afterMillis,
                Command.EXCHANGE_VALUE
                        .begin()
                        .put(Name.of(key))
                        .put(Optional.ofNullable(expected))
                        .put(Optional.of(next)));
    }

    @Test
    void aRefusedChangeStaysRefusedOnceTheValueInItsWayHasExpired() throws IOException {
        List<Logged> log = new ArrayList<>();
        log.add(exchange(0, "lock", null, Value.of(new byte[1]).expiringAt(Instant.ofEpochMilli(START + 100))));
        IntStream.range(0, 4).forEach(i -> log.add(exchange(1, "filler" + i, null, Value.of(new byte[60_000]))));
        log.add(exchange(50, "lock", null, Value.of(new byte[2])));
        log.add(exchange(200, "too much for the first file", null, Value.of(new byte[60_000])));
        byte[] snapshot;
        Path file;
        try (Applied member = new Applied(root, null)) {
            snapshot = member.snapshot();
            log.forEach(member::apply);
            StoreContext context = new Replica(member.store).context();
            file = ValueStore.fileOf(context, context.header().buffer().getLong(StoreHeader.VALUES_OFFSET));
        }
        // As if it had died once the second file was made: four records, and no link to the fifth.
        UnsafeBuffer bytes = new UnsafeBuffer(Files.readAllBytes(file));
        bytes.putInt(IntStream.iterate(128, bytes::getInt).skip(4).findFirst().orElseThrow(), 0);
        bytes.putLong(72, 4);
        bytes.putLong(80, 4);
        // Nor an index that knows of it.
        bytes.putLong(bytes.capacity() / 40 * 32, 0);
        Files.write(file, bytes.byteArray());

        try (Applied member = new Applied(root, snapshot)) {
            assertThat(member.store.values().count()).isEqualTo(4);
            log.forEach(member::apply);
            assertThat(member.store.values().get(Name.of("lock"))).isEmpty();
            assertThat(member.store.values().count()).isEqualTo(5);
        }
    }

    @Test
    void anEntryThatADeadWriterHadTakenIsScheduledInTheClusterThatStartsFromItsStore() {
        try (StreamStore store = StreamStore.open(root, StoreOptions.defaults().withCallerHousekeeping(true))) {
            long ticket = store.stream(STREAM).schedule(numbered(1), Instant.ofEpochMilli(START));
            try (ReplicaStream stream = Objects.requireNonNull(
                    new Replica(store).pin(store.stream(STREAM).identity()))) {
                assertThat(stream.schedules().queue().take(ticket, 1)).isTrue();
            }
        }

        try (Applied member = new Applied(root, null)) {
            assertThat(member.store.stream(STREAM).scheduledCount()).isOne();
        }
    }
}
