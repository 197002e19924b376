package dev.millrace.torture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.EntryHandler;
import dev.millrace.EntryView;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamReader;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.Trim;
import dev.millrace.support.Await;
import dev.millrace.support.Jvm;
import dev.millrace.support.Sandbox;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code -Dmegabytes=2048} is the long run. No JVM here has a garbage collector, so none can be what frees a mapping. */
class BoundedResourcesTest {
    private static final List<String> NO_COLLECTOR =
            List.of("-XX:-UseSerialGC", "-XX:+UnlockExperimentalVMOptions", "-XX:+UseEpsilonGC", "-Xlog:disable");
    private static final int ENTRY_BYTES = 1024;

    @Test
    void trimmedStreamStaysSmallWhateverItsReadersDo(@TempDir Path root) throws Exception {
        int megabytes = Integer.getInteger("megabytes", 384);
        // The file system is far smaller than what passes through, so a leak ends in a refused append.
        System.out.print(Sandbox.onTmpfs(root, megabytes / 4, NO_COLLECTOR, Writer.class, megabytes));
    }

    static final class Writer {
        public static void main(String[] arguments) throws Exception {
            Path directory = Path.of(arguments[0], "store");
            long entries = Long.parseLong(arguments[1]) * 1024;
            long retained = entries * ENTRY_BYTES / 32;
            try (StreamStore store = StreamStore.open(directory)) {
                MappedStream stream =
                        store.stream(Name.of("ticks"), StreamSettings.defaults().withRetainBytes(retained));
                Numbered.append(stream, 1, ENTRY_BYTES);
                Process live = start(directory, entries);
                Process idle = start(directory, entries);
                Process killed = start(directory, entries);
                Stream.of(live, idle, killed)
                        .forEach(reader -> assertThat(lineFrom(reader)).isEqualTo("ready"));
                live.getOutputStream().close();
                killed.getOutputStream().close();

                Peaks peaks =
                        new Peaks(directory, List.of(ProcessHandle.current().pid(), live.pid(), idle.pid()));
                StreamWriter writer = stream.writer();
                for (long number = 2; number <= entries; number++) {
                    Numbered.fill(writer.begin(), number, ENTRY_BYTES).commit();
                    if (number % 4096 == 2) {
                        peaks.sample();
                    }
                    if (number == entries / 4) {
                        killed.destroyForcibly().waitFor();
                    }
                }

                // Nothing trims from here on, so what the idle reader missed is known exactly.
                stream.configure(settings -> settings.withRetainBytes(0));
                stream.trim(Trim.toLength(1000));
                idle.getOutputStream().close();
                assertThat(lineFrom(idle)).isEqualTo("read 1001, missed " + (entries - 1001));
                assertThat(lineFrom(live)).startsWith("read ");
                System.out.printf(
                        "%s MiB trimmed to %d MiB: at most %d MiB on disk, and %d mappings and %d descriptors in a process%n",
                        arguments[1], retained >> 20, peaks.diskBytes >> 20, peaks.mappings, peaks.descriptors);
                assertThat(peaks.mappings).isBetween(3L, 48L);
                assertThat(peaks.descriptors).isBetween(1L, 8L);
            }
        }

        private static Process start(Path directory, long entries) throws IOException {
            return new ProcessBuilder(Jvm.command(NO_COLLECTOR, Reader.class, directory, entries))
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
        }

        private static String lineFrom(Process reader) {
            try {
                return reader.inputReader(StandardCharsets.UTF_8).readLine();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    /** Reads one entry, idles until its input closes, and then accounts for every other. */
    static final class Reader implements EntryHandler {
        private long read;
        private long missed;

        public static void main(String[] arguments) throws IOException {
            try (StreamStore store = StreamStore.openReadOnly(Path.of(arguments[0]))) {
                StreamReader reader = store.stream("ticks").readerAfter(StreamId.MIN);
                Reader counts = new Reader();
                reader.poll(counts, 1);
                System.out.println("ready");
                System.in.transferTo(OutputStream.nullOutputStream());
                Await.until("the last entry arrives", () -> {
                    reader.poll(counts, Integer.MAX_VALUE);
                    return counts.read + counts.missed == Long.parseLong(arguments[1]);
                });
                System.out.println("read " + counts.read + ", missed " + counts.missed);
            }
        }

        @Override
        public void onEntry(EntryView entry) {
            if (Numbered.check(entry) != ++read + missed) {
                throw new AssertionError("Entry " + entry.ordinal() + " is not the one that the gaps lead to");
            }
        }

        @Override
        public void onGap(long entries) {
            missed += entries;
        }
    }

    /** The kernel's own figures, which count files that are deleted but still mapped. */
    private static final class Peaks {
        private final Path directory;
        private final List<Long> processes;
        private long diskBytes;
        private long mappings;
        private long descriptors;

        Peaks(Path directory, List<Long> processes) {
            this.directory = directory;
            this.processes = processes;
        }

        void sample() throws IOException {
            diskBytes = Math.max(diskBytes, FullDiskTest.usedBytes(directory));
            for (long pid : processes) {
                try (Stream<String> maps = Files.lines(Path.of("/proc/" + pid + "/maps"));
                        Stream<Path> open = Files.list(Path.of("/proc/" + pid + "/fd"))) {
                    mappings = Math.max(
                            mappings,
                            maps.filter(line -> line.contains(directory.toString()))
                                    .count());
                    descriptors =
                            Math.max(descriptors, open.filter(this::isOfStore).count());
                }
            }
        }

        private boolean isOfStore(Path descriptor) {
            try {
                return Files.readSymbolicLink(descriptor).startsWith(directory);
            } catch (IOException closedMeanwhile) {
                return false;
            }
        }
    }
}
