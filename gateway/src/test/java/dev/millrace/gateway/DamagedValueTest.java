package dev.millrace.gateway;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Name;
import dev.millrace.StreamStore;
import dev.millrace.Value;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DamagedValueTest extends GatewayFixture {
    @Override
    protected StreamStore openStore() throws IOException {
        try (StreamStore earlier = StreamStore.open(storeDirectory())) {
            earlier.values().setIfAbsent(Name.of("hit"), Value.of("damaged".getBytes(ISO_8859_1)));
            earlier.values().setIfAbsent(Name.of("later"), Value.of("sound".getBytes(ISO_8859_1)));
        }
        try (Stream<Path> files = Files.list(storeDirectory())) {
            Path file = files.filter(each -> each.getFileName().toString().startsWith("values-"))
                    .findAny()
                    .orElseThrow();
            Files.writeString(file, Files.readString(file, ISO_8859_1).replace("damaged", "dAmaged"), ISO_8859_1);
        }
        return super.openStore();
    }

    @Test
    void oneBadByteFailsOnlyTheCommandsThatNeedItsKey() throws IOException {
        Wire client = connect();

        assertThat(client.ask("INFO keyspace")).contains("keys=2");
        assertThat(client.ask("SCAN 0")).contains("hit", "later");
        assertThat(client.ask("SCAN 0 TYPE string")).contains("hit", "later");
        assertThat(client.ask("XADD fresh 1-1 f v")).isEqualTo("1-1");
        assertThat(client.ask("GET later")).isEqualTo("sound");
        assertThat(client.ask("GET hit")).startsWith("-").contains("'hit' fails its checksum");
        assertThat(client.ask("SET hit again NX")).startsWith("-");

        assertThat(client.ask("DEL hit")).endsWith("1");
        assertThat(client.ask("SET hit again NX")).endsWith("OK");
    }
}
