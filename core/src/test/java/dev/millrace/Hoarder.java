package dev.millrace;

import dev.millrace.support.Child;
import dev.millrace.testing.ChildStore;

/** A child that takes every entry of the group as the consumer {@code hoarder}, and acknowledges the first when told. */
final class Hoarder {
    private Hoarder() {}

    public static void main(String[] arguments) {
        GroupConsumer consumer =
                ChildStore.open(arguments[0]).stream("orders").group("risk").consumer("hoarder");
        Child.awaitGo("holding " + consumer.poll(entry -> {}, Integer.MAX_VALUE));
        Child.awaitGo("acknowledged " + consumer.ack(1));
    }
}
