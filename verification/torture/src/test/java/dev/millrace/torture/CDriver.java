package dev.millrace.torture;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.support.Cc;
import dev.millrace.support.Children;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;

/** A process of {@code driver.c}, which ends at the sanitizers' first complaint. */
final class CDriver implements AutoCloseable {
    static final int BACK_PRESSURED = -1;
    static final int DUPLICATE = -2;
    static final int NOT_FOUND = -5;
    static final int DELETED = -6;
    static final int NOT_READY = -7;
    static final int HELD = -8;
    static final int TOO_LARGE = -9;
    static final int INVALID = -10;
    static final int DAMAGED = -11;
    static final int INBOX_BYTES = 1 << 19;

    record Answer(int status, String error, List<String> lines) {}

    private final Process process;
    private final Writer calls;
    private final BufferedReader answers;

    CDriver(String program) throws IOException {
        process = new ProcessBuilder(program).redirectErrorStream(true).start();
        calls = process.outputWriter(UTF_8);
        answers = process.inputReader(UTF_8);
    }

    static String build(Path scratch) throws IOException, InterruptedException {
        return Cc.build(
                scratch,
                "verification/torture/src/test/c/driver.c",
                "-g",
                "-fsanitize=address,undefined",
                "-fno-sanitize-recover=all",
                "-DMILLRACE_PATIENCE_MS=0",
                "-DMILLRACE_INBOX_BYTES=" + INBOX_BYTES);
    }

    /** Numbers go as they are, and anything else as bytes. */
    Answer call(String call, Object... arguments) {
        List<String> lines = new ArrayList<>();
        try {
            calls.write(Arrays.stream(arguments).map(CDriver::word).collect(Collectors.joining(" ", call + " ", "\n")));
            calls.flush();
            for (String line; (line = answers.readLine()) != null; lines.add(line)) {
                if (line.startsWith("= ")) {
                    String[] parts = line.split(" ", 3);
                    return new Answer(Integer.parseInt(parts[1]), parts[2], lines);
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        throw new AssertionError("The driver crashed:\n"
                + String.join("\n", lines.subList(Math.max(0, lines.size() - 60), lines.size())));
    }

    /** For a call that must succeed. */
    List<String> run(String call, Object... arguments) {
        Answer answer = call(call, arguments);
        assertThat(answer.status).as("%s: %s", call, answer.error).isZero();
        return answer.lines;
    }

    long number(String call) {
        return Long.parseLong(run(call).get(0));
    }

    static String word(Object argument) {
        return argument instanceof Number
                ? argument.toString()
                : "x"
                        + HexFormat.of()
                                .formatHex(
                                        argument instanceof byte[] bytes
                                                ? bytes
                                                : argument.toString().getBytes(UTF_8));
    }

    void kill() {
        Children.kill(process);
    }

    /** Leaks show at the exit. */
    @Override
    public void close() throws IOException {
        if (process.isAlive()) {
            calls.close();
            String rest = answers.lines().collect(Collectors.joining("\n"));
            assertThat(process.onExit().join().exitValue()).as(rest).isZero();
        }
    }
}
