package dev.millrace.internal.settings;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.millrace.AppendOptions;
import dev.millrace.Field;
import dev.millrace.GroupSettings;
import dev.millrace.Name;
import dev.millrace.StreamId;
import dev.millrace.StreamSettings;
import dev.millrace.Trim;
import dev.millrace.internal.group.control.GroupSettingsCodec;
import dev.millrace.internal.log.file.SettingsCodec;
import java.time.Duration;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The expected words and bytes are those that release 0.2.0 wrote, which stores and clusters' logs still hold. */
class SettingsTest {
    private static final StreamSettings STREAM = StreamSettings.defaults()
            .withNodeMaxEntries(1)
            .withNodeMaxBytes(2)
            .withMaxEntryBytes(300)
            .withMaxSegmentBytes(40_000)
            .withLaneCapacity(5)
            .withIdempotenceWindow(Duration.ofSeconds(6))
            .withIdempotenceKeys(7)
            .withRetainEntries(8)
            .withRetainBytes(900_000)
            .withRetainAge(Duration.ofMillis(10))
            .withKeepUnacknowledged(true)
            .withMaxBacklog(13)
            .withReserveBytes(14)
            .withWakeSleepers(true);
    private static final GroupSettings GROUP = GroupSettings.defaults()
            .withMaxInFlight(7)
            .withTakeoverOnDeath(true)
            .withIdleTimeout(Duration.ofMillis(2))
            .withBackoff(Duration.ofMillis(3), Duration.ofMillis(4))
            .withMaxDeliveries(5)
            .withDeadLetterStream(Name.of("orders-failed"))
            .withOrderBy(Field.of("account"))
            .withHoldKey(true)
            .withFilter(Field.of("symbol"), "ES*", "NQ?")
            .withShares(9);

    @Test
    void aStreamsSettingsKeepTheirWords() {
        assertStoredAs(STREAM, new long[] {1, 2, 300, 40000, 5, 6000, 7, 8, 900000, 10, 1, 0, 13, 14, 1});
        assertStoredAs(
                StreamSettings.defaults().withNoDelete(true),
                new long[] {100, 4096, 16777216, 16777216, 16384, 100000, 10000, 0, 0, 0, 1, 1, 0, 0, 0});
        assertStoredAs(
                StreamSettings.defaults().withWakeSleepers(true),
                new long[] {100, 4096, 16777216, 16777216, 16384, 100000, 10000, 0, 0, 0, 1, 0, 0, 0, 1});
        assertStoredAs(
                STREAM.withMaxKeptKeys(15)
                        .withIndex(Field.of("a"), Field.of("b"))
                        .withKeepLatest(Field.of("c")),
                new long[] {
                    1, 2, 300, 40000, 5, 6000, 7, 8, 900000, 10, 1, 0, 13, 14, 1, 15, 0x622c61, 0, 0, 0, 0, 0, 0, 0,
                    0x63
                });
    }

    private static void assertStoredAs(StreamSettings settings, long[] words) {
        assertThat(SettingsCodec.encode(settings)).containsExactly(Arrays.copyOf(words, 27));
        assertThat(SettingsCodec.decode(words)).isEqualTo(settings);
    }

    @Test
    void aGroupsSettingsKeepTheirBytes() {
        assertSentAs(GROUP, """
            1a0701020304050eefe491aba6eedc9666e1d2b1abc60c000000000000000000000000000001000801076163636f756e
            74010673796d626f6c0345532a034e513f""");
        assertSentAs(GroupSettings.defaults().withTakeoverOnDeath(false).withHoldKey(false), """
            1a000000000000000000000000000000000000000000000000000000000000""");
    }

    private static void assertSentAs(GroupSettings settings, String hex) {
        byte[] bytes = HexFormat.of().parseHex(hex.replace("\n", ""));

        assertThat(GroupSettingsCodec.toBytes(settings)).isEqualTo(bytes);
        assertThat(GroupSettingsCodec.fromBytes(bytes)).isEqualTo(settings);
    }

    @Test
    void everySettingIsStoredInWordsOfItsOwn() {
        assertStoredButFor(STREAM);
        assertStoredButFor(GROUP, "orderBy", "filter");
    }

    private static void assertStoredButFor(Options<?> settings, String... inTheRulesFile) {
        List<Option<?>> options = settings.schema.options;

        assertThat(options.stream().filter(option -> option.stored == null).map(option -> option.name))
                .containsExactly(inTheRulesFile);
        assertThat(options.stream()
                        .flatMap(option -> Optional.ofNullable(option.stored).stream())
                        .flatMap(place -> IntStream.range(
                                        place.firstWord(),
                                        place.firstWord() + place.form().count())
                                .boxed()))
                .doesNotHaveDuplicates();
    }

    @Test
    void settingsEqualThemselvesWhenReadBack() {
        Duration odd = Duration.ofNanos(1_500_000);
        for (String name : List.of("", "x".repeat(Words.MOST_NAME_BYTES))) {
            GroupSettings settings = GROUP.withIdleTimeout(odd)
                    .withBackoff(odd, odd)
                    .withFilter(() -> new byte[] {-1}, "half a pair: \ud800")
                    .withDeadLetterStream(Name.of(name));

            assertThat(GroupSettingsCodec.fromBytes(GroupSettingsCodec.toBytes(settings)))
                    .isEqualTo(settings);
        }
    }

    @Test
    void aStoredWordIsCheckedAsAnArgumentIs() {
        long[] words = SettingWords.encode(GROUP);
        words[6] = Words.MOST_NAME_BYTES + 2;

        assertThatIllegalArgumentException().isThrownBy(() -> SettingWords.decode(GroupSettings.defaults(), words));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> SettingsCodec.decode(new long[] {1, 2, 3}))
                .withMessage("maxEntryBytes is 3. Give a value from 64 to 125829120.");
    }

    @Test
    void optionsAreValues() {
        AppendOptions trimming = AppendOptions.defaults().withTrim(Trim.toLength(5));

        assertThat(trimming.withId(StreamId.MAX).withIdMillis(7))
                .isEqualTo(AppendOptions.defaults().withIdMillis(7).withTrim(Trim.toLength(5)))
                .hasSameHashCodeAs(trimming.withIdMillis(7))
                .isNotEqualTo(trimming);
        assertThat(AppendOptions.defaults().trim()).isEmpty();
        assertThat(StreamSettings.defaults().withRetainEntries(5).withNoDelete(true))
                .hasToString("StreamSettings[retainEntries=5, noDelete=true]");
    }
}
