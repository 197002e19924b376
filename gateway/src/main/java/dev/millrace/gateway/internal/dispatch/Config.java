package dev.millrace.gateway.internal.dispatch;

import dev.millrace.Name;
import dev.millrace.StreamSettings;
import dev.millrace.StreamStore;
import dev.millrace.gateway.internal.request.Args;
import java.time.Duration;
import java.util.Locale;

/** What CONFIG SET changes: the slow log's limits, and the settings that this gateway gives to the streams that it creates. Thread-safe. */
public final class Config {
    public enum Setting {
        NODE_MAX_ENTRIES(0, Long.MAX_VALUE),
        NODE_MAX_BYTES(0, Long.MAX_VALUE),
        IDMP_DURATION(1, 86_400),
        IDMP_MAXSIZE(1, 10_000),
        SLOWLOG_LOG_SLOWER_THAN(-1, Long.MAX_VALUE),
        SLOWLOG_MAX_LEN(0, 10_000);

        public final long least;
        public final long most;

        Setting(long least, long most) {
            this.least = least;
            this.most = most;
        }

        public String redisName() {
            return (name().startsWith("SLOWLOG") ? "" : "stream-")
                    + name().toLowerCase(Locale.ROOT).replace('_', '-');
        }

        public boolean allows(long value) {
            return value >= least && value <= most;
        }

        /** Redis reads these at each append, and copies the others when it creates a stream. */
        boolean appliesToExistingStreams() {
            return this == NODE_MAX_ENTRIES || this == NODE_MAX_BYTES;
        }
    }

    volatile long slowMicros = 10_000;
    volatile long slowLogLength = 128;
    private volatile StreamSettings forNewStream = StreamSettings.defaults();

    public StreamSettings forNewStream() {
        return forNewStream;
    }

    public long get(Setting setting) {
        return switch (setting) {
            case NODE_MAX_ENTRIES -> forNewStream.nodeMaxEntries();
            case NODE_MAX_BYTES -> forNewStream.nodeMaxBytes();
            case IDMP_DURATION -> forNewStream.idempotenceWindow().toSeconds();
            case IDMP_MAXSIZE -> forNewStream.idempotenceKeys();
            case SLOWLOG_LOG_SLOWER_THAN -> slowMicros;
            case SLOWLOG_MAX_LEN -> slowLogLength;
        };
    }

    public synchronized void set(StreamStore store, Setting setting, long value) {
        if (setting.appliesToExistingStreams()) {
            for (Name name : store.streamNames()) {
                store.findStream(name).ifPresent(stream -> stream.configure(old -> changed(old, setting, value)));
            }
        }
        forNewStream = changed(forNewStream, setting, value);
        slowMicros = setting == Setting.SLOWLOG_LOG_SLOWER_THAN ? value : slowMicros;
        slowLogLength = setting == Setting.SLOWLOG_MAX_LEN ? value : slowLogLength;
    }

    private static StreamSettings changed(StreamSettings settings, Setting setting, long value) {
        return switch (setting) {
            case NODE_MAX_ENTRIES -> settings.withNodeMaxEntries(Args.clamp(value));
            case NODE_MAX_BYTES -> settings.withNodeMaxBytes(Args.clamp(value));
            case IDMP_DURATION -> settings.withIdempotenceWindow(Duration.ofSeconds(value));
            case IDMP_MAXSIZE -> settings.withIdempotenceKeys(Args.clamp(value));
            case SLOWLOG_LOG_SLOWER_THAN, SLOWLOG_MAX_LEN -> settings;
        };
    }
}
