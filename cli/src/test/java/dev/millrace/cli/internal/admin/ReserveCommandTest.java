package dev.millrace.cli.internal.admin;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Field;
import dev.millrace.MappedStream;
import dev.millrace.Name;
import dev.millrace.StoreOptions;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.StreamWriter;
import dev.millrace.cli.StoreTest;
import org.junit.jupiter.api.Test;

class ReserveCommandTest extends StoreTest {
    @Test
    void itMakesTheRoomOrSaysWhyNot() {
        MappedStream orders =
                store.stream(Name.of("orders"), StreamSettings.defaults().withMaxSegmentBytes(1 << 20));

        assertThat(cli().run("reserve", "orders", "2MiB").ok()).contains("room ready for 2.8 MiB");
        assertThat(orders.reservedBytes()).isGreaterThan(2 << 20);
        assertThat(cli().run("reserve", "orders", "1TiB").error()).contains("Reserve less");
        assertThat(cli().run("reserve", "quotes", "1MiB").error()).contains("quotes");
    }

    @Test
    void whyNoticesAReserveThatIsUsedUp() {
        MappedStream orders =
                store.stream(Name.of("orders"), StreamSettings.defaults().withMaxSegmentBytes(32 << 10));
        try (StreamStore driven =
                        StreamStore.open(directory, StoreOptions.defaults().withCallerHousekeeping(true));
                StreamWriter elsewhere = driven.stream("orders").writer()) {
            elsewhere.begin().put(Field.of("px"), 1).commit();
            cli().run("config", "orders", "reserve-bytes=1MiB", "wake-sleepers=on")
                    .ok();

            assertThat(orders.settings().wakeSleepers()).isTrue();
            assertThat(cli().run("why", "--interval", "10ms").ok())
                    .contains("left of its reserve of 1.0 MiB", "reserve orders 1MiB");
        }
    }
}
