package dev.millrace.cluster.internal.peers;

import dev.millrace.ClusterStatus;
import dev.millrace.Name;
import dev.millrace.internal.node.NodeFile;
import dev.millrace.internal.text.Checks;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.channels.DatagramChannel;
import java.util.EnumSet;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The members' addresses, in order of their numbers. Each uses the ten ports from its own up. */
public record Members(List<InetSocketAddress> addresses) {
    public static final int PORTS_EACH = 10;

    /** What a member listens for at each offset from its port. All but the last are UDP. */
    public enum Port {
        INGRESS,
        CONSENSUS,
        LOG,
        CATCH_UP,
        ARCHIVE,
        EGRESS,
        REPLICATION,
        ARCHIVE_REPLIES,
        SPARE,
        PEERS
    }

    /** Throws {@link IllegalArgumentException} with the cause. */
    public static Members parse(String list) {
        List<InetSocketAddress> addresses =
                Stream.of(list.split(",", -1)).map(Members::parseOne).toList();
        Checks.between("The number of members", addresses.size(), 1, NodeFile.MOST_MEMBERS);
        for (int i = 0; i < addresses.size(); i++) {
            for (InetSocketAddress other : addresses.subList(0, i)) {
                if (at(other, 0).equals(at(addresses.get(i), 0))
                        && Math.abs(other.getPort() - addresses.get(i).getPort()) < PORTS_EACH) {
                    throw new IllegalArgumentException("%s and %s overlap. A member uses the ten ports from its own up."
                            .formatted(text(other, 0), text(addresses.get(i), 0)));
                }
            }
        }
        return new Members(addresses);
    }

    private static InetSocketAddress parseOne(String text) {
        Matcher parts = Pattern.compile("(\\[[\\p{XDigit}:.]+]|[\\w.-]{1,253}):([0-9]{1,5})")
                .matcher(text.strip());
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    "'%s' is not HOST:PORT. Give each member as that, with commas between.".formatted(Name.of(text)));
        }
        InetSocketAddress address = InetSocketAddress.createUnresolved(
                parts.group(1),
                Checks.between("A member's port", Integer.parseInt(parts.group(2)), 1, 65_536 - PORTS_EACH));
        InetAddress found = Lookups.addressOf(parts.group(1));
        // A name may be a dead member's, which can come back.
        if (found == null ? Lookups.isLiteral(parts.group(1)) : found.isAnyLocalAddress()) {
            throw new IllegalArgumentException(
                    "'%s' is not the address of a machine. Give one that the others can reach."
                            .formatted(parts.group(1)));
        }
        return found != null && Lookups.isLiteral(parts.group(1))
                ? new InetSocketAddress(found, address.getPort())
                : address;
    }

    /** Unresolved while its name is. */
    private static InetSocketAddress at(InetSocketAddress member, int port) {
        InetAddress found = Lookups.addressOf(member.getHostString());
        return found == null
                ? InetSocketAddress.createUnresolved(member.getHostString(), port)
                : new InetSocketAddress(found, port);
    }

    public int count() {
        return addresses.size();
    }

    public boolean areAllLoopback() {
        return addresses.stream()
                .map(address -> at(address, 0))
                .allMatch(address ->
                        !address.isUnresolved() && address.getAddress().isLoopbackAddress());
    }

    @SuppressWarnings("EnumOrdinal")
    public InetSocketAddress address(int member, Port port) {
        return at(addresses.get(member), addresses.get(member).getPort() + port.ordinal());
    }

    @SuppressWarnings("EnumOrdinal")
    public String endpoint(int member, Port port) {
        return text(addresses.get(member), port.ordinal());
    }

    public String describe(int member) {
        return "member %d (%s)".formatted(member, endpoint(member, Port.INGRESS));
    }

    private static String text(InetSocketAddress address, int offset) {
        return address.getHostString().replaceFirst(".*:.*", "[$0]") + ":" + (address.getPort() + offset);
    }

    /** Throws unless the member's UDP ports can be had. */
    public void requireFreePorts(int member) {
        for (Port port : EnumSet.range(Port.INGRESS, Port.ARCHIVE_REPLIES)) {
            try (DatagramChannel probe = DatagramChannel.open()) {
                probe.bind(address(member, port));
            } catch (IOException e) {
                throw cannotListen(member, port, e);
            }
        }
    }

    Refused cannotListen(int member, Port port, IOException cause) {
        return new Refused(
                "Cannot listen on %s (%s). If member %d is running already, check --id. Otherwise free its ten ports, and check that the address is this machine's."
                        .formatted(endpoint(member, port), cause.getMessage(), member));
    }

    @Override
    public String toString() {
        return addresses.stream().map(address -> text(address, 0)).collect(Collectors.joining(","));
    }

    public static Members of(ClusterStatus status) {
        return parse(
                status.members().stream().map(ClusterStatus.Member::address).collect(Collectors.joining(",")));
    }
}
