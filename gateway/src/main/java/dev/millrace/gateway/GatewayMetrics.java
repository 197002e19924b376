package dev.millrace.gateway;

import java.time.Duration;
import java.util.Map;
import java.util.NavigableMap;

/**
 * A gateway's counters, since it started or CONFIG RESETSTAT.
 *
 * @param connections how many there are now
 * @param blocked how many of them wait in a blocking read
 * @param dropped connections that it closed for being over a limit
 * @param commands by name, with a subcommand after a bar
 * @param errors by their first word
 * @param latencies how many commands took at most each time, from the start of the command until its reply was ready
 */
public record GatewayMetrics(
        int connections,
        int blocked,
        long accepted,
        long rejected,
        long dropped,
        long failedLogins,
        long receivedBytes,
        long sentBytes,
        Map<String, Long> commands,
        Map<String, Long> errors,
        NavigableMap<Duration, Long> latencies,
        Duration busy) {}
