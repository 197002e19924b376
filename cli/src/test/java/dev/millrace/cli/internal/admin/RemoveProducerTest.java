package dev.millrace.cli.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.ConsumerGroup;
import dev.millrace.Field;
import dev.millrace.Fields;
import dev.millrace.GroupConsumer;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamProducer;
import dev.millrace.cli.StoreTest;
import java.time.Duration;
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

    @Test
    void theProducerOfALiveGroupsDeadLettersStays() {
        MappedStream orders = store.stream("orders");
        orders.append(Fields.of("px", "1"));
        ConsumerGroup risk = orders.createGroup("risk", StreamId.MIN);
        risk.configure(settings -> settings.withDeadLetterStream(Name.of("failed")));
        try (GroupConsumer worker = risk.consumer("worker")) {
            worker.poll(entry -> worker.reject(entry, "bad"), 1);
        }
        MappedStream failed = store.stream("failed");
        assertThat(failed.read(StreamId.MIN, 1, Duration.ofSeconds(20))).hasSize(1);

        String producer = failed.producers().get(0).name().toString();
        assertThat(cli().run("remove-producer", "failed", producer).error()).contains("once that group is deleted");
        assertThat(risk.deadLetters(StreamId.MIN, 10)).hasSize(1);
    }
}
