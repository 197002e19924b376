package dev.millrace.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.gateway.internal.server.ListenAddress;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.Resp;
import dev.millrace.gateway.support.Wire;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecurityTest extends GatewayFixture {
    @Test
    void listensOnLoopbackUnlessToldOtherwise() {
        Gateway gateway = closing(Gateway.start(store, GatewayOptions.defaults().withPort(0)));

        assertThat(gateway.address().getAddress().getHostAddress()).isEqualTo("127.0.0.1");
    }

    @Test
    void anyOtherAddressNeedsAPassword() throws IOException {
        // The rule is asked directly, so that a fault in it cannot open a port to the network.
        for (String address : List.of("0.0.0.0", "::")) {
            GatewayOptions open = GatewayOptions.defaults().withHost(address);

            assertThatThrownBy(() -> ListenAddress.of(open)).hasMessageContaining("there is no password");
            assertThat(ListenAddress.of(open.withPassword("sesame")).getAddress())
                    .isEqualTo(InetAddress.getByName(address));
        }
        assertThatThrownBy(() -> GatewayOptions.defaults().withPassword(""))
                .isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void optionsNeverShowThePassword() {
        assertThat(GatewayOptions.defaults()
                        .withPort(1234)
                        .withPassword("sesame")
                        .toString())
                .contains("1234")
                .doesNotContain("sesame");
    }

    @Test
    void busyPortIsExplained() {
        assertThatThrownBy(() -> Gateway.start(store, GatewayOptions.defaults().withPort(port)))
                .isInstanceOf(UncheckedIOException.class)
                .hasMessageContaining("Cannot listen on 127.0.0.1:" + port);
    }

    @Test
    void nothingRunsBeforeTheRightPassword() throws IOException {
        serve(GatewayOptions.defaults().withPassword("sesame"));
        Wire client = connect();

        for (String command : List.of("XADD s * f v", "MULTI", "INFO", "PING", "HELLO 3")) {
            assertThat(client.ask(command)).startsWith("-NOAUTH");
        }
        for (String command : List.of("AUTH sesam", "AUTH \"\"", "AUTH root sesame", "HELLO 3 AUTH default x")) {
            assertThat(client.ask(command)).startsWith("-WRONGPASS");
        }
        assertThat(store.streamNames()).isEmpty();
        assertThat(client.ask("HELLO 3 AUTH default sesame")).startsWith("%[server redis");
        assertThat(client.ask("CONFIG GET *")).contains("maxclients").doesNotContain("sesame");
    }

    @Test
    void strangersMaySendOnlySmallRequests() throws IOException {
        serve(GatewayOptions.defaults().withPassword("sesame"));

        assertThat(connect().write("*11\r\n").readToEnd())
                .isEqualTo("-ERR Protocol error: unauthenticated multibulk length\r\n");
        assertThat(connect().write("*1\r\n$16385\r\n").readToEnd())
                .isEqualTo("-ERR Protocol error: unauthenticated bulk length\r\n");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"POST / HTTP/1.1", "GET /x HTTP/1.0", "PUT / HTTP/1.1", "PRI * HTTP/2.0", "Host: localhost"})
    void connectionThatSpeaksHttpIsDroppedBeforeItsBodyRuns(String firstLine) throws IOException {
        assertThat(connect().write(firstLine + "\r\n\r\nXADD s * f v\r\n").readToEnd())
                .isEmpty();

        assertThat(store.streamNames()).isEmpty();
    }

    @Test
    void namesAreAnyBytesAndNeverBecomePaths() throws IOException {
        Wire client = connect();
        List<String> names =
                List.of("../escape", directory + "/escape", "escape\0\u00ff\r\n", "", ".", "escape".repeat(5000));

        for (String name : names) {
            client.call(List.of("XGROUP", "CREATE", name, name, "0", "MKSTREAM"));
            client.call(List.of("XADD", name, "1", name, name));
            Resp read = client.call(List.of("XREADGROUP", "GROUP", name, name, "STREAMS", name, ">"));
            assertThat(read.get(0, 1, 0, 1).items()).extracting(Resp::text).containsExactly(name, name);
        }

        assertThat(client.send("KEYS *").read().items())
                .extracting(Resp::text)
                .containsExactlyInAnyOrderElementsOf(names);
        try (Stream<Path> files = Files.walk(directory)) {
            assertThat(files).noneMatch(file -> file.toString().contains("escape"));
        }
    }

    @Test
    void quotedArgumentsCannotForgeAReply() throws IOException {
        Wire client = connect();

        assertThat(client.ask("XPENDING \"a\\r\\n+OK\" g"))
                .isEqualTo("-NOGROUP No such key 'a  +OK' or consumer group 'g'");
        assertThat(client.ask("PING")).isEqualTo("+PONG");
    }
}
