package dev.millrace.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.gateway.internal.access.LocalUsers;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.support.Needs;
import dev.millrace.support.RealRedis;
import dev.millrace.support.Sandbox;
import io.netty.util.NetUtil;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import redis.clients.jedis.Jedis;

/** With no password, the gateway is open to just those who could open the store. The stranger is the real user nobody. */
class LocalUsersTest extends GatewayFixture {
    // The capability lets it load a client from root's directories.
    private static final String AS_NOBODY =
            "setpriv --reuid 65534 --regid 65534 --clear-groups --inh-caps +dac_read_search --ambient-caps +dac_read_search";
    private static final String REFUSED = "DENIED The user '(nobody|65534)' may not open the store's files.*password.*";

    private String asNobody(String address, String command) throws Exception {
        RealRedis.require("redis-cli");
        Needs.command("root, to act as another user", List.of((AS_NOBODY + " true").split(" ")));
        return Sandbox.run(
                        directory,
                        List.of("%s redis-cli --no-auth-warning %s %s"
                                .formatted(AS_NOBODY, address, command)
                                .split(" ")))
                .strip();
    }

    private String asNobody(String command) throws Exception {
        return asNobody("-h 127.0.0.1 -p " + port, command);
    }

    private void shell(String script) throws Exception {
        Sandbox.run(directory, List.of("sh", "-ec", script));
    }

    @Test
    void aStrangerCanNeitherReadNorFlush() throws Exception {
        connect().run("XADD orders 1-1 px 100");

        for (String command : List.of("XRANGE orders - +", "FLUSHALL", "AUTH default anything", "HELLO 3")) {
            assertThat(asNobody(command)).matches(REFUSED);
        }
        assertThat(connect().ask("XLEN orders")).isEqualTo(":1");
    }

    @Test
    void theFilesOwnerGroupAndModeDecide() throws Exception {
        assertThat(asNobody("PING")).matches(REFUSED);
        shell("chmod 711 .; chgrp 65534 store store/store; chmod 770 store; chmod 660 store/store");
        assertThat(asNobody("PING")).isEqualTo("PONG");
        shell("chmod 640 store/store");
        assertThat(asNobody("PING")).matches(REFUSED);
        shell("chmod 660 store/store; chmod 700 .");
        assertThat(asNobody("PING")).matches(REFUSED);
        shell("chmod 711 .; chgrp 54321 store/store");
        assertThat(asNobody("PING")).matches(REFUSED);
        shell("chown 65534 store store/store");
        assertThat(asNobody("PING")).isEqualTo("PONG");
    }

    @Test
    void aSocketThatAnyoneMayWriteToLetsNoStrangerIn() throws Exception {
        Path socket = directory.resolve("redis.sock");
        serve(GatewayOptions.defaults().withUnixSocket(socket));
        shell("chmod 711 .; chmod 777 redis.sock");

        assertThat(asNobody("-s " + socket, "FLUSHALL")).matches(REFUSED);
        shell("chown 65534 store store/store");
        assertThat(asNobody("-s " + socket, "PING")).isEqualTo("PONG");
    }

    @Test
    void aStrangerGetsInOnlyAsAUserWhoHasAPassword() throws Exception {
        serve(GatewayOptions.defaults()
                .withUsersFile(Files.write(
                        directory.resolve("users.acl"),
                        List.of(
                                "user default on nopass ~* +@all",
                                "user open on nopass ~* +@all",
                                "user app on >sesame ~* +@all"))));
        Files.write(
                directory.resolve("commands"),
                List.of("PING", "AUTH open x", "AUTH app sesame", "ACL WHOAMI", "RESET", "FLUSHALL"));
        assertThat(asNobody("PING")).startsWith("NOAUTH");

        String replies =
                Sandbox.run(directory, List.of("sh", "-c", "%s redis-cli -p %d <commands".formatted(AS_NOBODY, port)));

        assertThat(replies.lines().filter(line -> !line.isEmpty()).map(line -> line.replaceFirst(" .*", "")))
                .containsExactly("NOAUTH", "WRONGPASS", "OK", "app", "RESET", "NOAUTH");
        assertThat(connect().ask("AUTH open x")).isEqualTo("+OK");
    }

    /** The kernel lists such a socket as root's, whoever had it. */
    @Test
    void aPeerThatHasClosedItsSocketIsNobodys() throws IOException {
        LocalUsers users = new LocalUsers(storeDirectory());
        ServerSocket listener = closing(new ServerSocket(0, 1, InetAddress.getLoopbackAddress()));
        Socket client = closing(new Socket(listener.getInetAddress(), listener.getLocalPort()));
        InetSocketAddress remote =
                (InetSocketAddress) closing(listener.accept()).getRemoteSocketAddress();
        InetSocketAddress local = (InetSocketAddress) listener.getLocalSocketAddress();

        client.shutdownOutput();
        assertThat(users.objectionTo(users.peerOf(remote, local))).isNull();
        client.close();
        assertThat(users.objectionTo(users.peerOf(remote, local))).contains("Cannot tell", "Unix socket", "password");
    }

    @Test
    void theOwnerGetsInOverIpv6() throws IOException {
        Needs.that("the address ::1", NetworkInterface.getByInetAddress(NetUtil.LOCALHOST6) != null);
        serve(GatewayOptions.defaults().withHost("::1"));

        assertThat(closing(new Jedis("::1", port)).ping()).isEqualTo("PONG");
    }

    @Test
    void aUnixSocketAloneOpensNoPort() {
        GatewayOptions alone = GatewayOptions.defaults().withUnixSocket(directory.resolve("redis.sock"));

        assertThat(List.of(GatewayOptions.defaults(), alone.withPort(6379), alone.withHost("127.0.0.1")))
                .allMatch(GatewayOptions::opensPort);
        assertThat(alone.opensPort()).isFalse();
        assertThatThrownBy(closing(Gateway.start(store, alone))::address).hasMessageContaining("only on a Unix socket");
    }
}
