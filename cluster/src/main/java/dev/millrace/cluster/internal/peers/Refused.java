package dev.millrace.cluster.internal.peers;

import java.io.Serial;

/** Something that trying again will not cure. The message names the cause and a remedy. */
public final class Refused extends IllegalArgumentException {
    @Serial
    private static final long serialVersionUID = 1;

    public Refused(String message) {
        super(message);
    }
}
