package dev.millrace.cli.internal.demo;

import dev.millrace.ConsumerGroup;
import dev.millrace.ShareInfo;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.StreamStore;
import dev.millrace.cli.internal.shell.Failure;
import dev.millrace.cli.internal.text.Table;
import dev.millrace.cluster.internal.peers.Comparison;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.cluster.internal.peers.Peers;
import dev.millrace.internal.text.Units;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Directs the demo of a cluster. A process stands for each machine, with its node and a worker, and this one sends the orders. */
final class ClusterDemo {
    private static final int MEMBERS = 3;
    private static final int ORDERS_PER_ACT = 10_000;
    private static final int ORDERS_PER_TURN = 100;

    private final Stage stage;
    private final Ledger ledger;
    private final Consumer<String> say;
    private final Members members;

    private ClusterDemo(Stage stage, Consumer<String> say) {
        this.stage = stage;
        this.ledger = Ledger.create(stage.directory());
        this.say = say;
        // Below the ports that the kernel hands out.
        int first = ThreadLocalRandom.current().nextInt(20_000, 32_000);
        this.members = Members.parse(IntStream.range(0, MEMBERS)
                .mapToObj(member -> "127.0.0.1:" + (first + 10 * member))
                .collect(Collectors.joining(",")));
    }

    static void run(Consumer<String> say) throws IOException, InterruptedException {
        try (Stage stage = new Stage(false)) {
            new ClusterDemo(stage, say).direct();
        }
    }

    private void direct() throws IOException, InterruptedException {
        say.accept("Three temporary stores are in %s.".formatted(stage.directory()));
        for (int member = 0; member < MEMBERS; member++) {
            start(member);
        }
        stage.expect("the workers to attach", () -> ledger.get(Ledger.Word.WORKERS_READY) == MEMBERS);
        int leader = leaderOf(0);
        int survivor = (leader + 1) % MEMBERS;
        try (StreamStore store = StreamStore.open(Machine.storeOf(stage.directory(), survivor));
                StreamProducer producer = store.stream(Orders.STREAM).producer("feed")) {
            ConsumerGroup group = store.stream(Orders.STREAM).group(Orders.GROUP);
            awaitHomes(group, MEMBERS);
            send(producer, ORDERS_PER_ACT);

            stage.kill("member-" + leader);
            long killedNs = System.nanoTime();
            say.accept("Killed the leader, member %d, and its worker with SIGKILL.".formatted(leader));
            send(producer, 1);
            say.accept("Commits went on %s later."
                    .formatted(Units.time(TimeUnit.NANOSECONDS.toMillis(System.nanoTime() - killedNs))));
            awaitHomes(group, MEMBERS - 1);
            send(producer, ORDERS_PER_ACT - 1);

            start(leader);
            awaitHomes(group, MEMBERS);
            send(producer, ORDERS_PER_ACT);
            // If they never catch up, the audit says what is missing.
            stage.await(() -> group.info().lag() + group.info().pending() == 0);
            audit(producer.lastAccepted());
        }
    }

    private void start(int member) throws IOException {
        long pid = stage.start("member-" + member, String.valueOf(member), members.toString())
                .pid();
        say.accept("Started member %d (process %d), with a worker.".formatted(member, pid));
    }

    private int leaderOf(int member) {
        try (StreamStore store = StreamStore.open(Machine.storeOf(stage.directory(), member))) {
            int[] leader = {-1};
            stage.expect(
                    "a leader", () -> (leader[0] = store.cluster().orElseThrow().leader()) >= 0);
            return leader[0];
        }
    }

    private void awaitHomes(ConsumerGroup group, int machines) {
        stage.expect("the shares to move", () -> {
            List<ShareInfo> shares = group.shares();
            return shares.stream()
                    .allMatch(share -> share.home() >= 0
                            && !share.leaving()
                            && shares.stream()
                                            .filter(other -> other.home() == share.home())
                                            .count()
                                    == Machine.SHARES / machines);
        });
        say.accept("The shares of group '%s' are at members %s."
                .formatted(
                        Orders.GROUP,
                        group.shares().stream()
                                .map(share -> String.valueOf(share.home()))
                                .collect(Collectors.joining(" "))));
    }

    private void send(StreamProducer producer, int count) {
        long last = producer.lastAccepted() + count;
        stage.expect("the orders to be committed", () -> {
            for (int i = 0; i < ORDERS_PER_TURN && producer.lastAccepted() < last; i++) {
                Orders.compose(producer.begin(), producer.lastAccepted()).commit();
            }
            return producer.lastSequenced() == last;
        });
    }

    private void audit(long sent) throws InterruptedException {
        Table table = new Table("<>").row("  sent", Units.count(sent));
        long misplaced = 0;
        Comparison comparison = Comparison.of(new Peers(members, Machine.secretOf(stage.directory())));
        for (int member = 0; member < MEMBERS; member++) {
            try (StreamStore store = StreamStore.open(Machine.storeOf(stage.directory(), member))) {
                long[] inPlace = {0};
                int stored = store.stream(Orders.STREAM)
                        .range(
                                StreamId.MIN,
                                StreamId.MAX,
                                Integer.MAX_VALUE,
                                entry -> inPlace[0] += entry.getLong(Orders.NUMBER) == entry.ordinal() - 1 ? 1 : 0);
                table.row("  on member " + member, Units.count(inPlace[0]));
                misplaced += Math.max(stored, sent) - inPlace[0];
            }
        }
        long handled = IntStream.range(0, (int) sent).filter(ledger::wasHandled).count();
        long outOfSequence = ledger.get(Ledger.Word.OUT_OF_SEQUENCE);
        table.row("  handled", Units.count(handled))
                .row(
                        "  handled again",
                        Units.count(IntStream.range(0, (int) sent)
                                .filter(order -> ledger.acks(order) > 1)
                                .count()))
                .row("  out of sequence", Units.count(outOfSequence));
        say.accept("\n" + String.join("\n", table.lines()) + "\n");
        if (misplaced > 0
                || handled != sent
                || outOfSequence > 0
                || !comparison.problems().isEmpty()) {
            throw new Failure("The audit failed. " + String.join(" ", comparison.problems()));
        }
        say.accept("Each store has every order once, under the same ID, and each key's were handled in sequence.");
    }
}
