package dev.millrace.internal.audit;

import dev.millrace.MillraceException;
import dev.millrace.Name;
import dev.millrace.Verification;
import dev.millrace.internal.catalogue.Scope;
import dev.millrace.internal.catalogue.StoredNames;
import dev.millrace.internal.files.DamageLog;
import java.nio.file.Path;

/** Checks a whole store. */
public final class Verifier {

    private Verifier() {}

    public static Verification verify(Path directory) {
        Findings findings = check(directory);
        return findings.toVerification(findings);
    }

    static Findings check(Path directory) {
        Findings findings = new Findings();
        DamageLog damage = findings.of(null);
        try (Source source = new Source(directory, damage)) {
            StoredNames names = source.names(damage);
            names.list(Scope.STREAMS).forEach((name, serial) -> findings.add(verify(source, names, name, serial)));
            source.values(damage);
            source.checkNewInboxes(damage);
            for (long serial : source.unnamedStreams(names)) {
                damage.report(source.streamDirectory(serial), 0, Findings.NO_NAME);
            }
        }
        return findings;
    }

    private static Findings verify(Source source, StoredNames names, Name name, long serial) {
        try {
            return verifyTwice(source, names, name, serial);
        } catch (MillraceException e) {
            if (source.isDeleted(serial)) {
                return new Findings();
            }
            throw e;
        }
    }

    // Damage stays where it is. What a live store's deletions look like from outside does not.
    private static Findings verifyTwice(Source source, StoredNames names, Name name, long serial) {
        Findings first = new StreamCheck(source, names, name, serial).run();
        if (first.isSound()) {
            return first;
        }
        Findings second = new StreamCheck(source, source.names(DamageLog.IGNORED), name, serial).run();
        return source.isDeleted(serial) ? new Findings() : second.confirmedBy(first);
    }
}
