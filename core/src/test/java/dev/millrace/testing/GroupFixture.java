package dev.millrace.testing;

import dev.millrace.ConsumerGroup;
import dev.millrace.MappedStream;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import org.junit.jupiter.api.BeforeEach;

/** A driven store with the stream {@code orders} and its group {@code risk}. */
public abstract class GroupFixture extends StoreFixture {
    protected StreamStore store;
    protected MappedStream stream;
    protected ConsumerGroup group;

    @BeforeEach
    final void createGroup() {
        store = openDriven();
        stream = store.stream("orders");
        group = stream.createGroup("risk", StreamId.MIN);
    }

    /** For a child: the same group. */
    protected static ConsumerGroup openGroup(String directory) {
        return ChildStore.open(directory).stream("orders").group("risk");
    }
}
