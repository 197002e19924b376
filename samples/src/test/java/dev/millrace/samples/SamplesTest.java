package dev.millrace.samples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.samples.marketdata.MarketDataFeed;
import dev.millrace.samples.matching.Exchange;
import dev.millrace.samples.orders.OrderFlow;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs each sample as a user would, in a JVM of its own. */
class SamplesTest {
    @TempDir
    Path directory;

    @Test
    void quickStartConsumesItsOrder() throws Exception {
        assertThat(run(QuickStart.class)).containsExactly("Order[symbol=ESZ6, price=601225, quantity=5]");
    }

    @Test
    void everyStrategySeesEveryTick() throws Exception {
        // Prices cycle through +0, +25, +50 and +75, with quantities 1 to 4.
        assertThat(run(MarketDataFeed.class))
                .containsExactlyInAnyOrder(
                        "vwap: 601250 over 100000 ticks",
                        "range: 75 over 100000 ticks",
                        "upticks: 75000 over 100000 ticks");
    }

    @Test
    void ordersSurviveTheSequencersDeathAndFailingOnesBecomeDeadLetters() throws Exception {
        assertThat(run(OrderFlow.class))
                .containsExactlyInAnyOrder(
                        "2000 orders sequenced, 2000 checked",
                        "Dead letter {@type=Order, gateway=london, number=700, quantity=5000} after 3 deliveries",
                        "Dead letter {@type=Order, gateway=chicago, number=700, quantity=5000} after 3 deliveries");
    }

    @Test
    void everyOrderIsCheckedOnceThoughTheMatchingEngineIsKilled() throws Exception {
        assertThat(run(Exchange.class))
                .contains("40000 orders checked")
                .anyMatch(line -> line.matches("[1-9][0-9]{4} fills"));
    }

    @Test
    void replayCoversExactlyTheLastHalfHour() throws Exception {
        // Ten trades a second, and the price climbs evenly through minutes 360 to 389.
        assertThat(run(EndOfDayReplay.class))
                .containsExactly(
                        "18000 of 234000 trades fell between 2026-03-02T20:30:00Z and 2026-03-02T21:00:00Z",
                        "1800000 shares at an average of 50749 cents");
    }

    @Test
    void redisClientReadsAndAcknowledgesWhatJavaAppended() throws Exception {
        assertThat(run(RedisClientFeed.class))
                .containsExactly(
                        "Order 1 filled at 6012.25",
                        "Order 2 filled at 6012.50",
                        "Order 3 filled at 6012.75",
                        "Pending, as Java sees it: 0");
    }

    @Test
    void eachRequestGetsItsReply() throws Exception {
        assertThat(run(RequestReply.class))
                .containsExactly("1 ESZ6 at 601225 cents", "50 ESZ6 at 601250 cents", "200 ESZ6 at 601325 cents");
    }

    private List<String> run(Class<?> sample) throws IOException, InterruptedException {
        Path output = directory.resolve("output");
        Path errors = directory.resolve("errors");
        Process process = ChildJvm.command(sample, directory.resolve("store").toString())
                .redirectOutput(output.toFile())
                .redirectError(errors.toFile())
                .start();
        try {
            boolean succeeded = process.waitFor(2, TimeUnit.MINUTES) && process.exitValue() == 0;
            assertThat(succeeded)
                    .as("%s%s", Files.readString(output), Files.readString(errors))
                    .isTrue();
            return Files.readAllLines(output);
        } finally {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly();
        }
    }
}
