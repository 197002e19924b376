package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import dev.millrace.internal.store.Stores;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.testing.Chain;
import dev.millrace.testing.StoreFixture;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The hot calls allocate nothing. They run in a child JVM without escape analysis, which could hide an allocation. */
class AllocationTest extends StoreFixture {
    private static final int BURST = 128;
    private static final int SEGMENT_BYTES = 256 << 10;

    @ParameterizedTest(name = "{0}")
    @ValueSource(strings = {"plain", "limited", "ordered"})
    void hotCallsAllocateNothingAcrossSegmentAndChunkRolls(String kind) {
        ChildJvm child = start(HotCalls.class, kind);

        assertThat(child.await("bytes:"))
                .startsWith("{acknowledge=0, append=0, ")
                .doesNotContainPattern("=[1-9]")
                .contains(kind.equals("ordered") ? "schedule=0" : "receipts=0");
        assertThat(Long.parseLong(child.await("bytes of a copy:")))
                .as("the counter works")
                .isPositive();
        assertThat(Long.parseLong(child.await("entries:"))).as("chunks rolled").isGreaterThan(4 * 32_768);
        assertThat(Long.parseLong(child.await("log bytes:")))
                .as("segments rolled")
                .isGreaterThan(20L * SEGMENT_BYTES);
    }

    static final class HotCalls {
        private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        private static final Field TEXT = Field.of("symbol");
        private static final Field PAYLOAD = Field.of("payload");
        private static final Field PRICE = Field.of("price");
        private static final Field RATE = Field.of("rate");
        private static final Field TIME = Field.of("time");
        private static final int ROUNDS = 400;

        private final Map<String, Runnable> calls = new LinkedHashMap<>();
        private final List<Runnable> preparations = new ArrayList<>();
        private final long[] delivered = new long[3 * BURST];
        private final StreamStore writing;
        // It has mappings of its own, as another process would.
        private final StreamStore reading;
        // Each key comes three times in a round.
        private final int out;
        private Set<String> chunks = Set.of();
        private int deliveredCount;
        private long checksum;

        HotCalls(Path directory, String kind) {
            boolean withPolicies = !kind.equals("plain");
            out = kind.equals("ordered") ? BURST : 3 * BURST;
            StoreOptions options = StoreOptions.defaults()
                    .withClock(() -> START_MILLIS)
                    .withCallerHousekeeping(true)
                    .withSyncMode(SyncMode.NEVER);
            writing = StreamStore.open(directory, options);
            reading = StreamStore.open(directory, options);
            MappedStream stream =
                    writing.stream(Name.of("orders"), StreamSettings.defaults().withMaxSegmentBytes(SEGMENT_BYTES));
            ConsumerGroup group = reading.stream("orders").createGroup("risk", StreamId.MIN);
            if (withPolicies) {
                stream.configure(settings -> settings.withRetainEntries(20_000).withMaxBacklog(10_000));
                group.configure(settings -> settings.withMaxInFlight(1000)
                        .withTakeoverOnDeath(true)
                        .withMaxDeliveries(5)
                        .withDeadLetterStream(Name.of("dead")));
            }
            if (kind.equals("ordered")) {
                group.configure(settings -> settings.withOrderBy(NUMBER).withFilter(TEXT, "ES*"));
            }
            addWriting(stream.writer(), stream.producer("gateway"));
            StreamReader latest = reading.stream("orders").latestReader(TEXT);
            EntryHandler newest = entry -> checksum += entry.getLong(NUMBER);
            calls.put("read the latest", () -> require(latest.poll(newest, BURST) == 1));
            addReading(reading.stream("orders").readerAfter(StreamId.MIN), group.consumer("worker"), withPolicies);
            if (kind.equals("ordered")) {
                addRecords(writing.stream(Name.of("records"), stream.settings().withMaxBacklog(0)));
                addStages(writing.stream("staged"), writing.stream("queued"));
                addJoin(writing.stream("joined"), writing.stream("copied"), writing.stream("alarms"));
                addScheduling(
                        writing.stream(Name.of("timers"), stream.settings().withMaxBacklog(0)));
            }
        }

        private void addWriting(StreamWriter writer, StreamProducer producer) {
            writer.drainOnlyWhenAsked();
            StreamProducer.ReceiptHandler receipts = (number, millis, sequence) -> checksum += number;
            calls.put("append", () -> {
                for (int i = 0; i < BURST; i++) {
                    commit(writer.begin(), i);
                }
            });
            calls.put("batch", () -> {
                writer.beginBatch();
                for (int i = 0; i < BURST; i++) {
                    commit(writer.begin(), i);
                }
                writer.commitBatch();
            });
            calls.put("produce", () -> {
                for (int i = 0; i < BURST; i++) {
                    commit(producer.begin(), i);
                }
            });
            calls.put("drain", () -> require(writer.drain() == BURST));
            calls.put("receipts", () -> require(producer.pollReceipts(receipts, BURST) == BURST));
        }

        private void addStages(MappedStream direct, MappedStream queued) {
            MappedStream orders = reading.stream("orders");
            StageHandler handler = (input, out) -> {
                for (long i = input.ordinal() % 3; i > 0; i--) {
                    out.begin()
                            .putDecimal(PRICE, i, 2)
                            .putDouble(RATE, i / 7.0)
                            .putTime(TIME, input.ordinal() << 44)
                            .putAll(input)
                            .commit();
                }
            };
            Stage asWriter = direct.stage("direct", orders);
            StreamWriter sequencing = queued.writer();
            sequencing.drainOnlyWhenAsked();
            Stage throughLane = queued.stage("queued", orders);
            StreamReader named = direct.reader("named");
            EntryHandler look = entry -> checksum += entry.getDecimal(PRICE, 4)
                    + entry.getTime(TIME)
                    + (long) entry.getDouble(RATE)
                    + entry.producerNumber()
                    + (entry.textEquals(TEXT, "ESZ6") ? 1 : 0);
            calls.put("stage", () -> require(asWriter.poll(handler, Integer.MAX_VALUE) == 3 * BURST));
            calls.put("stage in a lane", () -> require(throughLane.poll(handler, Integer.MAX_VALUE) == 3 * BURST));
            calls.put("stage's batches", () -> require(sequencing.drain(Integer.MAX_VALUE) >= 3 * BURST));
            calls.put("values", () -> require(named.poll(look, Integer.MAX_VALUE) == 3 * BURST));
            StreamReader merged =
                    new MergedReader(List.of(direct.readerAfter(StreamId.MIN), direct.readerAfter(StreamId.MIN)));
            calls.put("merge", () -> require(merged.poll(look, Integer.MAX_VALUE) == 6 * BURST));
        }

        private void addJoin(MappedStream joined, MappedStream copied, MappedStream alarms) {
            MappedStream orders = writing.stream("orders");
            long[] ticket = {0};
            StageHandler handler = (input, out) -> {
                out.begin()
                        .putDecimal(PRICE, input.ordinal(), 2)
                        .put(TEXT, "ESZ6")
                        .commit();
                if (out.input() == orders && input.ordinal() % BURST == 0) {
                    out.to(copied).begin().putAll(input).commit();
                    out.cancel(ticket[0]);
                    ticket[0] = out.schedule(alarms, 2 * START_MILLIS)
                            .put(NUMBER, 1)
                            .commit();
                }
            };
            StageBuilder builder = writing.stage("join")
                    .from(orders, writing.stream("staged"), alarms)
                    .to(joined, copied)
                    .state(new Chain())
                    .snapshotEvery(100L * BURST);
            Stage active = builder.open();
            calls.put("join", () -> require(active.poll(handler, Integer.MAX_VALUE) == 6 * BURST));
        }

        private void addRecords(MappedStream records) {
            @SuppressWarnings("ArrayRecordComponent")
            record Everything(
                    boolean flag,
                    char code,
                    int count,
                    float ratio,
                    double rate,
                    @Decimal(4) long price,
                    @Nanos long time,
                    String symbol,
                    TimeUnit unit,
                    byte[] payload,
                    BigDecimal amount,
                    Instant at) {}
            // A BigDecimal keeps its text, so only one that is new would show that it had been asked for it.
            Record[] fresh = new Record[BURST];
            preparations.add(() -> Arrays.setAll(
                    fresh,
                    i -> new Everything(
                            i % 2 == 0,
                            'B',
                            i,
                            i / 3f,
                            i / 7.0,
                            i,
                            i,
                            i % 3 == 0 ? null : "ESZ6",
                            TimeUnit.DAYS,
                            new byte[9],
                            BigDecimal.valueOf(1000 + i, 2),
                            Instant.ofEpochSecond(i, i))));
            StreamWriter writer = records.writer();
            StreamProducer producer = records.producer("gateway");
            writer.drainOnlyWhenAsked();
            StreamReader reader = records.readerAfter(StreamId.MIN);
            Field flag = Field.of("flag");
            Field unit = Field.of("unit");
            Field code = Field.of("code");
            StreamWriter copies =
                    writing.stream(Name.of("copies"), records.settings()).writer();
            EntryHandler look = entry -> {
                checksum += entry.getBoolean(flag)
                        ? entry.getEnum(unit, TimeUnit.class).toDays(1)
                        : entry.getChar(code);
                copies.begin().putAllExcept(entry, flag).put(flag, true).commit();
            };
            calls.put("records", () -> {
                for (Record record : fresh) {
                    writer.append(record);
                    producer.append(record);
                }
            });
            calls.put("drain records", () -> require(writer.drain() == BURST));
            calls.put("read records' fields", () -> require(reader.poll(look, Integer.MAX_VALUE) == 2 * BURST));
        }

        private void addScheduling(MappedStream timers) {
            StreamScheduler scheduler = timers.scheduler();
            StreamWriter writer = timers.writer();
            writer.drainOnlyWhenAsked();

            calls.put("schedule", () -> {
                for (int i = 0; i < BURST; i++) {
                    scheduler.begin(i % 7).put(NUMBER, i).commit();
                }
            });

            calls.put("append what is due", () -> require(writer.drain() == BURST));
        }

        private void addReading(StreamReader reader, GroupConsumer consumer, boolean retrying) {
            EntryHandler look = entry ->
                    checksum += entry.getLong(NUMBER) + entry.value(TEXT).capacity();
            EntryHandler keep = entry -> {
                if (retrying && entry.ordinal() % 100 == 0 && entry.deliveryCount() == 1) {
                    require(consumer.release(entry));
                } else {
                    delivered[deliveredCount++] = entry.ordinal();
                }
            };
            calls.put("read", () -> require(reader.poll(look, Integer.MAX_VALUE) == 3 * BURST));
            Runnable acknowledge = () -> {
                while (deliveredCount > 0) {
                    require(consumer.ack(delivered[--deliveredCount]));
                }
            };
            calls.put("deliver", () -> {
                for (int left = 3 * BURST; left > 0; left -= out) {
                    acknowledge.run();
                    while (deliveredCount < out) {
                        consumer.poll(keep, 64);
                    }
                }
            });
            calls.put("acknowledge", acknowledge);
        }

        private static void commit(EntryBuilder entry, int number) {
            entry.put(NUMBER, number).put(TEXT, "ESZ6");
            if (number % 2 == 0) {
                entry.claim(PAYLOAD, 64).setMemory(0, 64, (byte) number);
            }
            entry.commit();
        }

        private static void require(boolean condition) {
            if (!condition) {
                throw new AssertionError("A call did not do its work.");
            }
        }

        private Map<String, Long> run() {
            Map<String, Long> bytes = new TreeMap<>();
            for (int round = 0; round < ROUNDS; round++) {
                preparations.forEach(Runnable::run);
                calls.forEach((name, call) -> {
                    bytes.merge(name, allocatedBy(call), Long::sum);
                    letHousekeepersCatchUp();
                });
            }
            return bytes;
        }

        /**
         * A hot thread does the file work that they are late for. If one removes a finished chunk, the other keeps it
         * mapped until its next sweep, and a search for due entries meanwhile asks the file system what became of it.
         */
        private void letHousekeepersCatchUp() {
            keepHouse(writing);
            keepHouse(reading);
            while (!chunks.equals(chunkFiles())) {
                chunks = chunkFiles();
                Stores.catchUp(writing);
                Stores.catchUp(reading);
            }
        }

        private Set<String> chunkFiles() {
            return Set.of(writing.directory().resolve("s1/g2").toFile().list());
        }

        private static long allocatedBy(Runnable call) {
            long before = THREADS.getCurrentThreadAllocatedBytes();
            call.run();
            return THREADS.getCurrentThreadAllocatedBytes() - before;
        }

        public static void main(String[] arguments) {
            HotCalls hot = new HotCalls(Path.of(arguments[0]), arguments[1]);
            MappedStream stream = hot.writing.stream("orders");
            Child.say("while warming up: " + hot.run());
            StreamStats before = stream.stats();
            Child.say("bytes: " + hot.run());
            Child.say("bytes of a copy: " + allocatedBy(() -> stream.range(StreamId.MIN, StreamId.MAX, 1)));
            Child.say("entries: " + (stream.stats().appends() - before.appends()));
            Child.say("log bytes: " + (stream.stats().appendedBytes() - before.appendedBytes()));
            Child.say("checksum: " + hot.checksum);
        }
    }
}
