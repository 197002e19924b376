package dev.millrace.support;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Ports on loopback for a cluster's members. */
public final class FreePorts {
    // Below those that the kernel hands out.
    private static final int LOWEST = 10_000;
    private static final int HIGHEST = 32_000;
    private static final int EACH = 10;

    private FreePorts() {}

    public static String memberList(int count) {
        int first = ThreadLocalRandom.current()
                .ints(LOWEST, HIGHEST)
                .filter(base -> IntStream.range(base, base + count * EACH).allMatch(FreePorts::isFree))
                .findFirst()
                .orElseThrow();
        return IntStream.range(0, count)
                .mapToObj(member -> "127.0.0.1:" + (first + member * EACH))
                .collect(Collectors.joining(","));
    }

    private static boolean isFree(int port) {
        try (DatagramSocket udp = new DatagramSocket(port, InetAddress.getLoopbackAddress());
                ServerSocket tcp = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
            return udp.isBound() && tcp.isBound();
        } catch (IOException inUse) {
            return false;
        }
    }
}
