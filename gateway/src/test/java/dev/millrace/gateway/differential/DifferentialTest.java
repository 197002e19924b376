package dev.millrace.gateway.differential;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.millrace.StoreOptions;
import dev.millrace.StreamStore;
import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.Resp;
import dev.millrace.gateway.support.Wire;
import dev.millrace.support.Effort;
import dev.millrace.support.RealRedis;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The gateway answers as Redis 8.8.0 does. docs/testing.md gives the properties for longer runs and for recording. */
class DifferentialTest extends GatewayFixture {
    private static final int EPISODE_LENGTH = 300;
    private static final int RECORDED_EPISODES = 4;
    private static final String RECORDING = "recorded-replies.txt";

    private final AtomicLong clock = new AtomicLong(System.currentTimeMillis());

    private record Episode(String name, int protocol, List<List<String>> commands) {
        static Episode random(long seed) {
            return new Episode("Seed " + seed, 2 + (int) (seed & 1), new RandomCommands(seed).episode(EPISODE_LENGTH));
        }
    }

    @Override
    protected StoreOptions storeOptions() {
        return super.storeOptions().withClock(clock::get);
    }

    /** Redis, as the random episodes reach it. */
    protected Reference paced(Reference redis) {
        return redis;
    }

    /** The commands of an episode whose replies can be the same. */
    protected List<List<String>> comparable(List<List<String>> commands) {
        return commands;
    }

    @Test
    void repliesMatchRealRedis() throws IOException {
        Comparison comparison = new Comparison(paced(startRedis()), connect(), clock);
        long firstSeed = Long.getLong("differential.seed", 1);
        Stream<Episode> random = LongStream.range(0, Long.getLong("differential.episodes", Effort.of(40, 80, 80)))
                .mapToObj(i -> Episode.random(firstSeed + i));
        List<String> differences = new ArrayList<>();
        Iterator<Episode> episodes = Stream.concat(scripted().stream(), random).iterator();
        while (episodes.hasNext() && differences.size() < 8) {
            Episode episode = episodes.next();
            List<List<String>> commands = comparable(episode.commands());
            Optional<String> difference = comparison.firstDifference(episode.protocol(), commands);
            if (difference.isPresent()) {
                List<List<String>> fewest = comparison.shrink(episode.protocol(), commands);
                differences.add("%n%s:%n%s%n=> %s%n"
                        .formatted(
                                episode.name(),
                                fewest.stream().map(Recording::show).collect(Collectors.joining("\n")),
                                comparison
                                        .firstDifference(episode.protocol(), fewest)
                                        .or(() -> difference)
                                        .orElseThrow()));
            }
        }
        assertThat(differences).isEmpty();
        System.out.println("Compared " + comparison.compared + " replies with a real Redis.");
    }

    @Test
    void repliesMatchRecordedRedis() throws IOException {
        boolean recordAgain = Boolean.getBoolean("differential.record");
        Recording recording = new Recording();
        Reference redis = recordAgain
                ? recording.recordFrom(startRedis())
                : Recording.playBack(resource(RECORDING).lines().toList());
        Comparison comparison = new Comparison(redis, connect(), clock);
        List<Episode> episodes = new ArrayList<>(scripted());
        LongStream.rangeClosed(1, RECORDED_EPISODES).mapToObj(Episode::random).forEach(episodes::add);
        for (Episode episode : episodes) {
            assertThat(comparison.firstDifference(episode.protocol(), episode.commands()))
                    .as(episode.name())
                    .isEmpty();
        }
        if (recordAgain) {
            recording.save(
                    Path.of("src/test/resources", getClass().getPackageName().replace('.', '/'), RECORDING));
        }
    }

    @Test
    void comparisonNoticesOneLostAcknowledgement() throws IOException {
        Wire honest = connect();
        serve(closing(StreamStore.open(directory.resolve("other"), storeOptions())), GatewayOptions.defaults());
        Reference forgetful = command -> switch (command.get(0)) {
            case "TIME" -> new Resp('*', "", List.of(new Resp('$', "" + clock.get() / 1000, List.of())));
            case "XACK" -> new Resp(':', "1", List.of());
            default -> honest.call(command);
        };
        List<List<String>> commands = parse(
                "XADD s 1 f v\nXGROUP CREATE s g 0\nXREADGROUP GROUP g c STREAMS s >\nXACK s g 1\nXINFO STREAM s FULL");

        assertThat(new Comparison(forgetful, connect(), clock).firstDifference(2, commands))
                .get()
                .asString()
                .startsWith("XINFO STREAM s FULL");
    }

    @Test
    void everyCommandHasRedisArityFlagsAndKeyPositions() throws IOException {
        Reference redis = startRedis();
        Wire gateway = connect();
        List<Resp> names = gateway.send("COMMAND LIST").read().items();

        assertThat(names)
                .hasSize(gateway.send("COMMAND").read().items().stream()
                        .mapToInt(row -> 1 + row.get(9).items().size())
                        .sum());
        for (Resp name : names) {
            List<String> command = List.of("COMMAND", "INFO", name.text());
            if (!name.text().startsWith("mr.") && !name.text().equals("xinfo|shares")) {
                assertThat(basics(gateway.call(command))).isEqualTo(basics(redis.call(command)));
            }
        }
    }

    private static List<String> basics(Resp info) {
        return info.get(0).items().subList(0, 7).stream()
                .flatMap(item -> item.isAggregate()
                        ? item.items().stream().map(Resp::toString).sorted()
                        : Stream.of(item.toString()))
                .toList();
    }

    private Reference startRedis() throws IOException {
        return closing(new Wire(closing(new RealRedis(directory)).port()))::call;
    }

    private List<Episode> scripted() throws IOException {
        return Pattern.compile("\n\n")
                .splitAsStream(resource("script.txt"))
                .flatMap(text -> Stream.of(2, 3).map(protocol -> new Episode("The script", protocol, parse(text))))
                .toList();
    }

    private static List<List<String>> parse(String script) {
        return script.lines()
                .filter(line -> !line.startsWith("#"))
                .map(Wire::split)
                .toList();
    }

    private String resource(String name) throws IOException {
        try (InputStream in = getClass().getResourceAsStream(name)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }
}
