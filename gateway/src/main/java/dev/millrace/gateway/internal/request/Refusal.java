package dev.millrace.gateway.internal.request;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.MillraceException;
import dev.millrace.internal.settings.Setting;
import dev.millrace.internal.settings.Settings;
import java.io.Serial;
import java.util.List;
import java.util.Objects;

/** Ends a command with an error reply. The texts are Redis's, as clients match on them. */
public final class Refusal extends RuntimeException {
    @Serial
    private static final long serialVersionUID = 1;

    private final String text;

    /** The text starts with the error's code. */
    public Refusal(String text) {
        super(text, null, false, false);
        this.text = text;
    }

    public String text() {
        return text;
    }

    public static Refusal err(String text) {
        return new Refusal("ERR " + text);
    }

    /** For an EXEC that has changed nothing. */
    public static Refusal abort(Refusal cause) {
        return new Refusal("EXECABORT Transaction discarded because of: " + cause.text.replaceFirst("^ERR ", ""));
    }

    public static Refusal syntax() {
        return err("syntax error");
    }

    public static Refusal wrongType() {
        return new Refusal("WRONGTYPE Operation against a key holding the wrong kind of value");
    }

    public static Refusal noSuchKey() {
        return err("no such key");
    }

    public static Refusal arity(String command) {
        return err("wrong number of arguments for '" + command + "' command");
    }

    public static Refusal replyTooLarge() {
        return err("the reply is over the gateway's limit. Ask for less at a time, with COUNT.");
    }

    /** With the code of a Redis replica that has lost its master. */
    public static Refusal cutOff() {
        return new Refusal(
                "MASTERDOWN This member is not in touch with a majority of its cluster. Use another member.");
    }

    public static Refusal of(MillraceException failure) {
        return switch (failure.reason()) {
            case ID_TOO_SMALL -> err("The ID specified in XADD is equal or smaller than the target stream top item");
            case IDS_EXHAUSTED -> err("The stream has exhausted the last possible ID, unable to add more items");
            case BELOW_MAX_DELETED -> err("The ID specified in XSETID is smaller than current max_deleted_entry_id");
            case BELOW_LENGTH -> err("The entries_added specified in XSETID is smaller than the target stream length");
            case GROUP_EXISTS -> new Refusal("BUSYGROUP Consumer Group name already exists");
            case FULL -> explained("OOM", failure);
            case UNAVAILABLE -> explained("NOREPLICAS", failure);
            case READ_ONLY -> explained("READONLY", failure);
            default -> explained("ERR", failure);
        };
    }

    /** An error that Redis does not have, in the store's own words. */
    public static Refusal explained(String code, RuntimeException failure) {
        return explained(code, failure, List.of());
    }

    public static Refusal explained(String code, RuntimeException failure, List<Setting.Assignment> typed) {
        String message = Settings.respell(Objects.requireNonNullElse(failure.getMessage(), failure.toString()), typed);
        return new Refusal(code + " " + new String(message.getBytes(UTF_8), ISO_8859_1));
    }
}
