package dev.millrace.cluster.internal.peers;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import java.io.IOException;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Where the members are, and the secret without which they answer nothing. */
public record Peers(Members members, Secret secret) {
    public Peer connect(int member) throws IOException {
        return new Peer(members, member, secret);
    }

    /** Those of the members other than {@code self} that answer, by their places in the list. */
    public NavigableMap<Integer, Greeting> greetAll(int self) {
        return greetAll(self, absent -> {});
    }

    /** {@code absent} is given each of the rest, with the reason. */
    public NavigableMap<Integer, Greeting> greetAll(int self, Consumer<String> absent) {
        NavigableMap<Integer, Greeting> greetings = new TreeMap<>();
        IntStream.range(0, members.count()).filter(member -> member != self).forEach(member -> {
            try (Peer peer = connect(member)) {
                greetings.put(member, peer.greet());
            } catch (IOException | IllegalArgumentException | MillraceException e) {
                String reason =
                        Objects.requireNonNullElse(e.getMessage(), "no answer").split("\\. ", 2)[0];
                absent.accept("%s: %s".formatted(members.describe(member), Name.of(reason)));
            }
        });
        return greetings;
    }
}
