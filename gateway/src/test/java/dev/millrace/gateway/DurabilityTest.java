package dev.millrace.gateway;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.Fields;
import dev.millrace.MappedStream;
import dev.millrace.MillraceException;
import dev.millrace.StoreOptions;
import dev.millrace.StreamId;
import dev.millrace.StreamStore;
import dev.millrace.SyncMode;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.Wire;
import dev.millrace.support.Needs;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import org.agrona.IoUtil;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** What a reply promises. The store is the real one, watched or made to fail at one call. */
class DurabilityTest extends GatewayFixture {
    private static final GatewayOptions AFTER_SYNC = GatewayOptions.defaults().withReplyAfterSync(true);

    private interface Interceptor {
        Object after(String method, Object result) throws Exception;
    }

    @Override
    protected StoreOptions storeOptions() {
        return StoreOptions.defaults().withSyncMode(SyncMode.ON_DEMAND);
    }

    private static <T> T intercept(Class<T> type, T real, Interceptor interceptor) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, args) -> {
            try {
                return interceptor.after(method.getName(), method.invoke(real, args));
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }));
    }

    private void serveWatchingSyncs(IntConsumer afterSync) {
        AtomicInteger syncs = new AtomicInteger();
        serve(
                intercept(StreamStore.class, store, (method, result) -> {
                    if (method.equals("sync")) {
                        afterSync.accept(syncs.getAndIncrement());
                    }
                    return result;
                }),
                AFTER_SYNC);
    }

    @BeforeAll
    static void needsADisk() {
        Needs.temporaryFilesOnADisk();
    }

    @Test
    void nothingIsCalledDurableOnTmpfs() throws IOException {
        Needs.command(
                "a tmpfs at /dev/shm", List.of("sh", "-c", "test -w /dev/shm && stat -fc %T /dev/shm | grep tmpfs"));
        Path memory = Files.createTempDirectory(Path.of("/dev/shm"), "millrace-test-");
        closing(() -> IoUtil.delete(memory.toFile(), true));
        StreamStore inMemory = closing(StreamStore.open(memory, storeOptions()));
        StreamId id = inMemory.stream("s").append(Fields.of("f", "v"));
        inMemory.sync();

        assertThat(inMemory.stream("s").durableId()).isEqualTo(StreamId.MIN);
        assertThat(inMemory.stream("s").awaitDurable(id, Duration.ofDays(1))).isFalse();
        assertThatThrownBy(() -> serve(inMemory, AFTER_SYNC)).hasMessageContaining("is on tmpfs");
        serve(inMemory, GatewayOptions.defaults());
        assertThat(connect().ask("WAITAOF 1 0 0")).isEqualTo("[:0 :0]");
    }

    @Test
    void entryIsDurableWhenItsIdArrives() throws IOException {
        serve(AFTER_SYNC);
        Wire client = connect();

        for (int i = 0; i < 5; i++) {
            assertThat(client.ask("XADD s * f v"))
                    .isEqualTo(store.stream("s").durableId().toString());
        }
    }

    @Test
    void writesThatWaitShareOneSyncAndReadersDoNotWait() throws IOException {
        CompletableFuture<Void> diskIsDone = new CompletableFuture<>();
        AtomicInteger latestSync = new AtomicInteger();
        serveWatchingSyncs(number -> {
            latestSync.set(number);
            if (number == 1) {
                diskIsDone.join();
            }
        });
        closing(() -> diskIsDone.complete(null));
        List<Wire> writers = new ArrayList<>(List.of(connect().write("XADD s * f v\r\nPING\r\nQUIT\r\n")));
        await().atMost(Wire.PATIENCE).until(() -> latestSync.get() == 1);
        for (int i = 0; i < 10; i++) {
            writers.add(connect().write("XADD s * f v\r\nPING\r\nQUIT\r\n"));
        }
        Wire reader = connect();
        await().atMost(Wire.PATIENCE).until(() -> reader.ask("XLEN s").equals(":11"));
        for (Wire writer : writers) {
            assertThat(writer.hasReply()).isFalse();
        }

        diskIsDone.complete(null);

        for (Wire writer : writers) {
            assertThat(writer.readToEnd()).matches("\\$\\d+\r\n[\\d-]+\r\n\\+PONG\r\n\\+OK\r\n");
        }
        assertThat(latestSync).hasValue(2);
    }

    @Test
    void failedSyncDropsTheClientUnanswered() throws IOException {
        serveWatchingSyncs(number -> {
            if (number == 1) {
                throw new MillraceException(MillraceException.Reason.IO, "The test's disk failed.");
            }
        });

        assertThat(connect().send("XADD s 1 f v").readToEnd()).isEmpty();
        assertThat(connect().ask("XADD s 2 f v")).isEqualTo("2-0");
    }

    @Test
    void storeThatNeverSyncsIsRefusedAtTheStart() {
        StreamStore volatileStore = closing(StreamStore.open(directory.resolve("other"), super.storeOptions()));

        assertThatThrownBy(() -> serve(volatileStore, AFTER_SYNC)).hasMessageContaining("NEVER");
    }

    @Test
    void appendWhoseOutcomeIsUnknownGetsNoAnswer() throws IOException {
        MappedStream stalling = intercept(MappedStream.class, store.stream("s"), (method, result) -> switch (method) {
            case "tryAppend" -> Optional.empty();
            case "append" -> throw new MillraceException(MillraceException.Reason.OUTCOME_UNKNOWN, "Stalled.");
            default -> result;
        });
        StreamStore stalled = intercept(
                StreamStore.class,
                store,
                (method, result) -> method.equals("findStream") ? Optional.of(stalling) : result);
        serve(stalled, GatewayOptions.defaults());

        assertThat(connect().write("PING\r\nXADD s * f v\r\nPING\r\n").readToEnd())
                .isEqualTo("+PONG\r\n");
        assertThat(connect().write("MULTI\r\nXADD s * f v\r\nEXEC\r\n").readToEnd())
                .isEqualTo("+OK\r\n+QUEUED\r\n");
        assertThatThrownBy(() -> CommandSession.on(stalled).execute("XADD", "s", "*", "f", "v"))
                .hasMessage("Stalled.");
    }
}
