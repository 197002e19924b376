package dev.millrace.gateway.internal.dispatch;

import dev.millrace.gateway.GatewayMetrics;
import dev.millrace.gateway.internal.request.Command;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The counters behind INFO. */
public final class Statistics {
    public static final class PerCommand {
        public long calls;
        public long elapsedNs;
        public long rejected;
        public long failed;
    }

    public final Map<String, PerCommand> byCommand = new HashMap<>();
    public final Map<String, Long> errorsByCode = new TreeMap<>();
    // By the power of four of their microseconds.
    private final long[] latencies = new long[13];
    public long failedLogins;
    public long commands;
    public long connections;
    public long rejectedConnections;
    public long droppedClients;
    public long inputBytes;
    public long outputBytes;

    public PerCommand of(Command command) {
        return byCommand.computeIfAbsent(command.name(), unused -> new PerCommand());
    }

    void called(Command command, long elapsedNs) {
        PerCommand counters = of(command);
        counters.calls++;
        counters.elapsedNs += elapsedNs;
        commands++;
        int bits = Long.SIZE - Long.numberOfLeadingZeros(Math.max(0, elapsedNs - 1) / 1000);
        latencies[Math.min((bits + 1) / 2, latencies.length - 1)]++;
    }

    GatewayMetrics toMetrics(int connected, int blocked) {
        NavigableMap<Duration, Long> atMost = new TreeMap<>();
        long count = 0;
        for (int power = 0; power < latencies.length - 1; power++) {
            count += latencies[power];
            atMost.put(Duration.ofNanos(1000L << (2 * power)), count);
        }
        Map<String, Long> calls = new TreeMap<>();
        byCommand.forEach((name, counters) -> calls.put(name, counters.calls));
        return new GatewayMetrics(
                connected,
                blocked,
                connections,
                rejectedConnections,
                droppedClients,
                failedLogins,
                inputBytes,
                outputBytes,
                calls,
                new TreeMap<>(errorsByCode),
                atMost,
                Duration.ofNanos(byCommand.values().stream()
                        .mapToLong(counters -> counters.elapsedNs)
                        .sum()));
    }

    void refused(String error) {
        errorsByCode.merge(error.substring(0, error.indexOf(' ')), 1L, Long::sum);
    }

    public void reset() {
        byCommand.clear();
        errorsByCode.clear();
        Arrays.fill(latencies, 0);
        failedLogins = 0;
        commands = 0;
        connections = 0;
        rejectedConnections = 0;
        droppedClients = 0;
        inputBytes = 0;
        outputBytes = 0;
    }
}
