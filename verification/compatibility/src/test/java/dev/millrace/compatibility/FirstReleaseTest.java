package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.ConsumerGroup;
import dev.millrace.MappedStream;
import dev.millrace.RoleHeldException;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.support.Await;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** This release and the real 0.1.0, on the same stores. */
@Timeout(value = 10, unit = TimeUnit.MINUTES)
class FirstReleaseTest {
    @TempDir
    Path directory;

    @ParameterizedTest(name = "killed: {0}, upgraded: {1}")
    @CsvSource({"false, false", "false, true", "true, false", "true, true"})
    void itsStoreOpensWhole(boolean killed, boolean upgraded) {
        writeWithFirstRelease(killed);
        if (upgraded) {
            upgrade();
        }

        assertWhole(upgraded ? 2 : 1);
    }

    @Test
    void aProgramCompiledAgainstItRunsUnchanged() {
        try (ChildJvm program = FirstRelease.startOn(Jvm.CLASS_PATH, "write", directory)) {
            finish(program, "written");
        }

        assertWhole(2);
    }

    @Test
    void bothShareAFormatOneStoreAndTheUpgradeWaitsForItToLeave() throws IOException {
        try (ChildJvm old = FirstRelease.start("share", directory)) {
            old.await("created");
            try (StreamStore store =
                    StreamStore.open(directory, StoreOptions.defaults().withLockTimeout(Await.DEADLINE))) {
                ConsumerGroup group = store.stream("shared").group("both");
                old.go();
                long sum = OldProgram.work(store, group, "new", 1) + Long.parseLong(old.await("handled"));
                store.stream("orders")
                        .createGroup("risk", StreamId.MIN)
                        .configure(settings -> settings.withMaxInFlight(5));

                assertThat(sum).isEqualTo(OldProgram.SHARED * (OldProgram.SHARED - 1L) / 2);
                assertThat(group.pendingSummary().count()).isZero();
                assertThatThrownBy(store::upgrade)
                        .isInstanceOf(RoleHeldException.class)
                        .hasMessageContainingAll("0.1.0", "Nothing was changed");
                assertThat(formatsOfFiles()).containsOnly(1);
                assertThat(outcomeOf("open")).isEqualTo("done");

                finish(old, "still open");
                assertThat(store.upgrade()).isTrue();
                assertThat(store.upgrade()).isFalse();
                assertThat(store.stream("orders").length()).isEqualTo(1);
                assertThat(store.stream("orders").group("risk").settings().maxInFlight())
                        .isEqualTo(5);
            }
        }
    }

    @Test
    void reservingAndWakingUpgradeAStoreButNotUnderIt() {
        try (ChildJvm old = FirstRelease.start("share", directory)) {
            old.await("created");
            try (StreamStore store = StreamStore.open(directory)) {
                MappedStream shared = store.stream("shared");
                assertThatThrownBy(() -> shared.reserve(1 << 20)).hasMessageContaining("0.1.0");
                assertThatThrownBy(() -> shared.configure(settings -> settings.withWakeSleepers(true)))
                        .hasMessageContaining("0.1.0");
                assertThat(shared.settings().wakeSleepers()).isFalse();

                old.kill();
                shared.configure(settings -> settings.withWakeSleepers(true));
                assertThat(store.format()).isEqualTo(2);
            }
        }
    }

    @ParameterizedTest(name = "by an upgrade: {0}")
    @ValueSource(booleans = {false, true})
    void itRefusesAFormatTwoStoreAndLeavesItAlone(boolean upgraded) throws Exception {
        if (upgraded) {
            writeWithFirstRelease(false);
            upgrade();
        } else {
            try (StreamStore store = StreamStore.open(directory, FormatOneStore.OPTIONS)) {
                FormatOneStore.write(store);
            }
        }

        assertThat(List.of(outcomeOf("open"), outcomeOf("look")))
                .allSatisfy(outcome ->
                        assertThat(outcome).startsWith("NEWER_FORMAT").contains("format 2", "Upgrade Millrace"));
        assertThat(formatsOfFiles()).containsOnly(2);
        assertWhole(2);
    }

    @Test
    void anOpenerThatWasPausedBeforeItAnnouncedItselfIsFencedOut() throws IOException {
        writeWithFirstRelease(false);
        try (FileChannel locks = FileChannel.open(directory.resolve("lock"), StandardOpenOption.WRITE)) {
            // The range in which 0.1.0 announces itself.
            FileLock crowd = locks.lock(8 << 12, (1 << 28) - (8 << 12), false);
            try (ChildJvm opener = FirstRelease.start("open", directory)) {
                opener.await("announcing");
                opener.pause();
                crowd.release();
                upgrade();
                opener.resume();

                assertThat(opener.await("outcome:")).startsWith("DAMAGED").contains("catalogue");
            }
        }
        assertWhole(2);
    }

    @Test
    void aReadOnlyOpenerCannotHoldAnUpgradeUpOrMapAStreamAfterIt() {
        writeWithFirstRelease(false);
        try (ChildJvm reader = FirstRelease.start("look", directory)) {
            reader.await("found");
            upgrade();
            reader.go();

            assertThat(reader.await("outcome:")).startsWith("DAMAGED").contains("catalogue");
        }
        assertWhole(2);
    }

    private void writeWithFirstRelease(boolean killed) {
        try (ChildJvm writer = FirstRelease.start("write", directory)) {
            if (killed) {
                writer.await("written");
                writer.kill();
            } else {
                finish(writer, "written");
            }
        }
    }

    private static void finish(ChildJvm program, String lastStop) {
        program.await(lastStop);
        program.go();
        assertThat(program.await("outcome:")).isEqualTo("done");
        assertThat(program.awaitExit()).isZero();
    }

    private String outcomeOf(String task) {
        try (ChildJvm program = FirstRelease.start(task, directory)) {
            return program.await("outcome:");
        }
    }

    private void upgrade() {
        try (StreamStore store = StreamStore.open(directory, FormatOneStore.OPTIONS)) {
            assertThat(store.upgrade()).isTrue();
        }
    }

    private void assertWhole(int format) {
        assertThat(StreamStore.verify(directory).problems()).isEmpty();
        try (StreamStore store = StreamStore.open(directory, FormatOneStore.OPTIONS)) {
            assertThat(store.format()).isEqualTo(format);
            FormatOneContent.check(store);
        }
    }

    /** Of the header, and of the control files of the streams, lanes and groups. */
    private List<Integer> formatsOfFiles() throws IOException {
        List<Integer> formats = new ArrayList<>();
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.filter(path -> path.getFileName().toString().matches("store|stream|group"))
                    .toList()) {
                formats.add((int) Files.readAllBytes(file)[8]);
            }
        }
        return formats;
    }
}
