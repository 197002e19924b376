package dev.millrace.cli.internal.why;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.cli.StoreTest;
import dev.millrace.support.Cc;
import dev.millrace.support.Sandbox;
import dev.millrace.support.Thorough;
import java.util.List;
import org.junit.jupiter.api.Test;

@Thorough
class CProducerWhyTest extends StoreTest {
    @Test
    void whyAndLsShowWhatWaitsInAnInbox() throws Exception {
        store.close();
        store = StreamStore.open(directory, StoreOptions.defaults().withCallerHousekeeping(true));
        Sandbox.run(scratch, List.of(Cc.build(scratch, "examples/feed.c"), directory.toString(), "ticks", "1234"));
        assertThat(why()).contains("inbox_stuck", "1234 entries for 'ticks'");

        store.stream("ticks");

        assertThat(why())
                .contains("undrained_lanes", "1,234 entries from 'feed'")
                .doesNotContain("inbox_stuck");
        assertThat(cli().run("ls", "ticks").out()).containsPattern("feed +1,234 +1,234");
        assertThat(cli().run("xlen", "ticks").code()).isZero();
    }

    private String why() {
        return cli().run("why", "--json", "--interval=50ms").out();
    }
}
