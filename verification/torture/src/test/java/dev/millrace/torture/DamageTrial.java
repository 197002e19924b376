package dev.millrace.torture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.Entry;
import dev.millrace.MillraceException;
import dev.millrace.StreamStore;
import dev.millrace.Verification;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.agrona.IoUtil;
import org.jspecify.annotations.Nullable;

/** Damages the sample store, and checks what the engine, verify and salvage make of it. */
final class DamageTrial {
    private final Path root;
    private final Path store;
    private final Image image;
    private final List<Object> content;
    private final Set<Entry> entries;

    DamageTrial(Path root) throws IOException {
        this.root = root;
        store = Sample.create(root.resolve("store"));
        image = Image.of(store);
        content = Sample.contentOf(store);
        entries = new HashSet<>(Sample.ordersIn(store, "orders"));
    }

    Image image() {
        return image;
    }

    /** Returns whether the engine refused the store. If it did not, the damage has hit nothing that matters. */
    boolean run(Collection<Harm> harms, boolean inACopy) throws IOException {
        Path damaged = image.writeTo(inACopy ? root.resolve("copy") : store);
        for (Harm harm : harms) {
            harm.applyTo(damaged);
        }
        Verification verdict = verifyUnlessNewer(damaged);
        if (verdict != null && !verdict.isSound()) {
            checkSalvage(damaged);
        }
        try {
            boolean unchanged = Sample.contentOf(damaged).equals(content);
            // Words that change by CAS have their checksums in the seal, and losing that looks like a crash.
            boolean unsealed = harms.size() > 1
                    && harms.stream().anyMatch(harm -> harm.file().endsWith("seal"));
            assertThat(unchanged || unsealed)
                    .as("the content is as it was written; verify said %s", verdict)
                    .isTrue();
            return false;
        } catch (MillraceException refusal) {
            assertThat(refusal.reason())
                    .isIn(
                            MillraceException.Reason.DAMAGED,
                            MillraceException.Reason.NOT_A_STORE,
                            MillraceException.Reason.NEWER_FORMAT);
            assertThat(refusal).hasMessageContaining(damaged.toString());
            assertThat(verdict == null || !verdict.isSound())
                    .as("verify finds what the engine does: %s", refusal.getMessage())
                    .isTrue();
            return true;
        }
    }

    private static @Nullable Verification verifyUnlessNewer(Path damaged) {
        try {
            return StreamStore.verify(damaged);
        } catch (MillraceException e) {
            assertThat(e.reason()).isEqualTo(MillraceException.Reason.NEWER_FORMAT);
            return null;
        }
    }

    private void checkSalvage(Path damaged) {
        Path rescued = root.resolve("rescued");
        IoUtil.delete(rescued.toFile(), false);
        String listed = StreamStore.salvage(damaged, rescued).problems().toString();
        assertThat(StreamStore.verify(rescued).problems())
                .as("problems in the salvaged store")
                .isEmpty();
        List<Entry> kept = Sample.ordersIn(rescued, "orders");
        // Damage may bring back an entry that was removed, but never makes one up.
        assertThat(kept)
                .allMatch(entry -> entries.contains(entry)
                        || entry.id().equals(Sample.DELETED)
                        || entry.id().compareTo(Sample.idOf(Sample.TRIMMED)) <= 0);
        if (!new HashSet<>(kept).containsAll(entries)) {
            assertThat(listed).containsAnyOf("not in the copy", "catalogue", "may have entries that were trimmed");
        }
        assertThat(Sample.contentOf(rescued)).as("all of it can be read").isNotEmpty();
    }
}
