package dev.millrace.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.AppendOptions;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.Stage;
import dev.millrace.StageBuilder;
import dev.millrace.StageHandler;
import dev.millrace.StageOutput;
import dev.millrace.StageState;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.support.Await;
import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;

/**
 * A stage with two inputs, two outputs, state and timers. Each order sets its expiry, and each even one cancels the one before
 * it. Every output bears a hash of all the steps so far, so one step that is lost, repeated or moved shows in all that follow.
 */
final class Desk implements StageState, StageHandler {
    private static final Field ORDER = Field.of("order");
    private static final Field EXPIRY = Field.of("expiry");
    private static final Field PRICE = Field.of("price");
    private static final Field CANCELLED = Field.of("cancelled");
    private static final Field HASH = Field.of("hash");
    private static final long HOUR_MS = 3_600_000;

    final MappedStream orders;
    final MappedStream prices;
    final MappedStream accepted;
    final MappedStream reports;
    private final StreamStore store;
    private final Map<Long, Long> tickets = new TreeMap<>();
    private long price;
    private long hash;

    Desk(StreamStore store) {
        this.store = store;
        orders = store.stream("orders");
        prices = store.stream("prices");
        accepted = store.stream("accepted");
        reports = store.stream("reports");
    }

    StageBuilder stage() {
        return store.stage("desk")
                .from(orders, prices)
                .to(accepted, reports)
                .state(this)
                .snapshotEvery(500);
    }

    /** Sends an order, and a price before every third. It can be repeated. */
    void send(long number) {
        AppendOptions once = AppendOptions.defaults().withContentKey(Name.of("feed"));
        if (number % 3 == 0) {
            prices.append(Fields.of("price", Long.toString(number)), once);
        }
        orders.append(Fields.of("order", Long.toString(number)), once);
    }

    @Override
    public void onEntry(EntryView entry, StageOutput out) {
        if (out.input() == prices) {
            price = entry.getLong(PRICE);
        } else if (entry.indexOf(EXPIRY) >= 0) {
            long number = entry.getLong(EXPIRY);
            tickets.remove(number);
            hash = next(hash, -number, price);
            out.to(reports)
                    .begin()
                    .put(EXPIRY, number)
                    .put(PRICE, price)
                    .put(HASH, hash)
                    .commit();
        } else {
            accept(entry.getLong(ORDER), entry.idMillis(), out);
        }
    }

    private void accept(long number, long millis, StageOutput out) {
        // Of those that are cancelled, half are in good time, and the others race with their expiry.
        long due = millis + (number % 4 == 1 ? HOUR_MS : number % 7);
        tickets.put(number, out.schedule(orders, due).put(EXPIRY, number).commit());
        Long cancelled = number % 2 == 0 ? tickets.remove(number - 1) : null;
        if (cancelled != null) {
            out.cancel(cancelled);
        }
        hash = next(hash, number, price);
        out.to(accepted).begin().put(ORDER, number).put(HASH, hash).commit();
        out.to(reports)
                .begin()
                .put(ORDER, number)
                .put(CANCELLED, cancelled == null ? 0 : number - 1)
                .put(PRICE, price)
                .put(HASH, hash)
                .commit();
    }

    private static long next(long hash, long event, long price) {
        return (hash * 31 + event) * 1_000_003 + price;
    }

    /** The highest number that has been sent. */
    long lastSent() {
        long[] last = {0};
        all(orders, entry -> last[0] = Math.max(last[0], entry.getLong(ORDER, 0)));
        return last[0];
    }

    /** Whether the orders up to this even number have all ended, and their reports are in the stream. */
    boolean isDone(long count) {
        long[] last = {0};
        reports.reverseRange(StreamId.MAX, StreamId.MIN, 1, entry -> last[0] = entry.getLong(HASH));
        return accepted.length() >= count && tickets.isEmpty() && last[0] == hash;
    }

    /** Checks the streams, and this state, against a model that knows only the order of the reports. */
    void audit(long count) {
        List<List<Long>> expected = new ArrayList<>();
        List<Long> ended = new ArrayList<>();
        long[] chain = {0};
        long[] lastPrice = {0};
        all(reports, report -> {
            long event = report.getLong(ORDER, 0) - report.getLong(EXPIRY, 0);
            assertThat(report.getLong(PRICE)).isGreaterThanOrEqualTo(lastPrice[0]);
            lastPrice[0] = report.getLong(PRICE);
            chain[0] = next(chain[0], event, lastPrice[0]);
            assertThat(report.getLong(HASH)).as("the hash at %s", report.id()).isEqualTo(chain[0]);
            if (event > 0) {
                expected.add(List.of(event, chain[0]));
            }
            ended.add(report.getLong(CANCELLED, -event));
        });
        List<List<Long>> found = new ArrayList<>();
        all(accepted, entry -> found.add(List.of(entry.getLong(ORDER), entry.getLong(HASH))));
        List<Long> expiries = new ArrayList<>();
        all(orders, entry -> expiries.add(entry.getLong(EXPIRY, 0)));

        assertThat(found).isEqualTo(expected);
        assertThat(found.stream().map(each -> each.get(0))).isEqualTo(Entries.numbers(1, count));
        assertThat(ended.stream().filter(number -> number != 0).sorted()).isEqualTo(Entries.numbers(1, count));
        assertThat(expiries.stream().filter(number -> number != 0)).doesNotHaveDuplicates();
        assertThat(orders.scheduled(9)).isEmpty();
        assertThat(hash).isEqualTo(chain[0]);
    }

    private static void all(MappedStream stream, EntryHandler handler) {
        stream.range(StreamId.MIN, StreamId.MAX, Integer.MAX_VALUE, handler);
    }

    /** Opens the stage, sends what makes the orders even, runs it until they have all ended, and audits. Returns their number. */
    long finish() {
        long sent = lastSent();
        long count = sent + 2 - sent % 2;
        try (Stage stage = stage().open()) {
            LongStream.rangeClosed(sent + 1, count).forEach(this::send);
            Await.until("every order has ended", () -> stage.poll(this, 100_000) == 0 && isDone(count));
        }
        audit(count);
        return count;
    }

    @Override
    public void save(DataOutput out) throws IOException {
        out.writeLong(price);
        out.writeLong(hash);
        out.writeInt(tickets.size());
        for (Map.Entry<Long, Long> open : tickets.entrySet()) {
            out.writeLong(open.getKey());
            out.writeLong(open.getValue());
        }
    }

    @Override
    public void load(DataInput in) throws IOException {
        reset();
        price = in.readLong();
        hash = in.readLong();
        int count = in.readInt();
        while (tickets.size() < count) {
            tickets.put(in.readLong(), in.readLong());
        }
    }

    @Override
    public void reset() {
        price = 0;
        hash = 0;
        tickets.clear();
    }
}
