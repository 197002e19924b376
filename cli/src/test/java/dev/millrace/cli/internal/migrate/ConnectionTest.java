package dev.millrace.cli.internal.migrate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.cli.Cli;
import dev.millrace.cli.Main;
import dev.millrace.cli.StoreTest;
import dev.millrace.support.ChildJvm;
import dev.millrace.support.Jvm;
import dev.millrace.support.Needs;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ConnectionTest extends StoreTest {
    @Test
    void aRedisClusterIsRefusedInBothDirections() throws IOException {
        appendOrders(1, 1);
        try (Server shard =
                Server.redis(scratch, "--cluster-enabled", "yes", "--cluster-port", "" + Server.freePort())) {
            for (String direction : List.of("--from", "--to")) {
                assertThat(cli().run("migrate", direction, shard.address()).error())
                        .contains("Redis Cluster", "Nothing was copied");
            }
        }
    }

    @Test
    void aPasswordComesFromAFileAndNeverFromTheAddress() throws IOException {
        try (Server server = Server.redis(scratch)) {
            server.send("XADD orders 1-0 px 1", "ACL SETUSER mover on >secret ~* +@read +@connection");
            String address = server.address().replace("//", "//mover@");
            Path file = Files.writeString(scratch.resolve("password"), "wrong\n");

            assertThat(cli().run("migrate", "--from", address.replace("@", ":secret@"))
                            .error())
                    .contains("--password-file")
                    .doesNotContain("secret");
            assertThat(cli().run("migrate", "--from", address, "--password-file", file.toString())
                            .error())
                    .contains("WRONGPASS");
            Files.writeString(file, "\ufeffsecret\r\n");
            cli().run("migrate", "--from", address, "--password-file", file.toString())
                    .ok();
            assertThat(entriesOf("orders")).hasSize(1);

            server.send("ACL SETUSER mover +@write +@transaction");
            cli().run("migrate", "--to", address + "/1", "--password-file", file.toString())
                    .ok();
        }
    }

    @Thorough
    @Test
    void aHostMayHaveUnderscoresAndThePasswordMayBeInTheEnvironment() throws IOException {
        Path hosts = Files.writeString(scratch.resolve("hosts"), "127.0.0.1 shop_redis_1 localhost\n");
        try (Server server = Server.redis(scratch)) {
            server.send("XADD orders 1-0 px 1", "CONFIG SET requirepass secret");
            List<String> command = Jvm.command(
                    List.of("-Djdk.net.hosts.file=" + hosts),
                    Main.class,
                    "migrate",
                    "--dir",
                    directory,
                    "--from",
                    "redis://shop_redis_1:" + server.port());
            try (ChildJvm child =
                    new ChildJvm(Stream.concat(Stream.of("env", "MILLRACE_REDIS_PASSWORD=secret"), command.stream())
                            .toList())) {
                assertThat(child.awaitExit()).as(child.output()).isZero();
            }
        }
        assertThat(entriesOf("orders")).hasSize(1);
    }

    @Test
    void tlsTakesAPrivateAuthorityAndAClientCertificate() throws Exception {
        Needs.programs("openssl");
        certify("ca", "");
        String signed = " -CA %s -CAkey %s -addext basicConstraints=CA:FALSE".formatted(file("ca.pem"), file("ca.key"));
        certify("server", signed + " -addext subjectAltName=IP:127.0.0.1");
        certify("client", signed);
        int port = Server.freePort();
        try (Server server = Server.redis(
                scratch,
                "--tls-port",
                "" + port,
                "--tls-ca-cert-file",
                file("ca.pem"),
                "--tls-cert-file",
                file("server.pem"),
                "--tls-key-file",
                file("server.key"))) {
            server.send("XADD orders 1-0 px 1");
            String address = "rediss://127.0.0.1:" + port;
            String trusting = " --tls-ca " + file("ca.pem");
            String showing = " --tls-cert %s --tls-key %s".formatted(file("client.pem"), file("client.key"));

            assertThat(migrateFrom(address + showing).error()).contains("certification path");
            assertThat(migrateFrom(address + trusting).error()).contains("Cannot use Redis");
            assertThat(migrateFrom("rediss://localhost:" + port + trusting + showing)
                            .error())
                    .contains("No name matching localhost");
            assertThat(migrateFrom(server.address() + trusting).error()).contains("rediss://");
            assertThat(migrateFrom(address + " --tls-ca " + file("ca.key")).error())
                    .contains("Cannot set up TLS");
            assertThat(store.streamNames()).isEmpty();

            migrateFrom(address + trusting + showing).ok();
            assertThat(entriesOf("orders")).hasSize(1);
        }
    }

    private Cli.Result migrateFrom(String arguments) {
        return cli().run(("migrate --from " + arguments).split(" "));
    }

    private String file(String name) {
        return scratch.resolve(name).toString();
    }

    private void certify(String name, String options) throws Exception {
        String command =
                "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=%s -out %s -keyout %s";
        Sandbox.run(
                scratch,
                List.of((command.formatted(name, file(name + ".pem"), file(name + ".key")) + options).split(" ")));
    }
}
