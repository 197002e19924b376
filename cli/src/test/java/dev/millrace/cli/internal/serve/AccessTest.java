package dev.millrace.cli.internal.serve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.cli.Cli;
import dev.millrace.cli.Main;
import dev.millrace.cli.StoreTest;
import dev.millrace.support.Await;
import dev.millrace.support.Needs;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

/** Who gets at {@code serve}'s socket and metrics. */
class AccessTest extends StoreTest {
    private BufferedReader serve(Object... options) throws IOException {
        return children.start(
                        Main.class,
                        Stream.concat(Stream.of("serve", "--dir", directory, "--metrics-port=0"), Stream.of(options))
                                .toArray())
                .inputReader(UTF_8);
    }

    private static String metricsOf(BufferedReader banner) {
        return banner.lines()
                .filter(line -> line.startsWith("Metrics"))
                .findFirst()
                .orElseThrow()
                .replaceFirst(".* at ", "");
    }

    /** The status, or 000 if there was no answer. */
    private String status(String command, String url) {
        Needs.programs("curl");
        try {
            return Sandbox.run(
                    scratch,
                    List.of(
                            "sh",
                            "-c",
                            command + " -s --noproxy '*' -o /dev/null -w '%{http_code}' \"$0\" || true",
                            url));
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    @Test
    void aUnixSocketAloneOpensNoPortAndStrangersSeeNoMetrics() throws Exception {
        Path socket = scratch.resolve("redis.sock");
        BufferedReader banner = serve("--unix-socket", socket);

        assertThat(banner.readLine()).endsWith(" on " + socket);
        try (SocketChannel client = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            client.write(UTF_8.encode("INFO server\r\nQUIT\r\n"));
            assertThat(Channels.newInputStream(client)).asString(UTF_8).contains("tcp_port:0\r\n");
        }
        String metrics = metricsOf(banner);
        assertThat(status("curl", metrics)).isEqualTo("200");
        String asNobody = "setpriv --reuid 65534 --regid 65534 --clear-groups ";
        Needs.command("root, to run curl as another user", List.of((asNobody + "curl -V").split(" ")));
        assertThat(status(asNobody + "curl", metrics)).isEqualTo("401");
        assertThat(status(asNobody + "curl -u any:thing", metrics)).isEqualTo("401");
        assertThat(status(asNobody + "curl", metrics.replace("/metrics", "/healthz")))
                .isEqualTo("200");
    }

    @Test
    @Thorough
    void metricsFollowTheUsersAndTlsAsTheyChange() throws Exception {
        Needs.programs("openssl");
        String make =
                "for name in server next client; do openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=$name"
                        + " -config /dev/null -addext subjectAltName=IP:127.0.0.1 -keyout $name.key -out $name.crt; done";
        Sandbox.run(scratch, List.of("sh", "-ec", make));
        Path users = Files.write(
                scratch.resolve("users.acl"),
                List.of(
                        "user ops on >one %R~* +info",
                        "user feed on >two ~orders:* +@all", "user reader on >three ~* +@read"));
        String metrics = metricsOf(serve(
                "--port=0",
                "--users",
                users,
                "--tls-cert",
                scratch.resolve("server.crt"),
                "--tls-key",
                scratch.resolve("server.key"),
                "--tls-client-ca",
                scratch.resolve("client.crt")));
        String curl = "curl --cacert server.crt --cert client.crt --key client.key";

        assertThat(metrics).startsWith("https://");
        assertThat(status(curl + " -u ops:one", metrics)).isEqualTo("200");
        assertThat(List.of(
                        curl,
                        curl + " -u ops:two",
                        curl + " -u feed:two",
                        curl + " -u reader:three",
                        "curl --cacert server.crt -u ops:one"))
                .allSatisfy(command -> assertThat(status(command, metrics)).isEqualTo("401"));
        assertThat(status("curl --cacert server.crt", metrics.replace("/metrics", "/readyz")))
                .isEqualTo("200");

        Files.writeString(users, "user feed on >two ~* +@all");
        Sandbox.run(scratch, List.of("sh", "-ec", "cp next.crt server.crt; cp next.key server.key"));

        Await.until(
                "the new files are in use",
                () -> status(curl + " -u feed:two", metrics).equals("200"));
        assertThat(status(curl + " -u ops:one", metrics)).isEqualTo("401");
    }

    @Test
    void aPasswordBesideUsersWouldGuardNothing() throws IOException {
        ListenOptions options = CommandLine.populateCommand(new ListenOptions(), "--users=users.acl");

        assertThatThrownBy(() -> options.resolve(Cli.silentConsole(Map.of("MILLRACE_PASSWORD", "sesame"))))
                .hasMessageContaining("add a user for /metrics");
    }
}
