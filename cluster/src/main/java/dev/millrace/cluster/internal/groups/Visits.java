package dev.millrace.cluster.internal.groups;

import dev.millrace.cluster.internal.forward.Lease;
import dev.millrace.cluster.internal.forward.Requests;
import dev.millrace.cluster.internal.state.Machine;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.outbox.DeadLetters;
import dev.millrace.internal.group.share.Home;
import dev.millrace.internal.group.share.Plan;
import dev.millrace.internal.group.share.Progress;
import dev.millrace.internal.log.file.SettingsCodec;
import dev.millrace.internal.node.Command;
import dev.millrace.internal.replica.Replica;
import dev.millrace.internal.replica.ReplicaStream;
import dev.millrace.internal.threads.Independent;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The steward's work on the groups of one stream. It waits for the log's answer to one visit before it makes the next. For one thread. */
final class Visits {
    static final long BUSY_NS = TimeUnit.MILLISECONDS.toNanos(20);
    private static final long QUIET_NS = TimeUnit.MILLISECONDS.toNanos(250);
    private static final long LONGEST_NS = Lease.LENGTH_NS / 3;
    // A long pending list may take at most a tenth of the steward's time.
    private static final int REST_PER_VISIT = 10;

    /** Someone who waits until all that was done here before has been logged. It also waits for shares that are moving, but not for long. */
    record Caller(CompletableFuture<Boolean> done, long awaitsMovesUntilNs) {}

    private record Sent(CompletableFuture<PacketWriter> reply, Consumer<Boolean> outcome) {}

    private final long identity;
    private final Replica replica;
    private final Machine machine;
    private final Requests requests;
    private final int self;
    private final Map<Long, Home> homes = new HashMap<>();
    private final List<Sent> sent = new ArrayList<>();
    private final List<Caller> arrived = new ArrayList<>();
    private final List<Caller> logging = new ArrayList<>();
    private final List<Caller> logged = new ArrayList<>();

    private boolean isWhole;
    private long seenChanges = -1;
    private List<Plan> seenPlans = List.of();
    private long busyAtNs = System.nanoTime();
    private long dueAtNs = busyAtNs;
    private long lettersDueAtNs = busyAtNs;

    Visits(long identity, Replica replica, Machine machine, Requests requests) {
        this.identity = identity;
        this.replica = replica;
        this.machine = machine;
        this.requests = requests;
        this.self = replica.nodeFile().member();
    }

    void add(Caller caller) {
        arrived.add(caller);
    }

    boolean hasCallers() {
        return !arrived.isEmpty() || !logging.isEmpty() || !logged.isEmpty();
    }

    /** Whether the stream has no groups, here or in the log. */
    boolean isOver() {
        return seenChanges >= 0 && seenPlans.isEmpty() && !hasCallers();
    }

    void visitIfDue(long changes, Lease lease) {
        long startNs = System.nanoTime();
        Stream.of(arrived, logging, logged).forEach(callers -> callers.removeIf(caller -> caller.done.isDone()));
        if (!sent.stream().allMatch(each -> each.reply.isDone())
                || (changes == seenChanges && startNs - dueAtNs < 0 && !hasCallers())) {
            return;
        }
        sent.forEach(each -> each.outcome.accept(isAccepted(each.reply.join())));
        sent.clear();
        (isWhole ? logged : arrived).addAll(logging);
        logging.clear();
        isWhole = false;
        // Before the plans, which then have every move that came before this renewal.
        long leaseEndNs = lease.renewedAtNs() + Lease.LENGTH_NS;
        Machine.Groups groups = machine.groupsOf(identity);
        try (ReplicaStream stream = replica.pin(identity)) {
            if (stream == null || visit(stream, groups, leaseEndNs)) {
                busyAtNs = sent.isEmpty()
                                && groups.plans().equals(seenPlans)
                                && groups.plans().stream().noneMatch(plan -> plan.isActive(self))
                        ? busyAtNs
                        : startNs;
                seenChanges = groups.changes();
                seenPlans = groups.plans();
                answerCallers(stream == null || (isWhole && sent.isEmpty()), startNs);
            }
        } finally {
            long rest = Math.max(
                    startNs - busyAtNs < 4 * QUIET_NS ? BUSY_NS : QUIET_NS,
                    REST_PER_VISIT * (System.nanoTime() - startNs));
            dueAtNs = startNs + Math.min(rest, LONGEST_NS);
        }
    }

    private void answerCallers(boolean hadNothingToLog, long nowNs) {
        (hadNothingToLog ? logged : logging).addAll(arrived);
        arrived.clear();
        boolean atRest = seenPlans.stream().allMatch(Plan::isAtRest);
        logged.removeIf(caller -> (atRest || nowNs - caller.awaitsMovesUntilNs >= 0) && caller.done.complete(true));
    }

    /** False if some group does not follow its plan yet. */
    private boolean visit(ReplicaStream stream, Machine.Groups groups, long leaseEndNs) {
        Set<Long> numbers = groups.plans().stream().map(Plan::number).collect(Collectors.toSet());
        if (seenChanges < 0 || !numbers.equals(homes.keySet())) {
            stream.keepOnly(groups.plans());
            homes.keySet().retainAll(numbers);
        }
        boolean[] followed = {true};
        isWhole = true;
        Independent.forEach(groups.plans(), plan -> {
            try (GroupFiles group = stream.pinGroup(plan)) {
                Home home = homes.computeIfAbsent(plan.number(), number -> new Home(self));
                if (home.follow(group, plan, leaseEndNs)) {
                    log(stream, plan, home, home.survey(group, plan, stream.name()));
                } else {
                    followed[0] = false;
                }
            }
        });
        return followed[0];
    }

    private void log(ReplicaStream stream, Plan plan, Home home, Home.Survey survey) {
        if (survey.isActive() != plan.isActive(self)) {
            send(begin(Command.ACTIVE, plan).put(survey.isActive()), accepted -> isWhole &= accepted);
        }
        for (Progress progress : survey.progress()) {
            isWhole &= progress.isWhole();
            send(progress.writeTo(begin(Command.PROGRESS, plan)), accepted -> {
                isWhole &= accepted;
                if (accepted) {
                    home.noteLogged(progress);
                }
            });
        }
        if (System.nanoTime() - lettersDueAtNs < 0) {
            return;
        }
        survey.letters().forEach((share, letters) -> {
            send(
                    Command.CREATE
                            .begin()
                            .put(plan.settings().deadLetterStream().orElseThrow())
                            .put(SettingsCodec.encode(
                                    DeadLetters.settingsFor(stream.log().settings()))),
                    accepted -> {});
            PacketWriter command = begin(Command.BURY, plan)
                    .put(share)
                    .put(plan.shares().get(share).token());
            letters.forEach(letter -> command.put(letter.ordinal()).put(letter.fields()));
            // Their stream may be at its limit for a long time.
            send(command, accepted -> lettersDueAtNs = accepted ? lettersDueAtNs : System.nanoTime() + 4 * QUIET_NS);
        });
    }

    private PacketWriter begin(Command command, Plan plan) {
        return command.begin(identity).put(plan.number());
    }

    private void send(PacketWriter command, Consumer<Boolean> outcome) {
        sent.add(new Sent(requests.submit(command), outcome));
    }

    /** Completes when the log has answered all that the last visit sent. */
    CompletableFuture<?> answered() {
        return sent.isEmpty() ? new CompletableFuture<>() : sent.get(sent.size() - 1).reply;
    }

    private static boolean isAccepted(PacketWriter reply) {
        PacketReader answer = new PacketReader(reply.toBytes());
        return answer.flag() && (!answer.hasMore() || answer.flag());
    }
}
