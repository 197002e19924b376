package dev.millrace.gateway.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.Field;
import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.SyncMode;
import dev.millrace.gateway.CommandSession;
import dev.millrace.support.Jvm;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A child JVM that embeds the same store and does as it is told, a line at a time. */
public final class OtherProcess implements AutoCloseable {
    private final Process process;
    private final BufferedReader answers;

    public OtherProcess(Path store) throws IOException {
        process = new ProcessBuilder(Jvm.command(List.of("-cp", classPathWithoutNetty()), OtherProcess.class, store))
                .redirectErrorStream(true)
                .start();
        answers = process.inputReader(UTF_8);
    }

    /** Neither the engine nor a command session may need it. */
    private static String classPathWithoutNetty() {
        return Stream.of(Jvm.CLASS_PATH.split(File.pathSeparator))
                .filter(entry -> !entry.contains("netty"))
                .collect(Collectors.joining(File.pathSeparator));
    }

    /** {@code hold}, {@code write VALUE}, {@code drain} or a Redis command. Returns the answer. */
    public String tell(String line) throws IOException {
        process.getOutputStream().write((line + "\n").getBytes(UTF_8));
        process.getOutputStream().flush();
        return answers.readLine();
    }

    public long pid() {
        return process.pid();
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    public static void main(String[] args) throws IOException {
        try (StreamStore store =
                StreamStore.open(Path.of(args[0]), StoreOptions.defaults().withSyncMode(SyncMode.NEVER))) {
            BufferedReader orders = new BufferedReader(new InputStreamReader(System.in, UTF_8));
            CommandSession session = CommandSession.on(store);
            StreamWriter writer = null;
            for (String line = orders.readLine(); line != null; line = orders.readLine()) {
                if (line.equals("hold")) {
                    writer = store.stream("orders").writer();
                    writer.drainOnlyWhenAsked();
                    System.out.println("holding");
                } else if (line.equals("open")) {
                    writer = store.stream("orders").writer();
                    System.out.println("open");
                } else if (line.startsWith("write ")) {
                    writer.begin()
                            .put(Field.of("px"), line.substring("write ".length()))
                            .commit();
                    System.out.println(writer.lastId());
                } else if (line.equals("drain")) {
                    System.out.println("draining");
                    while (System.in.available() == 0) {
                        writer.drain();
                        LockSupport.parkNanos(100_000);
                    }
                } else {
                    System.out.println(session.execute(CommandSession.split(line.getBytes(UTF_8))));
                }
            }
        }
    }
}
