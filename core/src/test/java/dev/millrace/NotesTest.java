package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.testing.GroupFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Reasons, last errors and the IDs of trimmed entries take bounded space, and a torn one spoils no other. */
class NotesTest extends GroupFixture {
    @Test
    void onlyTheLatestTrimmedIdsAreKept() {
        int count = 65_536 + 2 * 4096 + 5;
        fill(stream, count);
        List<StreamId> ids = group
                .read(Name.of("client"), ReadOptions.defaults().withCount(count))
                .stream()
                .map(Delivery::id)
                .toList();
        stream.trim(Trim.toLength(0));

        group.autoClaim(Name.of("other"), Duration.ZERO, StreamId.MIN, count, false);

        assertThat(group.trimmedPending()).isEqualTo(count);
        assertThat(group.trimmedPendingIds()).isEqualTo(ids.subList(count - 65_536, count));
        assertThat(directory.resolve("s1/g2/1.trimmed.notes")).doesNotExist();
        assertThat(directory.resolve("s1/g2/2.trimmed.notes")).exists();
    }

    @Test
    void aTornReasonSpoilsNeitherTheOneBeforeNorTheOneAfter() throws IOException {
        GroupConsumer consumer = rejecter();
        fill(stream, 3);
        consumer.poll(entry -> consumer.reject(entry, "reason " + entry.ordinal()), 2);
        Path page = directory.resolve("s1/g2/0.reason.notes");
        Files.write(page, Arrays.copyOf(Files.readAllBytes(page), (int) Files.size(page) - 6));

        consumer.poll(entry -> consumer.reject(entry, "größe\n"), 1);

        assertThat(awaitLetters(3))
                .extracting(DeadLetter::reason)
                .containsExactly("reason 1", "not acknowledged in 1 deliveries", "größe\n");
    }

    @Test
    void entriesThatAreRejectedAgainAndAgainDoNotPileUpReasonsBesideOneThatStaysPending() {
        GroupConsumer consumer = rejecter();
        fill(stream, 201);
        consumer.poll(entry -> {}, 1);

        for (int round = 1; round <= 5; round++) {
            String reason = round + "€".repeat(999);
            consumer.poll(entry -> consumer.reject(entry, reason + "cut"), 999);

            assertThat(awaitLetters(200L * round))
                    .extracting(DeadLetter::reason)
                    .hasSize(200)
                    .containsOnly(reason);
            assertThat(bytesOnDisk("\\.reason\\.notes")).isLessThanOrEqualTo(1 << 20);
            group.redriveAll();
        }
    }

    @Test
    void aLastErrorReplacesTheOneBefore() {
        GroupConsumer consumer = group.consumer("worker");
        consumer.recordError("long ".repeat(100));

        consumer.recordError("short");

        assertThat(group.consumers().get(0).lastError()).endsWith(" short");
        assertThat(bytesOnDisk("\\.error\\.notes")).isBetween(1L, 64L);
    }

    private GroupConsumer rejecter() {
        group.configure(settings -> settings.withDeadLetterStream(Name.of("dead")));
        return group.consumer("worker");
    }

    private List<DeadLetter> awaitLetters(long ever) {
        keepHouseUntil(store, "the letters are sent", () -> group.info().deadLetters() == ever);
        return group.deadLetters(StreamId.MIN, Integer.MAX_VALUE);
    }
}
