package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.MillraceException.Reason;
import dev.millrace.support.Await;
import dev.millrace.support.Child;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import dev.millrace.support.Needs;
import dev.millrace.testing.ChildStore;
import dev.millrace.testing.StoreFixture;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Who gets a stream's writer role, and who is told. */
class WriterRoleTest extends StoreFixture {
    @Test
    void aStoppedWriterIsNotReplacedAndCarriesOnWhenResumed() {
        ChildJvm holder = start(IdleWriter.class);
        holder.await("holding");
        MappedStream stream = open().stream("orders");
        stream.producer("gateway").begin().put(NUMBER, 3).commit();
        Sequencer standby = stream.sequencer();

        holder.pause();
        for (int attempt = 0; attempt < 100; attempt++) {
            assertThat(standby.doWork()).isZero();
            LockSupport.parkNanos(3_000_000);
        }
        assertThat(standby.isActive()).isFalse();
        assertRefused(Reason.ROLE_HELD, stream::writer, "process " + holder.pid());
        assertThat(numbersIn(stream)).containsExactly(1L);

        holder.resume();
        holder.go();
        holder.await("appended");
        holder.kill();
        Await.until("the standby takes over", () -> standby.doWork() > 0);
        assertThat(numbersIn(stream)).containsExactly(1L, 2L, 3L);
    }

    @Test
    void readersCanTellAQuietWriterFromADeadOne() {
        open().stream("orders");
        MappedStream watched = closeLater(StreamStore.openReadOnly(directory)).stream("orders");
        assertThat(watched.liveWriter()).isEmpty();

        ChildJvm holder = start(IdleWriter.class);
        holder.await("holding");
        assertThat(watched.liveWriter().map(RoleHolder::pid)).contains(holder.pid());

        holder.kill();
        assertThat(watched.liveWriter()).isEmpty();
        assertThat(watched.stats().writer())
                .extracting(RoleHolder::pid, RoleHolder::alive)
                .containsExactly(holder.pid(), false);

        fill(open().stream("orders"), 1);
        assertThat(watched.stats().writer()).isNull();
        assertThat(numbersIn(watched)).containsExactly(1L, 2L);
    }

    @Test
    void aSequencerHandsTheRoleToAnApplicationAndTakesItBack() {
        MappedStream stream = open().stream("orders");
        StreamProducer producer = stream.producer("gateway");
        ChildJvm sequencer = start(StandingSequencer.class);

        for (int round = 0; round < 3; round++) {
            long number = producer.begin().put(NUMBER, 2L * round + 1).commit();
            assertThat(producer.awaitSequenced(number, Await.DEADLINE)).isPresent();
            assertThat(stream.liveWriter().map(RoleHolder::pid)).contains(sequencer.pid());

            fill(stream, 1);
        }

        assertThat(numbersIn(stream)).isEqualTo(numbers(1, 6));
    }

    @Test
    void ofTwoWritersThatAreEachPidOneExactlyOneGetsTheRole() {
        List<String> unshare = inNewPidNamespace();
        MappedStream stream = open().stream("orders");
        List<ChildJvm> rivals = Stream.generate(() -> closeLater(new ChildJvm(
                        Stream.concat(unshare.stream(), Jvm.command(Rival.class, directory).stream())
                                .toList())))
                .limit(2)
                .toList();
        rivals.forEach(rival -> assertThat(rival.await("pid")).isEqualTo("1"));

        rivals.forEach(ChildJvm::go);
        List<String> results =
                rivals.stream().map(rival -> rival.await("result:")).toList();

        assertThat(results).containsOnlyOnce("writer");
        int winner = results.indexOf("writer");
        assertThat(results.get(1 - winner)).contains("is held by process 1 ");
        assertThat(stream.length()).isEqualTo(1);

        rivals.get(winner).close();
        Await.until("the kernel frees the role", () -> stream.liveWriter().isEmpty());
        rivals.get(1 - winner).go();
        assertThat(rivals.get(1 - winner).await("result:")).isEqualTo("writer");
        assertThat(stream.length()).isEqualTo(2);
    }

    /** What to put before a command. Some systems allow it only in a user namespace, and some only outside one. */
    static List<String> inNewPidNamespace() {
        String flags = Needs.command(
                "a PID namespace of its own",
                List.of(
                        "sh",
                        "-c",
                        "for f in -rpf -pf; do unshare $f true 2>/dev/null && echo $f && exit; done; exit 1"));
        return List.of("unshare", flags);
    }

    static final class Rival {
        public static void main(String[] arguments) {
            MappedStream stream = ChildStore.open(arguments[0]).stream("orders");
            Child.awaitGo("pid " + ProcessHandle.current().pid());
            while (true) {
                try {
                    stream.writer().begin().put(NUMBER, 1).commit();
                    Child.awaitGo("result: writer");
                } catch (RoleHeldException e) {
                    Child.awaitGo("result: " + e.getMessage());
                }
            }
        }
    }
}
