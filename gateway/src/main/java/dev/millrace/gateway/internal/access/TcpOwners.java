package dev.millrace.gateway.internal.access;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Who owns the other end of a TCP connection within this machine, by Linux's tables of sockets. For one thread. */
final class TcpOwners {
    private static final List<Path> TABLES = List.of(Path.of("/proc/net/tcp"), Path.of("/proc/net/tcp6"));
    // A row can be missed while other sockets come and go.
    private static final int READINGS = 3;
    private static final Pattern ROW =
            Pattern.compile(" *\\d+: (\\w+):(\\w+) (\\w+):(\\w+)(?: +\\S+){4} +(\\d+) +\\S+ +(\\d+) .*");

    private final Map<List<InetSocketAddress>, String> uids = new HashMap<>();
    private long readAtNs = System.nanoTime();

    /** One reading serves all the connections that were accepted before it. */
    String uidOf(InetSocketAddress peer, InetSocketAddress local, long acceptedAtNs) throws IOException {
        List<InetSocketAddress> ends = List.of(peer, local);
        for (int readings = 0; readAtNs - acceptedAtNs <= 0 || !uids.containsKey(ends); readings++) {
            if (readings == READINGS) {
                throw new IOException("/proc/net/tcp lists no open socket of it");
            }
            read();
        }
        return Objects.requireNonNull(uids.get(ends));
    }

    private void read() throws IOException {
        uids.clear();
        readAtNs = System.nanoTime();
        for (Path table : TABLES) {
            for (String line : Files.exists(table) ? Files.readAllLines(table) : List.<String>of()) {
                Matcher row = ROW.matcher(line);
                // A socket that has been closed has no inode, and is listed as root's.
                if (row.matches() && !row.group(6).equals("0")) {
                    uids.put(List.of(addressAt(row, 1), addressAt(row, 3)), row.group(5));
                }
            }
        }
    }

    /** The host is printed as 32-bit words in the machine's byte order. */
    private static InetSocketAddress addressAt(Matcher row, int group) throws IOException {
        ByteBuffer printed = ByteBuffer.wrap(HexFormat.of().parseHex(row.group(group)));
        ByteBuffer host = ByteBuffer.allocate(printed.capacity()).order(ByteOrder.nativeOrder());
        host.asIntBuffer().put(printed.asIntBuffer());
        return new InetSocketAddress(
                InetAddress.getByAddress(host.array()), Integer.parseInt(row.group(group + 1), 16));
    }
}
