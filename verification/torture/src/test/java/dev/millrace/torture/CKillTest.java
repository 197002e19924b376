package dev.millrace.torture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.ProducerInfo;
import dev.millrace.Sequencer;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamStore;
import dev.millrace.support.Await;
import dev.millrace.support.Cc;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Children;
import dev.millrace.support.Effort;
import dev.millrace.support.Jvm;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** The two examples, with SIGKILL for the feed and for the process that drains it. */
@Thorough
class CKillTest {
    private static final int ENTRIES_PER_RUN = 10_000;
    private static final Field N = Field.of("n");

    @RegisterExtension
    final Children children = new Children();

    static final class Drainer {
        private Drainer() {}

        public static void main(String[] arguments) throws Exception {
            Child.followParent();
            StreamStore store = StreamStore.open(
                    Path.of(arguments[0]), StoreOptions.defaults().withErrorHandler(Child::fail));
            Sequencer sequencer = store.sequencer();
            sequencer.doWork();
            Child.say("draining");
            while (true) {
                if (sequencer.doWork() == 0) {
                    store.sync();
                    LockSupport.parkNanos(100_000);
                }
            }
        }
    }

    @Test
    void killsLoseAndRepeatNothing(@TempDir Path programs, @TempDir(factory = InMemory.class) Path directory)
            throws Exception {
        String feed = Cc.build(programs, "examples/feed.c", "-O2", "-DMILLRACE_INBOX_BYTES=1048576");
        String count = Cc.build(programs, "examples/count.c", "-O2");
        int feedKills = 200;
        int drainerKills = Effort.of(25, 25, 200);
        SplittableRandom random = new SplittableRandom(Long.getLong("millrace.seed", 30));
        ChildJvm drainer = startDrainer(directory);
        try (StreamStore store = StreamStore.openReadOnly(directory)) {
            long accepted = 0;
            long patienceNs = 1_000_000;
            int killedDrainers = 0;
            int backlogsLeft = 0;
            for (int killedFeeds = 0; killedFeeds < feedKills; ) {
                long before = accepted;
                Process run = children.start(
                        new ProcessBuilder(feed, directory.toString(), "ticks", "" + (before + ENTRIES_PER_RUN))
                                .redirectErrorStream(true));
                LockSupport.parkNanos(random.nextLong(patienceNs / 2, patienceNs));
                run.toHandle().destroyForcibly();
                assertThat(run.waitFor()).isIn(0, Jvm.KILLED);
                boolean killsDrainer = killedDrainers * feedKills <= killedFeeds * drainerKills;
                if (killsDrainer) {
                    drainer.kill();
                }
                ProducerInfo producer = store.findStream("ticks").stream()
                        .flatMap(stream -> stream.producers().stream())
                        .findAny()
                        .orElse(null);
                accepted = producer == null ? 0 : producer.lastAccepted();
                assertThat(accepted).isGreaterThanOrEqualTo(before);
                if (killsDrainer) {
                    killedDrainers++;
                    backlogsLeft += producer != null && producer.backlog() > 0 ? 1 : 0;
                    drainer = startDrainer(directory);
                }
                // Only a kill among its commits counts, so the delay follows the machine's speed.
                boolean hadFinished = accepted == before + ENTRIES_PER_RUN;
                killedFeeds += accepted > before && !hadFinished ? 1 : 0;
                patienceNs =
                        hadFinished ? patienceNs * 7 / 8 + 2 : accepted == before ? patienceNs * 9 / 8 + 2 : patienceNs;
            }
            long total = accepted + 1;
            Sandbox.run(programs, List.of(feed, directory.toString(), "ticks", "" + total));
            MappedStream stream = store.findStream("ticks").orElseThrow();
            Await.until("all is drained", () -> stream.length() >= total);
            drainer.kill();

            try (StreamReader reader = stream.readerAfter(StreamId.MIN)) {
                int[] wrong = {0};
                reader.poll(entry -> wrong[0] += entry.getLong(N) == entry.ordinal() ? 0 : 1, Integer.MAX_VALUE);
                assertThat(wrong[0]).isZero();
            }
            assertThat(Sandbox.run(programs, List.of(count, directory.toString(), "ticks", "n")))
                    .isEqualTo(total + " " + total * (total + 1) / 2 + "\n");
            assertThat(StreamStore.verify(directory).isSound()).isTrue();
            System.out.printf(
                    "%d kills of the feed, %d of the drainer (%d with entries waiting), %d entries%n",
                    feedKills, killedDrainers, backlogsLeft, total);
        } finally {
            drainer.close();
        }
    }

    private static ChildJvm startDrainer(Path directory) {
        ChildJvm drainer = new ChildJvm(Jvm.command(Drainer.class, directory));
        drainer.await("draining");
        return drainer;
    }
}
