package dev.millrace.internal.text;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UnitsTest {
    @ParameterizedTest
    @CsvSource({"250ms,250,250ms", "1.5s,1500,1500ms", "90min,5400000,90m", "48h,172800000,2d", "0s,0,0s"})
    void durationsAreReadAndWrittenExactly(String typed, long millis, String shown) {
        assertThat(Units.parseDuration(typed)).hasMillis(millis);
        assertThat(Units.exactTime(Duration.ofMillis(millis))).isEqualTo(shown);
    }

    @ParameterizedTest
    @CsvSource({"4096,4096,4KiB", "1.5GiB,1610612736,1536MiB", "100b,100,100B"})
    void sizesAreReadAndWrittenExactly(String typed, long bytes, String shown) {
        assertThat(Units.parseSize(typed)).isEqualTo(bytes);
        assertThat(Units.exactSize(bytes)).isEqualTo(shown);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {"99999|99,999", "123456|123k", "12345678|12.3M"})
    void shortCountsFitANarrowColumn(long count, String shown) {
        assertThat(Units.shortCount(count)).isEqualTo(shown);
    }

    @ParameterizedTest
    @ValueSource(strings = {"5", "-1s", "0.5ms", "999999999999999999d", "1 week", ""})
    void unclearDurationsAreRefused(String typed) {
        assertThatThrownBy(() -> Units.parseDuration(typed)).hasMessageContaining("is not a duration");
    }
}
