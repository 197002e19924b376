package dev.millrace.gateway.internal.access;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.Name;
import dev.millrace.gateway.internal.request.Command;
import dev.millrace.gateway.internal.request.Commands;
import dev.millrace.gateway.internal.request.KeyPattern;
import dev.millrace.internal.text.Glob;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One user, by the rules of a line in Redis's ACL syntax. Immutable once it has been read. */
public final class User {
    public static final String DEFAULT = "default";

    // Redis's, of which many have no command here.
    private static final Set<String> CATEGORIES = Set.of(
            ("keyspace read write set sortedset list hash string array bitmap hyperloglog geo stream pubsub admin fast slow blocking"
                            + " dangerous connection transaction scripting")
                    .split(" "));

    private record KeyRule(KeyPattern pattern, boolean reads, boolean writes) {}

    private final String name;
    private final Commands known;
    private final Set<String> passwordHashes = new HashSet<>();
    private final Set<String> commands = new HashSet<>();
    private final List<KeyRule> keys = new ArrayList<>();
    private boolean enabled;
    private boolean needsNoPassword;
    private boolean hasAllKeys;
    private boolean hasAllCommands;

    /** Throws {@link IllegalArgumentException} for a rule that cannot be honoured. */
    User(String name, List<String> rules, Commands known) {
        this.name = name;
        this.known = known;
        rules.forEach(this::apply);
        hasAllCommands = commands.size() == known.allWithSubcommands().count();
    }

    private void apply(String rule) {
        switch (rule.toLowerCase(Locale.ROOT)) {
            case "on", "off" -> enabled = rule.equalsIgnoreCase("on");
            case "nopass", "resetpass" -> {
                passwordHashes.clear();
                needsNoPassword = rule.equalsIgnoreCase("nopass");
            }
            case "allkeys" -> apply("~*");
            case "resetkeys" -> {
                keys.clear();
                hasAllKeys = false;
            }
            case "allcommands" -> apply("+@all");
            case "nocommands" -> apply("-@all");
            case "reset" -> Stream.of("resetpass", "resetkeys", "off", "-@all").forEach(this::apply);
            // There are no channels, selectors or RESTORE for these to allow.
            case "allchannels", "resetchannels", "clearselectors", "sanitize-payload", "skip-sanitize-payload" -> {}
            default -> applyWithArgument(rule.charAt(0), rule.substring(1), rule);
        }
    }

    private void applyWithArgument(char sign, String argument, String rule) {
        switch (sign) {
            case '>', '<' -> setPassword(hashOf(argument.getBytes(ISO_8859_1)), sign == '>');
            case '#', '!' -> {
                if (!argument.matches("[0-9a-f]{64}")) {
                    throw new IllegalArgumentException(
                            "A password's hash must be the 64 lower-case hex digits of its SHA-256.");
                }
                setPassword(argument, sign == '#');
            }
            case '~' -> allowKeys(argument, true, true);
            case '%' -> {
                String[] parts = argument.split("~", 2);
                String access = parts[0].toUpperCase(Locale.ROOT);
                if (parts.length < 2 || !access.matches("R|W|RW|WR")) {
                    throw cannotHonour(rule, "Write %R~, %W~ or %RW~ and a pattern.");
                }
                allowKeys(parts[1], access.contains("R"), access.contains("W"));
            }
            case '&' -> {}
            case '+' -> commands.addAll(commandsOf(argument.toLowerCase(Locale.ROOT), rule));
            case '-' -> commands.removeAll(commandsOf(argument.toLowerCase(Locale.ROOT), rule));
            case '(' -> throw cannotHonour("(", "There are no selectors. Make a user for each.");
            // It may be a password whose sign was left out.
            default ->
                throw new IllegalArgumentException(
                        "One of its rules starts in no known way. See docs/redis.md for those that there are.");
        }
    }

    private void setPassword(String hash, boolean adds) {
        needsNoPassword &= !adds;
        boolean unused = adds ? passwordHashes.add(hash) : passwordHashes.remove(hash);
    }

    private void allowKeys(String pattern, boolean reads, boolean writes) {
        if (pattern.length() > Glob.LONGEST) {
            throw new IllegalArgumentException("A key pattern is over " + Glob.LONGEST + " bytes.");
        }
        keys.add(new KeyRule(new KeyPattern(pattern), reads, writes));
        hasAllKeys |= reads && writes && pattern.equals("*");
    }

    private Set<String> commandsOf(String name, String rule) {
        Set<String> found = known.allWithSubcommands()
                .filter(command -> name.equals("@all")
                        || (name.startsWith("@") && command.traits().contains(name))
                        || command.name().equals(name)
                        || command.name().startsWith(name + "|"))
                .map(Command::name)
                .collect(Collectors.toSet());
        if (found.isEmpty() && !(name.startsWith("@") && CATEGORIES.contains(name.substring(1)))) {
            throw cannotHonour(rule, "There is no such command or category here. Correct it, or leave it out.");
        }
        return found;
    }

    private static IllegalArgumentException cannotHonour(String rule, String remedy) {
        return new IllegalArgumentException(
                "The rule '%s' cannot be honoured. %s".formatted(Name.of(rule.getBytes(ISO_8859_1)), remedy));
    }

    public static String hashOf(byte[] password) {
        try {
            return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(password));
        } catch (NoSuchAlgorithmException everyJvmHasIt) {
            throw new IllegalStateException(everyJvmHasIt);
        }
    }

    public String name() {
        return name;
    }

    boolean isEnabled() {
        return enabled;
    }

    boolean needsNoPassword() {
        return needsNoPassword;
    }

    /** Hashes are compared, so the time that it takes tells nothing of the password. */
    public boolean accepts(byte[] password) {
        return enabled && (needsNoPassword || passwordHashes.contains(hashOf(password)));
    }

    boolean mayRun(Command command) {
        return hasAllCommands || commands.contains(command.name());
    }

    boolean hasAllKeys() {
        return hasAllKeys;
    }

    /** With neither, any access will do. */
    public boolean mayUse(Name key, boolean reads, boolean writes) {
        return hasAllKeys
                || keys.stream()
                        .anyMatch(rule ->
                                (rule.reads || !reads) && (rule.writes || !writes) && rule.pattern.matches(key));
    }
}
