package dev.millrace;

import dev.millrace.support.Child;
import dev.millrace.testing.ChildStore;

/** A child that takes the writer role of {@code orders}, appends 1, begins a large 2, which keeps others waiting, and commits it when told. */
final class IdleWriter {
    private static final Field NUMBER = Field.of("n");

    private IdleWriter() {}

    public static void main(String[] arguments) {
        StreamWriter writer = ChildStore.open(arguments[0]).stream("orders").writer();
        writer.begin().put(NUMBER, 1).commit();
        EntryBuilder second = writer.begin();
        second.put(NUMBER, 2).claim(Field.of("large"), 8000);
        Child.awaitGo("holding");
        second.commit();
        Child.awaitGo("appended");
    }
}
