package dev.millrace.internal.offheap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class MappedRegionTest {
    private final Disk disk =
            new Disk(false, Access.PRIVATE, (operation, path, cause) -> new UncheckedIOException(cause));

    @TempDir
    Path directory;

    @Test
    void theLastReleaseUnmapsAndAStrayUseThenThrows() throws IOException {
        Path file = directory.resolve("region");
        disk.create(file, new byte[] {7}, MappedRegion.PAGE_BYTES);
        MappedRegion region = disk.map(file);
        UnsafeBuffer buffer = region.buffer();
        region.retain();
        disk.delete(file);

        region.close();
        assertThat(buffer.getByte(0)).isEqualTo((byte) 7);
        assertThat(Files.readString(Path.of("/proc/self/maps"))).contains(file.toString());

        region.close();
        assertThat(Files.readString(Path.of("/proc/self/maps"))).doesNotContain(file.toString());
        assertThat(region.tryRetain()).isFalse();
        assertThatThrownBy(() -> buffer.getByte(0)).isInstanceOf(IndexOutOfBoundsException.class);
    }

    @Test
    void creatingAFileTwiceKeepsTheFirstAndLeavesNoTemporaryFile() {
        Path file = directory.resolve("region");

        assertThat(disk.create(file, new byte[] {1}, 3)).isTrue();
        assertThat(disk.create(file, new byte[] {2}, 9)).isFalse();

        assertThat(file).hasBinaryContent(new byte[] {1, 0, 0});
        assertThat(disk.list(directory)).containsExactly("region");
    }

    @Test
    void anInterruptedThreadStillMapsAndStaysInterrupted() {
        Path file = directory.resolve("region");
        Thread.currentThread().interrupt();

        disk.create(file, new byte[] {7}, MappedRegion.PAGE_BYTES);
        try (MappedRegion region = disk.map(file)) {
            assertThat(Thread.interrupted()).isTrue();
            assertThat(region.buffer().getByte(0)).isEqualTo((byte) 7);
        }
    }
}
