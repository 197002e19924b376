package dev.millrace.cluster;

import dev.millrace.StoreOptions;
import dev.millrace.cluster.internal.Node;
import dev.millrace.cluster.internal.NodeSettings;
import dev.millrace.cluster.internal.peers.Members;
import dev.millrace.support.Child;
import dev.millrace.support.Jvm;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** A node in a JVM of its own. At a line on its input, it stalls its archive. */
final class NodeProcess {
    private NodeProcess() {}

    static List<String> command(Path directory, String members, int id) {
        return Jvm.command(
                List.of("--add-opens", "java.base/java.util.zip=ALL-UNNAMED"),
                NodeProcess.class,
                directory,
                members,
                id);
    }

    public static void main(String[] arguments) throws IOException, ReflectiveOperationException {
        Child.followParent();
        Node node = Node.start(
                new NodeSettings(
                        Path.of(arguments[0]),
                        Members.parse(arguments[1]),
                        Integer.parseInt(arguments[2]),
                        true,
                        false,
                        4 << 20,
                        NodeSettings.KEPT_LOG_BYTES),
                StoreOptions.defaults(),
                Node.News.of(Child::say, error -> Child.say(error.toString())));
        CompletableFuture<?> unused = node.ended().whenComplete((nothing, failure) -> Child.fail(failure));
        Child.awaitGo("running");
        for (Thread thread : Thread.getAllStackTraces().keySet()) {
            if (thread.getName().contains("archive")) {
                Thread.class.getMethod("suspend").invoke(thread);
            }
        }
        Child.awaitGo("stalled");
    }
}
