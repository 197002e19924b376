package dev.millrace.cluster.internal.peers;

import dev.millrace.Name;
import dev.millrace.internal.codec.PacketReader;
import dev.millrace.internal.codec.PacketWriter;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * What the members' stores were found to have in common.
 *
 * @param entries how many places were compared: those that every member had reached, and none had trimmed
 */
public record Comparison(long streams, long entries, List<String> problems) {
    // A change that some members have yet to apply looks like a difference, but only for a moment.
    private static final int ATTEMPTS = 4;
    private static final long PAUSE_MILLIS = 300;

    private record Listed(Name name, List<Long> settings, long first, long last) {}

    public static Comparison of(Peers cluster) throws InterruptedException {
        Members members = cluster.members();
        List<Peer> peers = new ArrayList<>();
        try {
            for (int member = 0; member < members.count(); member++) {
                try {
                    peers.add(cluster.connect(member));
                } catch (IOException e) {
                    return new Comparison(
                            0,
                            0,
                            List.of("Cannot reach %s (%s). Every member must be running."
                                    .formatted(members.describe(member), e.getMessage())));
                }
            }
            Comparison found = attempt(peers);
            for (int attempt = 1; attempt < ATTEMPTS && !found.problems.isEmpty(); attempt++) {
                Thread.sleep(PAUSE_MILLIS);
                found = attempt(peers);
            }
            return found;
        } catch (IOException e) {
            return new Comparison(0, 0, List.of("A member stopped answering: %s.".formatted(e.getMessage())));
        } finally {
            peers.forEach(Peer::close);
        }
    }

    private static Comparison attempt(List<Peer> peers) throws IOException {
        Map<Long, List<Listed>> streams = new TreeMap<>();
        for (Peer peer : peers) {
            for (PacketReader list = peer.ask(new PacketWriter().put(Peer.Question.STREAMS), Peer.PATIENCE);
                    list.hasMore(); ) {
                streams.computeIfAbsent(list.number(), identity -> new ArrayList<>())
                        .add(new Listed(
                                list.name(),
                                Arrays.stream(list.numbers()).boxed().toList(),
                                list.number(),
                                list.number()));
            }
        }
        List<String> problems = new ArrayList<>();
        long entries = 0;
        for (Map.Entry<Long, List<Listed>> stream : streams.entrySet()) {
            List<Listed> copies = stream.getValue();
            if (copies.size() < peers.size()
                    || copies.stream()
                                    .map(copy -> List.of(copy.name, copy.settings))
                                    .distinct()
                                    .count()
                            > 1) {
                problems.add("Stream '%s' is missing from a member, or has another name or other settings there."
                        .formatted(copies.get(0).name));
            } else {
                entries += compare(peers, stream.getKey(), copies, problems);
            }
        }
        return new Comparison(streams.size(), entries, problems);
    }

    private static long compare(List<Peer> peers, long identity, List<Listed> copies, List<String> problems)
            throws IOException {
        long last = copies.stream().mapToLong(Listed::last).min().orElseThrow();
        long compared = 0;
        for (long first = copies.stream().mapToLong(Listed::first).max().orElseThrow(); first <= last; ) {
            List<PacketReader> answers = new ArrayList<>();
            for (Peer peer : peers) {
                answers.add(peer.ask(
                        new PacketWriter()
                                .put(Peer.Question.DIGESTS)
                                .put(identity)
                                .put(first)
                                .put(last),
                        Peer.PATIENCE));
            }
            for (int block = 0; block < Digests.BLOCKS_AT_ONCE && first <= last; block++, first += Digests.BLOCK) {
                List<Long> digests = answers.stream().map(PacketReader::number).toList();
                long end = Math.min(last, first + Digests.BLOCK - 1);
                if (digests.contains(Digests.TRIMMED)) {
                    continue;
                } else if (digests.stream().distinct().count() > 1) {
                    problems.add(
                            "Stream '%s' differs in its entries number %d to %d. The members' checksums are %s. Seed the odd one again."
                                    .formatted(copies.get(0).name, first, end, digests));
                    return compared;
                }
                compared += end - first + 1;
            }
        }
        return compared;
    }
}
