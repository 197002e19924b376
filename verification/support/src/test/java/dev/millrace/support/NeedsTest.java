package dev.millrace.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.opentest4j.TestAbortedException;

class NeedsTest {
    @Test
    void whatIsAbsentSkipsATestAndSaysWhy() throws IOException {
        assertThat(outcomesWithCi(""))
                .satisfiesExactly(
                        line -> assertThat(line).isEqualTo("ran"),
                        line -> assertThat(line).isEqualTo("Skipped a test that needs no-such-tool on the PATH."),
                        line -> assertThat(line).isEqualTo("Skipped a test that needs a privilege (denied)."),
                        line -> assertThat(line).contains("Skipped a test that needs a probe (", "no-such-probe"));
    }

    @Test
    void whatIsAbsentFailsATestInCi() throws IOException {
        assertThat(outcomesWithCi("true")).containsExactly("ran", "failed", "failed", "failed");
    }

    private static List<String> outcomesWithCi(String value) throws IOException {
        ProcessBuilder child = new ProcessBuilder(Jvm.command(Needy.class));
        child.environment().put("CI", value);
        return child.start().inputReader(UTF_8).lines().toList();
    }

    static final class Needy {
        public static void main(String[] arguments) {
            attempt(() -> Needs.programs("sh"));
            attempt(() -> Needs.programs("sh", "no-such-tool"));
            attempt(() -> Needs.command("a privilege", List.of("sh", "-c", "echo denied; exit 1")));
            attempt(() -> Needs.command("a probe", List.of("no-such-probe")));
        }

        private static void attempt(Runnable need) {
            try {
                need.run();
                System.out.println("ran");
            } catch (AssertionError failure) {
                System.out.println("failed");
            } catch (TestAbortedException skip) {
                // It has said why.
            }
        }
    }
}
