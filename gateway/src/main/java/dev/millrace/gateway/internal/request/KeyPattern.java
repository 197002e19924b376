package dev.millrace.gateway.internal.request;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.Name;
import dev.millrace.internal.text.Glob;
import org.agrona.concurrent.UnsafeBuffer;

/** A client's {@link Glob}. */
public final class KeyPattern {
    private final Glob glob;

    public KeyPattern(String pattern) {
        if (pattern.length() > Glob.LONGEST) {
            throw Refusal.err("the pattern is over the limit of " + Glob.LONGEST + " bytes. Use a shorter one.");
        }
        glob = new Glob(pattern.getBytes(ISO_8859_1));
    }

    public boolean matches(Name name) {
        return glob.matches(new UnsafeBuffer(name.toBytes()));
    }

    public boolean matches(String text) {
        return glob.matches(new UnsafeBuffer(text.getBytes(ISO_8859_1)));
    }
}
