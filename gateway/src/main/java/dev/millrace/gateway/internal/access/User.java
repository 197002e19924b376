package dev.millrace.gateway.internal.access;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.millrace.Name;
import dev.millrace.gateway.internal.request.Command;
import dev.millrace.gateway.internal.request.Commands;
import dev.millrace.gateway.internal.request.KeyPattern;
import dev.millrace.internal.text.Glob;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One user, by the rules of a line in Redis's ACL syntax. Immutable once it has been read. */
public final class User {
    public static final String DEFAULT = "default";

    // A rule may name what only Redis has. Any other unknown name is a slip, which could leave a command allowed.
    private static final Set<String> REDIS_NAMES = redisNames();
    private static final String MODULE_NAMES =
            "@(json|search|timeseries|bloom|cuckoo|cms|topk|tdigest)|(json|_?ft|ts|bf|cf|cms|topk|tdigest)\\..+";
    private static final Pattern SELECTOR_OR_WORD = Pattern.compile("\\((.*?)\\)(?= |$)|\\S+");

    private record KeyRule(KeyPattern pattern, boolean isAll, boolean reads, boolean writes) {}

    private final String name;
    private final Commands known;
    private final Set<String> passwordHashes = new HashSet<>();
    private final Set<String> commands = new HashSet<>();
    private final List<KeyRule> keys = new ArrayList<>();
    private final List<User> selectors = new ArrayList<>();
    private boolean enabled;
    private boolean needsNoPassword;
    private boolean hasAllKeys;
    private boolean hasAllCommands;

    /** Throws {@link IllegalArgumentException} for a rule that cannot be honoured. */
    User(String name, String rules, Commands known) {
        this.name = name;
        this.known = known;
        SELECTOR_OR_WORD.matcher(rules).results().forEach(rule -> {
            if (rule.group(1) == null) {
                apply(rule.group());
            } else {
                selectors.add(new User(name, rule.group(1), known));
            }
        });
        hasAllCommands = commands.size() == known.allWithSubcommands().count();
    }

    private static Set<String> redisNames() {
        try (InputStream in = Objects.requireNonNull(User.class.getResourceAsStream("redis-names.txt"))) {
            return Set.of(new String(in.readAllBytes(), ISO_8859_1).split("\\s+"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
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
            case "reset" ->
                Stream.of("resetpass", "resetkeys", "off", "-@all", "clearselectors")
                        .forEach(this::apply);
            case "clearselectors" -> selectors.clear();
            // There is only that database.
            case "+select|0" -> apply("+select");
            // There are no channels or RESTORE for these to allow.
            case "allchannels", "resetchannels", "sanitize-payload", "skip-sanitize-payload" -> {}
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
            case '(' -> throw cannotHonour("(", "End the selector with a closing bracket.");
            // It may be a password whose sign was left out.
            default ->
                throw new IllegalArgumentException(
                        "One of its rules starts in no known way. See docs/security.md for those that there are.");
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
        keys.add(new KeyRule(new KeyPattern(pattern), pattern.equals("*"), reads, writes));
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
        if (found.isEmpty() && !REDIS_NAMES.contains(name) && !name.matches(MODULE_NAMES)) {
            throw cannotHonour(
                    rule, "There is no such command or category, here or in Redis. Correct it, or leave it out.");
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
    public boolean accepts(byte[] password, boolean isTrusted) {
        return needsNoPassword ? isTrusted : passwordHashes.contains(hashOf(password));
    }

    boolean mayRun(String command) {
        return hasAllCommands || commands.contains(command);
    }

    /** Each is a further set of commands and keys. */
    List<User> selectors() {
        return selectors;
    }

    /** Whether its rules, or one of its selectors, let it change the key with that command. */
    public boolean mayRunOn(String command, Name key) {
        return (mayRun(command) && mayUse(key, false, true))
                || selectors.stream().anyMatch(selector -> selector.mayRunOn(command, key));
    }

    /** The metrics tell what INFO does, and name every stream. */
    public boolean maySeeMetrics() {
        return mayRun("info") && keys.stream().anyMatch(rule -> rule.reads && rule.isAll);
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
