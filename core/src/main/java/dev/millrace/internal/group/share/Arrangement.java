package dev.millrace.internal.group.share;

import dev.millrace.internal.group.Epochs;
import dev.millrace.internal.group.GroupFiles;
import dev.millrace.internal.group.control.Gates;
import dev.millrace.internal.group.control.Shares;
import java.util.stream.IntStream;

/** Starts an epoch in which this machine delivers other shares, or from other places. It needs the group's lock. */
final class Arrangement {
    private final GroupFiles group;
    private final Shares shares;
    private final Plan plan;
    private final long kept;
    private final long taking;
    private final boolean rewinds;

    /** The records of the shares in {@code kept} stay. Those in {@code taking} are delivered from now on. */
    Arrangement(GroupFiles group, Plan plan, long kept, long taking) {
        this.group = group;
        this.shares = group.shares();
        this.plan = plan;
        this.kept = kept;
        this.taking = taking;
        this.rewinds = shares.get(Shares.Word.REWINDS) != plan.rewinds();
    }

    static boolean has(long mask, int share) {
        return (mask >>> share & 1) != 0;
    }

    void run() {
        long lowest = IntStream.range(0, plan.shares().size())
                .filter(share -> has(taking, share) && (rewinds || !has(kept, share)))
                .mapToLong(share -> plan.shares().get(share).next())
                .min()
                .orElse(Long.MAX_VALUE);
        shares.set(Shares.Word.ARRANGED_IN, 0);
        Epochs.rearrange(group, lowest, plan.settings(), plan.floor(), this::change);
        shares.set(Shares.Word.REWINDS, plan.rewinds());
        shares.set(Shares.Word.ARRANGED_IN, group.store().incarnation());
    }

    private long change(long undelivered) {
        boolean ordered = plan.settings().orderBy().isPresent();
        try (Records records = new Records(group, group.settings())) {
            records.withdraw((share, ordinal, state) -> !has(kept, share)
                    || (rewinds
                            && ordered
                            && ordinal >= plan.shares().get(share).next()));
        }
        long start = Long.MAX_VALUE;
        try (Records records = new Records(group, plan.settings())) {
            for (int share = 0; share < Shares.MOST; share++) {
                if (!has(kept | taking, share)) {
                    shares.set(share, Shares.Column.TOKEN, 0);
                    continue;
                }
                Share logged = plan.shares().get(share);
                long from = rewinds || !has(kept, share)
                        ? logged.next()
                        : Math.max(shares.get(share, Shares.Column.FROM), shares.isTaking(share) ? undelivered : 0);
                shares.set(share, Shares.Column.FROM, from);
                shares.set(share, Shares.Column.TOKEN, logged.token());
                if (!has(kept, share)) {
                    records.install(
                            ordered
                                    ? logged.ledger()
                                            .only(index -> logged.ledger().ordinal(index) < from
                                                    || logged.ledger().gate(index) == Gates.NONE)
                                    : logged.ledger());
                }
                start = has(taking, share) ? Math.min(start, from) : start;
            }
        }
        shares.set(Shares.Word.TAKING, taking);
        return taking == 0 ? undelivered : start;
    }
}
