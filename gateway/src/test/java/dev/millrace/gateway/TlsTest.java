package dev.millrace.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.gateway.support.Certificates;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.Resp;
import dev.millrace.gateway.support.Wire;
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
import java.util.Map;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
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
        return closing(new Jedis(() -> {
            try {
                return context.getSocketFactory().createSocket("127.0.0.1", port);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }));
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
}
