package dev.millrace.simulator.scenario;

import static dev.millrace.simulator.model.Violation.require;

import dev.millrace.ConsumerLoop;
import dev.millrace.EntryBuilder;
import dev.millrace.GroupInfo;
import dev.millrace.GroupSettings;
import dev.millrace.StreamSettings;
import dev.millrace.StreamWriter;
import dev.millrace.simulator.model.GroupModel;
import dev.millrace.simulator.model.Message;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;

/** The limits and time-outs that are off by default, and the ready consumer loop. */
final class PolicyOps {
    private PolicyOps() {}

    static Op configureGroup(UnaryOperator<GroupSettings> change) {
        return new Op("configure the group", client -> client.group().configure(change));
    }

    static Op retainUnacknowledged(UnaryOperator<StreamSettings> retention) {
        return new Op("retain by age or size, and all that is unacknowledged", client -> {
            client.model().log().retain(0, client.model().group()::mayBeAcknowledged);
            client.stream().configure(settings -> retention.apply(settings).withKeepUnacknowledged(true));
        });
    }

    static Op limitBacklog(int entries) {
        return new Op(
                "limit the backlog to " + entries,
                client -> client.stream().configure(settings -> settings.withMaxBacklog(entries)));
    }

    static Op offer(int count) {
        return new Op("offer " + count + " under the backlog limit", client -> {
            StreamWriter writer = client.writer();
            for (int i = 0; i < count; i++) {
                Message message = client.model().log().newMessage(AppendOps.SMALL);
                if (client.withoutWaiting(
                                () -> writer.begin().putAll(message.fields()).tryCommit())
                        == EntryBuilder.BACK_PRESSURED) {
                    message.withdraw();
                    require(writer.slowestGroup().isPresent(), "a refusal names no group");
                } else {
                    client.model().log().place(message, writer.lastId());
                }
            }
            GroupInfo info = client.group().info();
            long most = client.stream().settings().maxBacklog();
            require(info.lag() <= most && info.pending() <= most, "the backlog is over its limit: %s", info);
        });
    }

    static Op checkInFlight() {
        return new Op("check the limit on entries in flight", client -> {
            long held = client.group().pendingSummary().byConsumer().getOrDefault(client.consumerName(), 0L);
            require(held <= client.group().settings().maxInFlight(), "a consumer holds %d entries", held);
        });
    }

    /** One round of a loop whose handler fails on each entry with an odd ordinal. */
    static Op loopOnce() {
        return new Op("run the consumer loop once", client -> {
            GroupModel model = client.model().group();
            long since = client.now();
            ConsumerLoop loop = new ConsumerLoop(client.group(), client.consumerName(), entry -> {
                model.deliver(entry.toEntry(), entry.deliveryCount(), since);
                if (entry.ordinal() % 2 == 1) {
                    throw new IllegalArgumentException("an odd entry");
                }
                model.allowAcknowledgement(entry.id());
            });
            loop.doWork();
            loop.onClose();
        });
    }

    /** Nothing in a trial is this old, so nothing may go. */
    static Op retainADay() {
        return new Op(
                "retain a day",
                client -> client.stream().configure(settings -> settings.withRetainAge(Duration.ofDays(1))));
    }

    /** For less than a minute, since after that the engine is right to believe it. */
    static Op duringClockStep(int days, Op... ops) {
        return new Op("step the clock by " + days + " days for a while", client -> {
            client.machine().stepClock(Duration.ofDays(days));
            try {
                client.run(List.of(ops));
            } finally {
                client.machine().stepClock(Duration.ZERO);
            }
        });
    }
}
