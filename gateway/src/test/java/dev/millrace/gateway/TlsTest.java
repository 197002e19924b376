package dev.millrace.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.gateway.support.Certificates;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.Resp;
import dev.millrace.gateway.support.Wire;
import dev.millrace.support.Needs;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.SslOptions;
import io.lettuce.core.api.sync.RedisCommands;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.Map;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import org.agrona.CloseHelper;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.StreamEntryID;
import redis.clients.jedis.exceptions.JedisConnectionException;
import redis.clients.jedis.params.XReadGroupParams;

/** TLS, and the Unix socket. */
class TlsTest extends GatewayFixture {
    private RedisClient lettuce(Certificates trusted, Certificates shown) throws Exception {
        RedisClient client = closing(RedisClient.create(
                RedisURI.Builder.redis("127.0.0.1", port).withSsl(true).build()));
        client.setOptions(ClientOptions.builder()
                .sslOptions(SslOptions.builder()
                        .trustManager(trusted.trusting())
                        .keyManager(shown.showing())
                        .build())
                .build());
        return client;
    }

    private Jedis jedis(Certificates trusted, KeyManager... shown) throws Exception {
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(shown, trusted.trusting().getTrustManagers(), null);
        Jedis jedis = new Jedis(() -> {
            try {
                return context.getSocketFactory().createSocket("127.0.0.1", port);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        // Closing throws if the gateway has dropped it.
        AutoCloseable unused = closing(() -> CloseHelper.quietClose(jedis));
        return jedis;
    }

    @Test
    void aByteOrderMarkHidesNoCertificateOrKey() throws Exception {
        Certificates own = Certificates.make(directory, "own");
        Path both = Files.writeString(
                directory.resolve("both.pem"),
                "\ufeff" + Files.readString(own.certificate()) + "\n\ufeff" + Files.readString(own.key()));
        serve(GatewayOptions.defaults().withTls(new GatewayOptions.Tls(both, both, both)));

        assertThat(jedis(own, own.showing().getKeyManagers()).ping()).isEqualTo("PONG");
    }

    @Test
    void jedisAndLettuceWorkWithCertificatesWhichChangeWithoutARestart() throws Exception {
        Certificates first = Certificates.make(directory, "first");
        Certificates client = Certificates.make(directory, "client");
        serve(GatewayOptions.defaults()
                .withTls(new GatewayOptions.Tls(first.certificate(), first.key(), client.certificate())));

        Jedis jedis = jedis(first, client.showing().getKeyManagers());
        RedisCommands<String, String> lettuce = lettuce(first, client).connect().sync();
        String large = "x".repeat(3 << 20);
        jedis.xgroupCreate("orders", "risk", new StreamEntryID(), true);
        String id = lettuce.xadd("orders", "text", large);
        assertThat(jedis.xreadGroup(
                                "risk",
                                "worker",
                                XReadGroupParams.xReadGroupParams().block(0),
                                Map.of("orders", StreamEntryID.XREADGROUP_UNDELIVERED_ENTRY))
                        .get(0)
                        .getValue()
                        .get(0)
                        .getFields())
                .containsEntry("text", large);
        assertThat(lettuce.xack("orders", "risk", id)).isOne();

        assertThatThrownBy(() -> jedis(first).ping()).isInstanceOf(JedisConnectionException.class);
        assertThatThrownBy(() -> jedis(first, first.showing().getKeyManagers()).ping())
                .isInstanceOf(JedisConnectionException.class);
        assertThat(connect().send("PING").readToEnd()).doesNotContain("PONG");

        Certificates second = Certificates.make(directory, "second");
        Files.move(second.key(), first.key(), StandardCopyOption.REPLACE_EXISTING);
        Files.move(second.certificate(), first.certificate(), StandardCopyOption.REPLACE_EXISTING);
        await().atMost(Wire.PATIENCE)
                .ignoreExceptions()
                .until(() ->
                        jedis(second, client.showing().getKeyManagers()).ping().equals("PONG"));
        assertThat(jedis.xlen("orders")).isOne();
    }

    @ParameterizedTest
    @CsvSource({
        "openssl genrsa -traditional 2048, BEGIN RSA PRIVATE KEY",
        "openssl ecparam -name prime256v1 -genkey, BEGIN EC PRIVATE KEY",
        "openssl genpkey -algorithm ed25519, BEGIN PRIVATE KEY"
    })
    void eachFormOfKeyServesButOnlyWithItsOwnCertificate(String generate, String form) throws Exception {
        Needs.programs("openssl");
        Sandbox.run(
                directory,
                List.of(
                        "sh",
                        "-ec",
                        "$0 >key; $0 >other; openssl req -x509 -key key -subj /CN=test -config /dev/null -out crt; cat key crt >both",
                        generate));
        Path certificate = directory.resolve("crt");
        KeyStore trusted = KeyStore.getInstance("PKCS12");
        trusted.load(null, null);
        trusted.setCertificateEntry(
                "server",
                CertificateFactory.getInstance("X.509")
                        .generateCertificate(closing(Files.newInputStream(certificate))));
        assertThat(directory.resolve("key")).content().contains(form);

        serve(GatewayOptions.defaults()
                .withTls(new GatewayOptions.Tls(directory.resolve("both"), directory.resolve("both"), null)));

        assertThat(jedis(new Certificates(certificate, certificate, trusted)).ping())
                .isEqualTo("PONG");
        assertThatThrownBy(() -> serve(GatewayOptions.defaults()
                        .withTls(new GatewayOptions.Tls(certificate, directory.resolve("other"), null))))
                .hasMessageContaining("is not that of the first certificate");
    }

    @Test
    @Thorough
    void aRefusedCertificateStaysOutAndKeepsNoRevokedAuthorityIn() throws Exception {
        Certificates server = Certificates.make(directory, "server");
        Certificates revoked = Certificates.make(directory, "revoked");
        Certificates next = Certificates.make(directory, "next");
        serve(GatewayOptions.defaults()
                .withTls(new GatewayOptions.Tls(server.certificate(), server.key(), revoked.certificate())));
        Jedis before = jedis(server, revoked.showing().getKeyManagers());
        assertThat(before.ping()).isEqualTo("PONG");

        Files.copy(next.certificate(), server.certificate(), StandardCopyOption.REPLACE_EXISTING);
        Files.copy(next.certificate(), revoked.certificate(), StandardCopyOption.REPLACE_EXISTING);

        await().atMost(Wire.PATIENCE)
                .untilAsserted(() -> assertThatThrownBy(before::ping).isInstanceOf(JedisConnectionException.class));
        assertThatThrownBy(
                        () -> jedis(server, revoked.showing().getKeyManagers()).ping())
                .isInstanceOf(JedisConnectionException.class);
        Jedis after = await().atMost(Wire.PATIENCE)
                .ignoreExceptions()
                .until(
                        () -> jedis(server, next.showing().getKeyManagers()),
                        jedis -> jedis.ping().equals("PONG"));

        Files.writeString(revoked.certificate(), "");

        await().atMost(Wire.PATIENCE)
                .untilAsserted(() -> assertThatThrownBy(after::ping).isInstanceOf(JedisConnectionException.class));
        assertThatThrownBy(() -> jedis(server, next.showing().getKeyManagers()).ping())
                .isInstanceOf(JedisConnectionException.class);
    }

    @Test
    void filesThatAreNotWhatTheyShouldBeAreRefusedAtTheStart() throws IOException {
        Path text = Files.writeString(directory.resolve("notes"), "not PEM");
        assertThatThrownBy(() -> serve(GatewayOptions.defaults().withTls(new GatewayOptions.Tls(text, text, null))))
                .hasMessageContainingAll("notes", "PEM");
        assertThatThrownBy(() -> serve(GatewayOptions.defaults().withUnixSocket(text)))
                .hasMessageContaining("Cannot listen on " + text);
        assertThat(text).hasContent("not PEM");
    }

    @Test
    void aUnixSocketServesAndOneThatWasLeftBehindIsReplaced() throws IOException {
        UnixDomainSocketAddress address = UnixDomainSocketAddress.of(directory.resolve("redis.sock"));
        ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(address).close();
        GatewayOptions options = GatewayOptions.defaults().withUnixSocket(address.getPath());
        serve(options);
        assertThatThrownBy(() -> serve(options)).hasMessageContaining("Cannot listen");

        SocketChannel client = closing(SocketChannel.open(address));
        client.write(ByteBuffer.wrap("CLIENT INFO\r\n".getBytes(UTF_8)));
        assertThat(Resp.read(Channels.newInputStream(client)).text()).contains("addr=" + address.getPath() + ":0");
    }

    @Test
    void aClientOfAUnixSocketThatHasFinishedSendingHasEveryCommandAnswered() throws IOException {
        Path socket = directory.resolve("redis.sock");
        serve(GatewayOptions.defaults().withUnixSocket(socket));
        SocketChannel client = closing(SocketChannel.open(UnixDomainSocketAddress.of(socket)));

        client.write(UTF_8.encode("XADD orders * px 1\r\n".repeat(5_000) + "XLEN orders\r\n"));
        client.shutdownOutput();

        assertThat(new String(Channels.newInputStream(client).readAllBytes(), UTF_8))
                .hasLineCount(10_001)
                .endsWith(":5000\r\n");
    }
}
