package dev.millrace;

import dev.millrace.support.Child;
import dev.millrace.testing.ChildStore;

/** A child that takes the writer role of {@code orders}, appends 1, begins 2, and commits it when told. It never drains. */
final class IdleWriter {
    private static final Field NUMBER = Field.of("n");

    private IdleWriter() {}

    public static void main(String[] arguments) {
        StreamWriter writer = ChildStore.open(arguments[0]).stream("orders").writer();
        writer.begin().put(NUMBER, 1).commit();
        EntryBuilder second = writer.begin();
        second.claim(NUMBER, 1).putByte(0, (byte) '2');
        Child.awaitGo("holding");
        second.commit();
        Child.awaitGo("appended");
    }
}
