package dev.millrace.gateway.internal.server;

import dev.millrace.Name;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.internal.access.Users;
import dev.millrace.gateway.internal.command.CommandTable;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;

/** Decides where a gateway may listen. */
public final class ListenAddress {
    private ListenAddress() {}

    public static InetSocketAddress of(GatewayOptions options) {
        InetAddress host;
        try {
            host = InetAddress.getByName(options.host());
        } catch (UnknownHostException e) {
            throw new IllegalArgumentException(
                    "The host '%s' is unknown. Give an address of this machine.".formatted(Name.of(options.host())), e);
        }
        if (!host.isLoopbackAddress()
                && options.tls().map(GatewayOptions.Tls::clientAuthorities).isEmpty()
                && Users.of(options, CommandTable.COMMANDS).hasOpenDoor()) {
            throw new IllegalArgumentException(
                    "Other machines could reach %s, and there is no password to keep them out. Set one for every user, or listen on 127.0.0.1."
                            .formatted(host.getHostAddress()));
        }
        return new InetSocketAddress(host, options.port());
    }
}
