package dev.millrace.cli.internal.admin;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Fields;
import dev.millrace.StreamId;
import dev.millrace.cli.Cli;
import dev.millrace.cli.Main;
import dev.millrace.cli.StoreTest;
import dev.millrace.support.Jvm;
import dev.millrace.support.Thorough;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class VerifyTest extends StoreTest {
    @Test
    void aSoundStorePassesWhileItIsInUse() {
        appendOrders(1, 3);

        assertThat(cli().run("verify").ok()).containsPattern("entries +3\n").endsWith("No problems found.\n");
    }

    @Test
    void damageIsLocatedAndTheRestIsSalvaged() throws IOException {
        appendOrders(1, 3).configure(settings -> settings.withNodeMaxEntries(3));
        store.stream("orders").append(Fields.of("note", "unmistakable"));
        store.close();
        Path damaged = overwrite("unmistakable", "unmistakabLe");
        Path rescued = scratch.resolve("rescued");

        Cli.Result verified = cli().run("verify");
        assertThat(verified.error()).contains("--salvage");
        assertThat(verified.out()).contains(damaged + " at offset ", "last good ID 3-0");

        assertThat(cli().run("verify", "--salvage", rescued.toString()).code()).isEqualTo(1);
        assertThat(new Cli(rescued).run("tail", "orders").ok()).isEqualTo("1-0 px=1\n2-0 px=2\n3-0 px=3\n");
        new Cli(rescued).run("verify").ok();
    }

    @Test
    @Thorough
    void aSalvageHoldsNoPendingListInItsHeap() throws Exception {
        int pending = 5_000_000;
        appendOrders(1, pending)
                .createGroup("risk", StreamId.MIN)
                .consumer("worker")
                .poll(entry -> {}, pending);
        store.close();

        Process salvage = children.start(new ProcessBuilder(Jvm.command(
                        List.of("-Xmx32m"),
                        Main.class,
                        "verify",
                        "--dir",
                        directory,
                        "--salvage",
                        scratch.resolve("rescued")))
                .redirectErrorStream(true));

        assertThat(new String(salvage.getInputStream().readAllBytes(), ISO_8859_1))
                .containsPattern("pending +5,000,000\n");
        assertThat(salvage.waitFor()).isZero();
    }

    private Path overwrite(String text, String replacement) throws IOException {
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                String content = Files.readString(file, ISO_8859_1);
                if (content.contains(text)) {
                    return Files.writeString(file, content.replace(text, replacement), ISO_8859_1);
                }
            }
        }
        throw new AssertionError("No file holds " + text);
    }
}
