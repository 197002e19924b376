package dev.millrace.cli.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.StreamProducer;
import dev.millrace.cli.StoreTest;
import org.junit.jupiter.api.Test;

class RemoveProducerTest extends StoreTest {
    @Test
    void aProducerGoesOnlyOnceItsEntriesAreInTheStream() {
        MappedStream orders = store.stream("orders");
        try (StreamProducer producer = orders.producer("pod")) {
            producer.begin().put(Field.of("px"), 1).commit();
        }

        assertThat(cli().run("remove-producer", "orders", "pod").error()).contains("drain");
        orders.writer().drain();
        assertThat(cli().run("remove-producer", "orders", "pod").ok()).contains("Removed producer 'pod'");
        assertThat(cli().run("remove-producer", "orders", "pod").error()).contains("has no producer 'pod'");
        assertThat(orders.length()).isEqualTo(1);
    }
}
