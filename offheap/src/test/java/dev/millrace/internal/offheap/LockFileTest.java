package dev.millrace.internal.offheap;

import static java.nio.file.StandardOpenOption.WRITE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.internal.offheap.kernel.LockFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LockFileTest {
    private Path file;
    private LockFile mine;
    private LockFile other;

    @BeforeEach
    void open(@TempDir Path directory) throws IOException {
        // A name that is no text in UTF-8, and has what a URI escapes.
        file = Files.createFile(Path.of(URI.create(directory.toUri() + "a+b%20%25%FF")));
        mine = LockFile.open(file, false);
        other = LockFile.open(file, false);
    }

    @AfterEach
    void close() {
        mine.close();
        other.close();
    }

    @Test
    void aLockExcludesItsOwnOpeningAsItDoesOthers() {
        LockFile.Lock lock = mine.tryLock(10, 5);

        for (LockFile asker : List.of(mine, other)) {
            assertThat(asker.tryLock(14, 9)).isNull();
            assertThat(asker.tryLock(0, Long.MAX_VALUE)).isNull();
            assertThat(asker.tryShare(10)).isNull();
            assertThat(List.of(
                            asker.isLocked(0, 10), asker.isLocked(0, 11), asker.isLocked(14, 1), asker.isLocked(15, 9)))
                    .containsExactly(false, true, true, false);
        }
        lock.close();
        assertThat(other.tryLock(0, Long.MAX_VALUE)).isNotNull();
    }

    @Test
    void closingALockAgainLeavesItsNextHolderAlone() {
        LockFile.Lock first = mine.tryLock(1, 1);
        first.close();
        assertThat(mine.tryLock(1, 1)).isNotNull();

        first.close();

        assertThat(other.tryLock(1, 1)).isNull();
    }

    @Test
    void aSharedByteIsLockedUntilItsLastSharerLeaves() throws IOException {
        try (LockFile readOnly = LockFile.open(file, true)) {
            for (LockFile.Lock sharer : List.of(mine.tryShare(7), readOnly.tryShare(7), mine.tryShare(7))) {
                assertThat(readOnly.isLocked(7, 1)).isTrue();
                assertThat(other.tryLock(7, 1)).isNull();
                sharer.close();
                sharer.close();
            }
            assertThat(readOnly.isLocked(7, 1)).isFalse();
        }
    }

    @Test
    void closingFreesItsLocksAndNobodyElses() throws IOException {
        LockFile.Lock lock = mine.tryLock(1, 1);
        assertThat(other.tryLock(2, 1)).isNotNull();

        mine.close();

        assertThatThrownBy(() -> mine.tryLock(3, 1)).isInstanceOf(UncheckedIOException.class);
        try (LockFile next = LockFile.open(file, false)) {
            assertThat(next.tryLock(1, 1)).isNotNull();
            lock.close();
            mine.close();
            assertThat(other.isLocked(1, 1)).isTrue();
            assertThat(next.isLocked(2, 1)).isTrue();
        }
    }

    /** Releases up to 0.2.0 hold those. */
    @Test
    void posixLocksAndTheseExcludeEachOther() throws IOException {
        try (FileChannel channel = FileChannel.open(file, WRITE)) {
            assertThat(channel.tryLock(1, 1, false)).isNotNull();
            assertThat(mine.isLocked(0, 2)).isTrue();
            assertThat(mine.tryLock(0, 2)).isNull();

            assertThat(mine.tryLock(2, 1)).isNotNull();
            assertThat(channel.tryLock(2, 1, false)).isNull();
        }
        assertThat(other.isLocked(2, 1)).isTrue();
    }

    @Test
    void aMissingFileIsNotCreated() {
        assertThatThrownBy(() -> LockFile.open(file.resolveSibling("absent"), false))
                .isInstanceOf(NoSuchFileException.class);
    }

    @Test
    void theRecordOfADeadHolderIsNotTakenForThatOfTheNext() throws IOException {
        UnsafeBuffer record = new UnsafeBuffer(ByteBuffer.allocateDirect(RoleLock.RECORD_BYTES));
        RoleLock role = new RoleLock(mine, 5, record, 0);
        try (LockFile dying = LockFile.open(file, false)) {
            assertThat(new RoleLock(dying, 5, record, 0).tryAcquire(false)).isNotNull();
            assertThat(role.holder().alive()).isTrue();
        }
        assertThat(role.holder().alive()).isFalse();

        try (LockFile.Lock takerThatHasNotRecordedItself = other.tryLock(5, 1)) {
            assertThat(takerThatHasNotRecordedItself).isNotNull();
            assertThat(role.holder()).isNull();
        }

        assertThat(role.tryAcquire(true)).isNotNull();
        assertThat(role.holder())
                .extracting(RoleLock.Holder::alive, RoleLock.Holder::yields)
                .containsExactly(true, true);
    }
}
