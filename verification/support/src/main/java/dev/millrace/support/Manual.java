package dev.millrace.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The project's documentation, for the tests that take their examples from it. */
public final class Manual {
    private Manual() {}

    public static List<Path> pages() throws IOException {
        Stream<Path> others = Stream.of("README.md", "CONTRIBUTING.md", "CHANGELOG.md", "samples/README.md")
                .map(Cc.root()::resolve);
        try (Stream<Path> files = Files.walk(Cc.root().resolve("docs"))) {
            return Stream.concat(others, files.filter(file -> file.toString().endsWith(".md")))
                    .sorted()
                    .toList();
        }
    }

    /** The first group of each match. */
    public static List<String> matches(String regex, Path page) throws IOException {
        return Pattern.compile(regex)
                .matcher(Files.readString(page))
                .results()
                .map(match -> match.group(1))
                .toList();
    }

    /** The lines of a page's shell blocks, without their comments. */
    public static List<String> commandsIn(String page) throws IOException {
        return matches("(?s)```sh\n(.*?)```", Cc.root().resolve(page)).stream()
                .flatMap(String::lines)
                .map(line -> line.replaceFirst(" +#.*", ""))
                .toList();
    }

    /** The arguments that any sentence or table gives to this program. */
    public static List<String> argumentsQuotedFor(String program) throws IOException {
        List<String> found = new ArrayList<>();
        for (Path page : pages()) {
            found.addAll(matches("`" + Pattern.quote(program) + " ([^`\n]+)`", page));
        }
        return found;
    }
}
