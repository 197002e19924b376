package dev.millrace.gateway;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.Wire;
import dev.millrace.support.RealRedis;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

class RedisCliTest extends GatewayFixture {
    @BeforeAll
    static void requireRedisCli() {
        RealRedis.require("redis-cli");
    }

    private String cli(String input, String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of("redis-cli", "-h", "127.0.0.1", "-p", "" + port));
        command.addAll(List.of(arguments));
        Path output = directory.resolve("output");
        Process process = new ProcessBuilder(command)
                .redirectInput(
                        Files.writeString(directory.resolve("input"), input).toFile())
                .redirectOutput(output.toFile())
                .redirectErrorStream(true)
                .start();
        closing(process::destroyForcibly);
        assertThat(process.onExit()).succeedsWithin(Wire.PATIENCE);
        assertThat(process.exitValue()).as(Files.readString(output)).isZero();
        return Files.readString(output);
    }

    @Test
    void sessionPrintsAsItDoesWithRedis() throws IOException {
        String session =
                "XADD orders 1 px 100\nXGROUP CREATE orders risk 0\nXREADGROUP GROUP risk c1 STREAMS orders >\nXACK orders risk 1\n";

        assertThat(cli(session, "--csv")).isEqualTo("\"1-0\"\n\"OK\"\n\"orders\",\"1-0\",\"px\",\"100\"\n1\n");
        assertThat(cli("", "-3", "--json", "XREAD", "STREAMS", "orders", "0"))
                .isEqualTo("{\"orders\":[[\"1-0\",[\"px\",\"100\"]]]}\n");
    }

    @Test
    void massInsertionAndScanningWork() throws IOException {
        String appends = IntStream.range(0, 30_000)
                .mapToObj(i -> Wire.encode(List.of("XADD", "s" + i % 30, "*", "n", "" + i)))
                .collect(Collectors.joining());

        assertThat(cli(appends, "--pipe")).contains("errors: 0, replies: 30000");
        assertThat(cli("", "--scan").lines()).hasSize(30).doesNotHaveDuplicates();
        assertThat(store.stream("s7").length()).isEqualTo(1000);
    }
}
