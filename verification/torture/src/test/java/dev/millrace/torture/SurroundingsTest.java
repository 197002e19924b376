package dev.millrace.torture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.bytes.BytesReader;
import dev.millrace.support.Jvm;
import dev.millrace.support.Sandbox;
import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SurroundingsTest {
    @TempDir
    Path root;

    @Test
    void filesArePrivateToTheirOwner() throws IOException {
        assertThat(modesIn(Sample.create(root.resolve("store")))).containsOnly("rw-------", "rwx------");
    }

    @Test
    void groupAccessHoldsForFilesThatLaterOpeningsCreate() throws IOException {
        StreamStore.open(root.resolve("store"), StoreOptions.defaults().withUnixGroupAccess(true))
                .close();

        assertThat(modesIn(Sample.create(root.resolve("store")))).containsOnly("rw-rw----", "rwxrwx---");
    }

    private static Set<String> modesIn(Path store) throws IOException {
        Set<String> modes = new HashSet<>();
        try (Stream<Path> tree = Files.walk(store)) {
            for (Path path : tree.toList()) {
                modes.add(PosixFilePermissions.toString(Files.getPosixFilePermissions(path)));
            }
        }
        return modes;
    }

    /** There is no NFS server here: the child's mount table, which is all that the engine asks, calls a tmpfs nfs4. */
    @Test
    void networkFileSystemIsRefusedUnlessOverridden() throws Exception {
        String relabel = "sed \"s| $0 tmpfs | $0 nfs4 |\" /proc/mounts > \"$0/../mounts\";"
                + " mount --no-canonicalize --bind \"$0/../mounts\" /proc/$$/mounts";
        Sandbox.onTmpfs(root.toRealPath(), 16, relabel, List.of(), OnNfs.class);
    }

    static final class OnNfs {
        public static void main(String[] arguments) {
            Path directory = Path.of(arguments[0], "store");
            assertThatThrownBy(() -> StreamStore.open(directory)).hasMessageContaining("network file system (nfs4)");
            assertThat(directory).doesNotExist();

            try (StreamStore store =
                    StreamStore.open(directory, StoreOptions.defaults().withNetworkFileSystem(true))) {
                store.stream("orders").append(Fields.of("over", "nfs"));
            }
            assertThatThrownBy(() -> StreamStore.open(directory)).hasMessageContaining("network file system (nfs4)");
        }
    }

    @Test
    void noNetworkConnectionIsOpened() throws Exception {
        Path trace = root.resolve("trace");
        List<String> command = new ArrayList<>(List.of(
                "strace", "-f", "-o", trace.toString(), "-e", "trace=connect,bind,listen,sendto,sendmsg,sendmmsg"));
        Sandbox.requireWorking(
                "strace", Stream.concat(command.stream(), Stream.of("true")).toList());
        command.addAll(
                Jvm.command(List.of("--add-opens=java.base/java.lang.reflect=ALL-UNNAMED"), EveryRole.class, root));

        Sandbox.run(root, command);

        assertThat(Files.readAllLines(trace))
                .filteredOn(call -> call.contains("AF_INET"))
                .as("only the scenario's own last call, which shows that the trace sees such calls")
                .singleElement()
                .asString()
                .contains("bind(");
    }

    static final class EveryRole {
        public static void main(String[] arguments) throws IOException {
            Path directory = Sample.create(Path.of(arguments[0], "store"));
            try (StreamStore store = StreamStore.open(directory)) {
                MappedStream orders = store.stream("orders");
                orders.append(Fields.of("note", "relayed or not"));
                orders.group("risk")
                        .consumer("worker")
                        .poll(
                                entry -> BytesReader.create()
                                        .view(entry, Field.of("note"))
                                        .readByte(),
                                10);
                Sample.contentOf(store);
            }
            StreamStore.salvage(directory, directory.resolveSibling("rescued"));
            new DatagramSocket(0, InetAddress.getLoopbackAddress()).close();
        }
    }
}
