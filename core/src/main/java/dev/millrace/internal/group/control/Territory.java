package dev.millrace.internal.group.control;

import dev.millrace.GroupSettings;
import dev.millrace.internal.context.StoreContext;
import org.jspecify.annotations.Nullable;

/** Which of a group's entries this machine delivers: all of them, or in a cluster its {@link Shares}. It is chosen as the group is opened. */
public interface Territory extends AutoCloseable {
    Territory WHOLE = new Territory() {
        @Override
        public boolean mayDeliver(StoreContext store) {
            return true;
        }

        @Override
        public boolean isTaking(int share) {
            return true;
        }

        @Override
        public boolean isTakingAny() {
            return true;
        }

        @Override
        public @Nullable Filter narrow(@Nullable Filter filter, GroupSettings settings, long ordinal) {
            return filter;
        }

        @Override
        public long token(int share) {
            return 0;
        }

        @Override
        public void close() {}
    };

    /** Asked before each delivery. False while a cluster may be giving this machine's shares to another. */
    boolean mayDeliver(StoreContext store);

    /** Whether the share's new entries are delivered here. */
    boolean isTaking(int share);

    boolean isTakingAny();

    /** What the cursor takes from {@code ordinal} on. Null if that is every entry. */
    @Nullable
    Filter narrow(@Nullable Filter filter, GroupSettings settings, long ordinal);

    /** The share's fencing token, or 0 if it has none here. */
    long token(int share);

    @Override
    void close();
}
