package dev.millrace.torture;

import dev.millrace.MappedStream;
import dev.millrace.StreamStore;
import java.util.List;
import java.util.SplittableRandom;

/** The processes of a run. Each part is played by one process at a time. */
enum Part {
    WRITER,
    PRODUCER_A,
    PRODUCER_B,
    APPENDER,
    IDEMPOTENT_APPENDER,
    SEQUENCER_A,
    SEQUENCER_B,
    READER,
    CONSUMER_A,
    CONSUMER_B,
    TICK_WRITER,
    TICK_READER,
    TICK_CONSUMER,
    ADMINISTRATOR;

    /** Those that add orders. */
    static final List<Part> SOURCES = List.of(WRITER, PRODUCER_A, PRODUCER_B, APPENDER, IDEMPOTENT_APPENDER);

    /** Whether it must keep going, and never meet a lock, whoever else is paused. */
    boolean neverWaits() {
        return switch (this) {
            case APPENDER, IDEMPOTENT_APPENDER, SEQUENCER_A, SEQUENCER_B, ADMINISTRATOR -> false;
            default -> true;
        };
    }

    /** The part that most contends with this one, which is kept busy while this one is signalled. */
    Part rival() {
        return switch (this) {
            case WRITER -> PRODUCER_A;
            case PRODUCER_A, PRODUCER_B, APPENDER, IDEMPOTENT_APPENDER, READER -> WRITER;
            case SEQUENCER_A, SEQUENCER_B -> PRODUCER_B;
            case CONSUMER_A -> CONSUMER_B;
            case CONSUMER_B -> CONSUMER_A;
            case TICK_WRITER, TICK_READER, TICK_CONSUMER -> ADMINISTRATOR;
            case ADMINISTRATOR -> TICK_CONSUMER;
        };
    }

    @SuppressWarnings("EnumOrdinal") // A ledger does not outlive its run.
    int index() {
        return ordinal();
    }

    /** Takes up the part's role, and returns one round of its work. */
    Runnable start(StreamStore store, Ledger ledger, SplittableRandom random) {
        MappedStream orders = store.stream(Workload.ORDERS);
        return switch (this) {
            case WRITER -> new OrderWriter(orders, ledger, random);
            case PRODUCER_A, PRODUCER_B -> new OrderProducer(orders, this, ledger);
            case APPENDER, IDEMPOTENT_APPENDER -> new OrderAppender(orders, this, ledger);
            case SEQUENCER_A -> orders.sequencer()::doWork;
            case SEQUENCER_B -> store.sequencer()::doWork;
            case READER -> new OrderReader(orders, ledger);
            case CONSUMER_A, CONSUMER_B -> new OrderConsumer(orders, name(), ledger);
            case TICK_WRITER -> Ticks.writer(store, ledger);
            case TICK_READER -> Ticks.reader(store, ledger);
            case TICK_CONSUMER -> Ticks.consumer(store, name());
            case ADMINISTRATOR -> new Administrator(store, random);
        };
    }
}
