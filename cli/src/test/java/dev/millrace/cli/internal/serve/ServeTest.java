package dev.millrace.cli.internal.serve;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.cli.Cli;
import dev.millrace.cli.Main;
import dev.millrace.cli.StoreTest;
import dev.millrace.support.Needs;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class ServeTest extends StoreTest {
    @Test
    void everyCheckTurnsRedWhenTheStoresDirectoryIsRemoved() throws Exception {
        Path doomed = scratch.resolve("doomed");
        Process server = children.start(Main.class, "serve", "--dir", doomed, "--port=0", "--metrics-port=0");
        BufferedReader banner = server.inputReader(UTF_8);
        banner.readLine();
        URI metrics = URI.create(banner.readLine().replaceFirst(".* at ", ""));
        assertThat(get(metrics.resolve("/healthz"), "").statusCode()).isEqualTo(200);

        org.assertj.core.util.Files.delete(doomed.toFile());

        assertThat(server.errorReader(UTF_8).lines().anyMatch(line -> line.contains("removed or moved")))
                .isTrue();
        assertThat(get(metrics.resolve("/healthz"), "").statusCode()).isEqualTo(503);
        assertThat(get(metrics.resolve("/readyz"), "").statusCode()).isEqualTo(503);
        assertThat(get(metrics, "").statusCode()).isGreaterThanOrEqualTo(400);
    }

    @Test
    void servesClientsProducersAndMetricsAndStopsCleanly() throws Exception {
        Needs.temporaryFilesOnADisk();
        Path password = Files.writeString(scratch.resolve("password"), "sesame\r\n");
        Process server = children.start(
                Main.class,
                "serve",
                "--dir",
                directory,
                "--port=0",
                "--metrics-port=0",
                "--reply-after-sync",
                "--password-file",
                password);
        BufferedReader banner = server.inputReader(UTF_8);
        String serving = banner.readLine();
        URI metrics = URI.create(banner.readLine().replaceFirst(".* at ", ""));
        assertThat(serving).contains(" on 127.0.0.1:");

        try (Socket client =
                new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(serving.replaceFirst(".*:", "")))) {
            client.getOutputStream().write("XLEN orders\r\nAUTH sesame\r\nXADD orders 1-1 px 1\r\n".getBytes(UTF_8));
            BufferedReader replies = new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8));
            assertThat(replies.readLine()).startsWith("-NOAUTH");
            assertThat(replies.lines().limit(3)).containsExactly("+OK", "$3", "1-1");
        }
        MappedStream orders = store.stream("orders");
        assertThat(orders.durableId()).isEqualTo(new StreamId(1, 1));
        try (StreamProducer producer = orders.producer("gateway-1")) {
            long number = producer.begin().put(Field.of("px"), 2).commit();
            assertThat(producer.awaitSequenced(number, Duration.ofMinutes(1))).isPresent();
        }
        assertThat(get(metrics, "wrong").statusCode()).isEqualTo(401);
        assertThat(get(metrics.resolve("/other"), "sesame").statusCode()).isEqualTo(404);
        assertThat(get(metrics.resolve("/healthz"), "wrong").statusCode()).isEqualTo(200);
        assertThat(get(metrics.resolve("/readyz"), "wrong").statusCode()).isEqualTo(200);
        assertThat(get(metrics, "sesame").body()).contains("millrace_stream_appends_total{stream=\"orders\"} 2.0\n");

        server.toHandle().destroy();

        assertThat(server.waitFor()).isZero();
        assertThat(server.errorReader(UTF_8).lines()).singleElement().asString().endsWith("failed, as 'default'.");
        assertThat(orders.stats().writer()).isNull();
        assertThat(orders.stats().unsyncedEntries()).isZero();
    }

    @Test
    void unsafeOrContradictoryOptionsAreRefusedBeforeAnythingIsCreated() throws IOException {
        Path absent = scratch.resolve("absent");
        Cli cli = new Cli(absent);
        Path empty = Files.createFile(scratch.resolve("empty"));

        assertThat(cli.run("serve", "--password-file", empty.toString()).error())
                .contains("holds no password");
        assertThat(cli.run("serve", "--sync=never", "--reply-after-sync").error())
                .contains("cannot go with");
        assertThat(cli.run("serve", "--port=70000").error()).contains("65535");
        assertThat(absent).doesNotExist();
    }

    // Only the options are resolved, so nothing listens even if the rule is broken.
    @Test
    void anotherAddressNeedsAPassword() throws IOException {
        ListenOptions everywhere = CommandLine.populateCommand(new ListenOptions(), "--bind=0.0.0.0");

        assertThatThrownBy(() -> everywhere.resolve(Cli.silentConsole(Map.of())))
                .hasMessageContaining("needs a password");
        assertThat(everywhere
                        .resolve(Cli.silentConsole(Map.of("MILLRACE_PASSWORD", "sesame")))
                        .password())
                .hasValue("sesame");
    }

    @Test
    void aBusyPortGetsOneLine() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            String port = String.valueOf(taken.getLocalPort());

            assertThat(cli().run("serve", "--port", port).error()).contains(port);
            assertThat(cli().run("serve", "--port=0", "--metrics-port", port).error())
                    .contains("--metrics-port");
        }
    }

    private static HttpResponse<String> get(URI uri, String password) throws IOException, InterruptedException {
        String credentials = Base64.getEncoder().encodeToString(("anyone:" + password).getBytes(UTF_8));
        return HttpClient.newHttpClient()
                .send(
                        HttpRequest.newBuilder(uri)
                                .header("Authorization", "Basic " + credentials)
                                .build(),
                        HttpResponse.BodyHandlers.ofString());
    }
}
