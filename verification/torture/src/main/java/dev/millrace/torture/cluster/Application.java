package dev.millrace.torture.cluster;

import dev.millrace.ConsumerGroup;
import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.StoreFullException;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamStore;
import dev.millrace.support.Child;
import dev.millrace.torture.cluster.Books.Column;
import dev.millrace.torture.cluster.Books.Word;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.agrona.concurrent.IdleStrategy;
import org.agrona.concurrent.SleepingMillisIdleStrategy;

/** One machine's application, which links only the core: a producer, an appender and a worker. */
final class Application implements EntryHandler {
    private static final long WAIT_EVERY_NS = TimeUnit.MILLISECONDS.toNanos(250);

    private record Acknowledged(int machine, long number, long token) {}

    private final Books books;
    private final int machine;
    private final StreamStore store;
    private final ConsumerGroup group;
    private final GroupConsumer consumer;
    private final List<Acknowledged> unconfirmed = new ArrayList<>();

    private Application(Path directory, int machine) {
        this.books = Books.open(directory);
        this.machine = machine;
        this.store = StreamStore.open(Machines.storeOf(directory, machine));
        this.group = store.stream(Books.ORDERS).group(Books.GROUP);
        this.consumer = group.consumer("worker-" + machine);
    }

    public static void main(String[] arguments) {
        Thread.setDefaultUncaughtExceptionHandler((thread, failure) -> Child.fail(failure));
        Application application = new Application(Path.of(arguments[0]), Integer.parseInt(arguments[1]));
        new Thread(application::produce).start();
        new Thread(application::append).start();
        application.work();
    }

    private void produce() {
        StreamProducer producer = store.stream(Books.ORDERS).producer("feed");
        while (true) {
            producer.pollReceipts(
                    (number, millis, sequence) -> {
                        books.set(Column.SEQUENCE, machine, number, sequence);
                        books.set(Column.MILLIS, machine, number, millis);
                    },
                    Integer.MAX_VALUE);
            for (long number = producer.lastAccepted() + 1; number <= books.get(Word.ALLOWED, machine); number++) {
                if (!tryProduce(producer, number)) {
                    break;
                }
            }
            books.set(Word.ACCEPTED, machine, producer.lastAccepted());
            LockSupport.parkNanos(10_000_000);
        }
    }

    private boolean tryProduce(StreamProducer producer, long number) {
        try {
            return producer.begin(number)
                            .put(Books.MACHINE, machine)
                            .put(Books.NUMBER, number)
                            .put(Books.KEY, (long) machine * Books.KEYS_EACH + number % Books.KEYS_EACH)
                            .tryCommit()
                    > 0;
        } catch (StoreFullException full) {
            return false;
        }
    }

    private void append() {
        MappedStream stream = store.stream(Books.APPENDS);
        while (books.get(Word.APPENDS_BEGUN, machine) < Books.MOST_APPENDS) {
            long number = books.increment(Word.APPENDS_BEGUN, machine);
            try {
                StreamId id = stream.append(Fields.of("machine", "" + machine, "n", "" + number));
                books.set(Column.APPEND_SEQUENCE, machine, number, id.sequence());
                books.set(Column.APPEND_MILLIS, machine, number, id.millis());
            } catch (MillraceException e) {
                if (e.reason() == MillraceException.Reason.UNAVAILABLE || e.reason() == MillraceException.Reason.FULL) {
                    books.set(Column.APPEND_MILLIS, machine, number, Books.REFUSED);
                } else if (e.reason() != MillraceException.Reason.OUTCOME_UNKNOWN) {
                    throw e;
                }
            }
            LockSupport.parkNanos(50_000_000);
        }
    }

    private void work() {
        IdleStrategy idle = new SleepingMillisIdleStrategy(2);
        for (long waitedAtNs = System.nanoTime(); ; idle.idle(poll())) {
            if (System.nanoTime() - waitedAtNs > WAIT_EVERY_NS && !unconfirmed.isEmpty()) {
                if (areReplicated()) {
                    unconfirmed.forEach(each -> books.set(Column.LOGGED_UNDER, each.machine, each.number, each.token));
                }
                unconfirmed.clear();
                waitedAtNs = System.nanoTime();
            }
        }
    }

    private boolean areReplicated() {
        try {
            return group.awaitReplicated(Duration.ofMillis(200));
        } catch (MillraceException e) {
            if (e.reason() != MillraceException.Reason.SHARE_LOST) {
                throw e;
            }
            return false;
        }
    }

    private int poll() {
        try {
            return consumer.poll(this, 256);
        } catch (StoreFullException full) {
            return 0;
        }
    }

    @Override
    public void onEntry(EntryView entry) {
        int source = (int) entry.getLong(Books.MACHINE);
        long number = entry.getLong(Books.NUMBER);
        if (number > Books.KEYS_EACH && books.get(Column.HANDLED, source, number - Books.KEYS_EACH) == 0) {
            books.increment(Word.OUT_OF_ORDER, machine);
        }
        long loggedUnder = books.get(Column.LOGGED_UNDER, source, number);
        if (loggedUnder != 0) {
            // A handler that was paused may go on after its successor. Its token gives it away.
            books.increment(entry.fencingToken() < loggedUnder ? Word.FENCED : Word.LOGGED_AND_REPEATED, machine);
        }
        books.increment(Column.HANDLED, source, number);
        if (consumer.ack(entry)) {
            unconfirmed.add(new Acknowledged(source, number, entry.fencingToken()));
        }
    }
}
