package dev.millrace.internal.group.share;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import java.util.Objects;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ProgressTest {
    private static Ledger pending(LongStream ordinals) {
        Ledger.Builder ledger = new Ledger.Builder();
        ordinals.forEach(ordinal -> ledger.add(ordinal, Ledger.Stage.PENDING, (int) (ordinal % 65_535), 1, 0));
        return ledger.build();
    }

    private static byte[] bytesOf(Ledger ledger) {
        return ledger.writeTo(new PacketWriter()).toBytes();
    }

    @Test
    void whatIsLoggedGrowsWithWhatChangedAndNotWithWhatIsPending() {
        for (long count : new long[] {10, 1_000_000}) {
            Share logged = Share.homeless(count + 1, pending(LongStream.rangeClosed(1, count)));
            assertThat(Progress.of(0, logged, count + 1, logged.ledger(), false))
                    .isNull();
            Progress progress = Objects.requireNonNull(
                    Progress.of(0, logged, count + 2, pending(LongStream.rangeClosed(2, count + 1)), false));
            assertThat(progress.writeTo(new PacketWriter()).length()).isLessThan(24);
        }
    }

    @Test
    void manyChangesGoOldestFirstAndTheCursorNeverPassesARecordThatIsLeftOut() {
        Ledger own = pending(LongStream.rangeClosed(1, 900_000).filter(ordinal -> ordinal % 3 == 0));
        Share logged = Share.homeless(11, pending(LongStream.rangeClosed(1, 10)));
        int commands = 0;
        for (Progress sent; (sent = Progress.of(0, logged, 900_001, own, false)) != null; commands++) {
            Progress read = Progress.read(
                    new PacketReader(sent.writeTo(new PacketWriter()).toBytes()), 1);
            logged = logged.changedTo(read.next(), logged.ledger().with(read.changes()));
            assertThat(bytesOf(logged.ledger())).isEqualTo(bytesOf(own.below(logged.next())));
        }
        assertThat(commands).isEqualTo(3);
    }

    @Test
    void aHomeCannotBringBackWhatTheLogHasSettled() {
        Ledger logged =
                new Ledger.Builder().add(1, Ledger.Stage.DROPPED, 0, 0, 0).build();
        assertThat(logged.with(pending(LongStream.of(1))).stageOf(1)).isEqualTo(Ledger.Stage.DROPPED);
        assertThat(logged.with(logged.changesTo(Ledger.EMPTY)).size()).isZero();
    }
}
