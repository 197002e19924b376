package dev.millrace.gateway.internal.access;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.internal.request.Commands;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Who may log in. Immutable. */
public final class Users {
    private static final int MOST_FILE_BYTES = 16 << 20;

    private final Map<String, User> byName;
    private final List<List<String>> lines;

    private Users(Map<String, User> byName, List<List<String>> lines) {
        this.byName = byName;
        this.lines = lines;
    }

    /** Throws {@link IllegalArgumentException}, with the line, for a file that cannot be honoured. */
    public static Users of(GatewayOptions options, Commands known) {
        if (options.usersFile().isPresent() && options.password().isPresent()) {
            throw new IllegalArgumentException(
                    "There is both a password and a file of users. Give the password to a user 'default' in the file.");
        }
        String secret = options.password()
                .map(password -> "#" + User.hashOf(password.getBytes(UTF_8)))
                .orElse("nopass");
        return options.usersFile()
                .map(file -> read(file, known))
                .orElseGet(() -> new Users(
                        Map.of(User.DEFAULT, new User(User.DEFAULT, "on ~* +@all " + secret, known)), List.of()));
    }

    private static Users read(Path file, Commands known) {
        Map<String, User> users = new HashMap<>();
        List<List<String>> lines = linesOf(file);
        for (int index = 0; index < lines.size(); index++) {
            List<String> words = lines.get(index);
            try {
                if (!words.get(0).isEmpty() && !words.get(0).startsWith("#")) {
                    add(users, words, known);
                }
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException("Line %d of %s: %s".formatted(index + 1, file, e.getMessage()), e);
            }
        }
        if (users.isEmpty()) {
            throw new IllegalArgumentException(
                    "%s names no user. Add a line such as: user app on #HASH ~* +@all".formatted(file));
        }
        return new Users(users, lines);
    }

    /** For a file that has been refused: only those of whom it still says exactly the same. If it cannot be read, nobody. */
    public Users unchangedIn(Path file) {
        Map<String, List<List<String>>> before = byName(lines);
        Map<String, User> kept = new HashMap<>(byName);
        try {
            Map<String, List<List<String>>> now = byName(linesOf(file));
            kept.keySet().removeIf(name -> !Objects.equals(before.get(name), now.get(name)));
        } catch (IllegalArgumentException unreadable) {
            kept.clear();
        }
        return new Users(kept, lines);
    }

    private static Map<String, List<List<String>>> byName(List<List<String>> lines) {
        return lines.stream()
                .filter(words -> words.size() > 1 && !words.get(0).startsWith("#"))
                .collect(Collectors.groupingBy(words -> words.get(1)));
    }

    private static List<List<String>> linesOf(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            String text = new String(in.readNBytes(MOST_FILE_BYTES + 1), ISO_8859_1);
            if (text.length() > MOST_FILE_BYTES) {
                throw new IllegalArgumentException(
                        "%s is over 16 MiB. Check that it is the file of users.".formatted(file));
            }
            return text.lines().map(line -> List.of(line.strip().split("\\s+"))).toList();
        } catch (IOException e) {
            throw new IllegalArgumentException(
                    "Cannot read the users from %s (%s). Check the path.".formatted(file, e), e);
        }
    }

    private static void add(Map<String, User> users, List<String> words, Commands known) {
        if (words.size() < 2 || !words.get(0).equals("user")) {
            throw new IllegalArgumentException(
                    "It must start with 'user' and a name. Save the file as UTF-8, with no byte order mark.");
        }
        if (users.put(words.get(1), new User(words.get(1), String.join(" ", words.subList(2, words.size())), known))
                != null) {
            throw new IllegalArgumentException("That user has a line already. Join the two.");
        }
    }

    /** Null if there is none, or it is off. */
    public @Nullable User find(String name) {
        return Optional.ofNullable(byName.get(name)).filter(User::isEnabled).orElse(null);
    }

    public @Nullable User forNewClient() {
        return Optional.ofNullable(find(User.DEFAULT))
                .filter(User::needsNoPassword)
                .orElse(null);
    }

    public boolean hasPasswords() {
        return byName.values().stream().anyMatch(user -> user.isEnabled() && !user.needsNoPassword());
    }

    /** Whether there is a user with no password. */
    public boolean hasOpenDoor() {
        return byName.values().stream().anyMatch(user -> user.isEnabled() && user.needsNoPassword());
    }
}
