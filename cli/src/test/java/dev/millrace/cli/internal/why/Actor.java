package dev.millrace.cli.internal.why;

import dev.millrace.Field;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import java.nio.file.Path;

/** A process that plays one role on stream "orders", prints a line once it is in position, and carries on until killed. */
final class Actor {
    private Actor() {}

    public static void main(String[] args) throws InterruptedException {
        MappedStream orders = StreamStore.open(Path.of(args[0])).stream("orders");
        Runnable step = () -> {};
        switch (args[1]) {
            case "writer" -> {
                StreamWriter writer = orders.writer();
                writer.drainOnlyWhenAsked();
                writer.begin().put(Field.of("px"), 1).commit();
            }
            case "feed" -> {
                StreamWriter writer = orders.writer();
                step = () -> writer.begin().put(Field.of("px"), 1).commit();
            }
            case "producer" ->
                orders.producer("gateway-1").begin().put(Field.of("px"), 1).commit();
            case "holder" -> orders.group("risk").consumer("worker-1").poll(entry -> {}, 3);
            case "idler" -> orders.group("risk").consumer("worker-1");
            case "hoarder" -> {
                GroupConsumer consumer = orders.group("risk").consumer("worker-1");
                step = () -> consumer.poll(entry -> {}, 100);
            }
            case "plodder" -> {
                GroupConsumer consumer = orders.group("risk").consumer("worker-1");
                step = () -> consumer.poll(consumer::ack, 1);
            }
            case "rejecter" -> {
                GroupConsumer consumer = orders.group("risk").consumer("worker-1");
                consumer.poll(entry -> consumer.reject(entry, "no price"), 1);
                consumer.recordError("no\033price");
            }
            case "crasher" ->
                orders.group("risk")
                        .consumer("worker-1")
                        .poll(entry -> Runtime.getRuntime().halt(9), 1);
            default -> throw new IllegalArgumentException(args[1]);
        }
        step.run();
        System.out.println("ready");
        while (true) {
            Thread.sleep(5);
            step.run();
        }
    }
}
