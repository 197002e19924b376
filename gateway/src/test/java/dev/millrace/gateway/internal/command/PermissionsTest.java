package dev.millrace.gateway.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import dev.millrace.gateway.GatewayOptions;
import dev.millrace.gateway.internal.access.User;
import dev.millrace.gateway.internal.access.Users;
import dev.millrace.gateway.internal.dispatch.Client;
import dev.millrace.gateway.internal.dispatch.Dispatcher;
import dev.millrace.gateway.internal.dispatch.Workers;
import dev.millrace.gateway.internal.request.Args;
import dev.millrace.gateway.internal.request.Command;
import dev.millrace.gateway.support.GatewayFixture;
import dev.millrace.gateway.support.Resp;
import dev.millrace.gateway.support.Wire;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Users from a file. The cases come from the command table, so a new command cannot be left out. */
class PermissionsTest extends GatewayFixture {
    private Path serveUsers(String... lines) throws IOException {
        Path file = Files.write(directory.resolve("users.acl"), List.of(lines));
        serve(GatewayOptions.defaults().withUsersFile(file));
        return file;
    }

    private Wire as(String user) throws IOException {
        Wire wire = connect();
        wire.run("AUTH " + user + " secret");
        return wire;
    }

    private static String user(String name, String rules) {
        return "user %s on #%s %s".formatted(name, User.hashOf("secret".getBytes(UTF_8)), rules);
    }

    private static List<Command> commands() {
        return CommandTable.COMMANDS
                .allWithSubcommands()
                .filter(command -> (command.subcommands().isEmpty() || command.accepts(1))
                        && !command.traits().contains("no_auth"))
                .toList();
    }

    /** With two keys where it takes several, and 1 for every other argument. */
    private static List<String> wordsOf(Command command) {
        List<String> words = new ArrayList<>(List.of(command.name().split("\\|")));
        if (command.traits().contains("movablekeys")) {
            words.addAll(
                    Wire.split((command.writes() ? "GROUP STREAMS STREAMS " : "") + "COUNT 1 STREAMS own:a own:b 0 0"));
        }
        while (words.size() < Math.abs(command.arity()) + (command.keys().last() < 0 ? 1 : 0)) {
            words.add("1");
        }
        keyIndexes(command, words).forEach(index -> words.set(index, "own:" + index));
        return words;
    }

    private static List<Integer> keyIndexes(Command command, List<String> words) {
        return command.keyIndexes(new Args(
                        words.stream().map(word -> word.getBytes(UTF_8)).toList()))
                .boxed()
                .toList();
    }

    @TestFactory
    Stream<DynamicTest> aUserWithoutItsCategoryIsRefused() throws IOException {
        serveUsers(commands().stream()
                .flatMap(command -> command.traits().stream())
                .filter(trait -> trait.startsWith("@"))
                .distinct()
                .map(category -> user(category, "~* +@all -" + category))
                .toArray(String[]::new));
        return commands().stream()
                .map(command -> dynamicTest(command.name(), () -> {
                    assertThat(connect().call(wordsOf(command)).toString()).containsAnyOf("NOAUTH", "unauthenticated");
                    List<String> categories = command.traits().stream()
                            .filter(trait -> trait.startsWith("@"))
                            .toList();
                    assertThat(categories)
                            .isNotEmpty()
                            .allSatisfy(category -> assertThat(
                                            as(category).call(wordsOf(command)).toString())
                                    .contains("NOPERM", command.name()));
                }));
    }

    @TestFactory
    Stream<DynamicTest> aUserWithoutAnyOneOfItsKeysIsRefusedInATransactionToo() throws IOException {
        serveUsers(user("app", "~own:* %R~read:* %W~write:* +@all"));
        return commands().stream()
                .filter(command -> command.traits().stream()
                                .anyMatch(Set.of("@stream", "@string", "@keyspace", "@read", "@write")::contains)
                        || command.keys().first() > 0)
                .filter(command -> !command.name().matches(".*\\|help|keys|scan|dbsize|flush.*|function.*"))
                .map(command -> dynamicTest(command.name(), () -> {
                    Wire wire = as("app");
                    assertThat(keyIndexes(command, wordsOf(command))).isNotEmpty();
                    assertThat(as("app").call(wordsOf(command)).toString()).doesNotContain("NOPERM");
                    for (int index : keyIndexes(command, wordsOf(command))) {
                        for (String key : List.of("other", command.writes() ? "read:a" : "write:a")) {
                            List<String> words = wordsOf(command);
                            words.set(index, key);
                            assertThat(wire.call(words).toString()).startsWith("-NOPERM");
                            wire.run("MULTI");
                            assertThat(wire.call(words).toString()).startsWith("-NOPERM");
                            assertThat(wire.ask("EXEC")).startsWith("-EXECABORT");
                        }
                    }
                }));
    }

    @Test
    void keysThatNoArgumentNamesAreGuardedToo() throws IOException {
        connect()
                .run(
                        "XADD own:s 1 f v",
                        "XGROUP CREATE own:s g 0",
                        "XADD other 1 f v",
                        "SET own:v a",
                        "SET write:v a",
                        "XGROUP CREATE write:s g 0 MKSTREAM");
        serveUsers(user("app", "~own:* %W~write:* +@all"));
        Wire wire = as("app");
        assertThat(wire.send("KEYS *").read().items())
                .extracting(Resp::text)
                .containsExactlyInAnyOrder("own:s", "own:v");
        assertThat(wire.send("SCAN 0 COUNT 99").read().get(1).items()).hasSize(2);
        assertThat(wire.send("DBSIZE").read().number()).isEqualTo(2);
        assertThat(List.of(
                        "FLUSHALL",
                        "FLUSHDB",
                        "CONFIG SET stream-node-max-entries 1",
                        "MR.CONFIG own:s GROUP g dead-letter-stream other",
                        "MR.CONFIG write:s GROUP g dead-letter-stream own:letters",
                        "SET write:v b GET",
                        "RENAME write:v own:w",
                        "XREADGROUP GROUP g c STREAMS write:s >"))
                .allSatisfy(line -> assertThat(wire.ask(line)).startsWith("-NOPERM"));
        wire.run("MR.CONFIG own:s GROUP g dead-letter-stream write:letters", "SET write:v b");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "user a on (~b +get|closing bracket",
                "user a +evall|+evall",
                "user a -xtrimm|-xtrimm",
                "user a +@nothing|@nothing",
                "user a #abc|SHA-256",
                "user a %X~b|%RW~",
                "user a hunter2|no known way",
                "users a|must start",
                "user first|already"
            })
    void aRuleThatCannotBeHonouredIsRefusedWithItsLine(String line, String cause) {
        assertThatThrownBy(() -> serveUsers("user first on nopass &* resetchannels -@geo", line))
                .hasMessageContainingAll("Line 2", cause)
                .hasMessageNotContaining("hunter2");
    }

    @Test
    void aFileThatRedisAcceptsIsHonoured() throws IOException {
        serveUsers(
                user(
                        "app",
                        "sanitize-payload ~own:* resetchannels -@all +xadd +eval +hset +config|rewrite +json.get +@search -debug +select|0 (%R~other:* +xlen)"));
        Wire wire = as("app");

        wire.run("SELECT 0", "XADD own:s 1 f v", "XLEN other:s");
        assertThat(List.of("XLEN own:s", "XADD other:s 1 f v", "CONFIG GET port"))
                .allSatisfy(line -> assertThat(wire.ask(line)).startsWith("-NOPERM"));
    }

    @ParameterizedTest
    @CsvSource({
        "xtrim, MR.CONFIG guarded no-delete false",
        "xdel, MR.CONFIG guarded no-delete false",
        "del, MR.CONFIG guarded no-delete false",
        "xtrim, MR.CONFIG s keep-unacknowledged false",
        "xtrim, MR.CONFIG s keep-latest off",
        "xtrim, MR.CONFIG s retain-entries 1",
        "xtrim, MR.CONFIG s retain-bytes 1MiB",
        "xtrim, MR.CONFIG s retain-age 1s",
        "xtrim, XADD s MAXLEN 0 * f v",
        "xtrim, XADD s MINID ~ 9 * f v",
        "del, EXPIRE s 1000",
        "del, PEXPIREAT s 1",
        "del, RENAME empty s"
    })
    void whoeverMayNotRemoveEntriesCannotByAnotherCommand(String denied, String line) throws IOException {
        serveUsers(user("app", "~* +@all -" + denied), user("admin", "~* +@all"));
        Wire app = as("app");
        app.run(
                "XADD s 1 f v",
                "XADD guarded 1 f v",
                "XGROUP CREATE empty g 0 MKSTREAM",
                "SET mark 1 EX 1000",
                "MR.CONFIG guarded no-delete true",
                "MR.CONFIG s keep-unacknowledged true retain-entries 0 keep-latest f");
        Supplier<List<Object>> state = () -> Stream.of("s", "guarded")
                .map(store::stream)
                .<Object>map(stream -> List.of(stream.settings(), stream.length(), stream.lastId(), stream.expiresAt()))
                .toList();
        List<Object> before = state.get();

        assertThat(app.ask(line)).startsWith("-NOPERM").contains("'" + denied + "'");
        app.run("MULTI", line);
        assertThat(app.ask("EXEC")).contains("NOPERM");

        assertThat(state.get()).isEqualTo(before);
        as("admin").run(line);
        assertThat(state.get()).isNotEqualTo(before);
    }

    @Test
    void aRefusedFileKeepsOnlyThoseWhoseLineIsUnchanged() throws IOException {
        String all = "~* +@all";
        Path file = serveUsers(user("stays", all), user("gone", all), user("narrowed", all), user("twice", all));
        Wire stays = as("stays");
        List<Wire> revoked = List.of(as("gone"), as("narrowed"), as("twice"));

        Files.write(
                file,
                List.of(
                        user("stays", all),
                        user("narrowed", all + " -xtrimm"),
                        user("twice", all),
                        "user twice off",
                        user("new", all)));

        assertThat(revoked).allSatisfy(wire -> assertThat(wire.readToEnd()).isEmpty());
        assertThat(List.of("gone", "narrowed", "twice", "new"))
                .allSatisfy(name ->
                        assertThat(connect().ask("AUTH " + name + " secret")).startsWith("-WRONGPASS"));
        stays.run("PING");

        Files.delete(file);
        assertThat(stays.readToEnd()).isEmpty();
        Files.writeString(file, user("new", all));
        await().atMost(Wire.PATIENCE)
                .until(() -> connect().ask("AUTH new secret").equals("+OK"));
    }

    @Test
    void changedUsersApplyToOpenConnections() throws IOException {
        Path file = serveUsers(user("stays", "~* +@all"), user("goes", "~* +@all"));
        Wire stays = as("stays");
        Wire goes = as("goes").send("XREAD BLOCK 0 STREAMS s $");
        assertThat(stays.ask("AUTH stays wrong")).startsWith("-WRONGPASS");
        stays.run("AUTH stays secret");

        Wire queued = as("stays");
        queued.run("MULTI", "XLEN s");
        Wire blocked = as("stays").send("XREAD BLOCK 0 STREAMS s $");
        stays.awaitInfo("blocked_clients", 2);

        Files.writeString(file, user("stays", "~* +@all -xlen -xread"));
        assertThat(blocked.read().toString()).startsWith("-NOPERM");
        assertThat(queued.ask("EXEC")).startsWith("-EXECABORT");
        assertThat(goes.readToEnd()).isEmpty();
        assertThat(stays.ask("XLEN s")).startsWith("-NOPERM");
        assertThat(stays.ask("ACL WHOAMI")).contains("stays");
        assertThat(stays.ask("RESET")).isEqualTo("+RESET");
        assertThat(stays.ask("PING")).startsWith("-NOAUTH");
    }

    @Test
    void afterAFailureTheNextLoginWaitsItsTurn() {
        Queue<Runnable> home = new ConcurrentLinkedQueue<>();
        GatewayOptions options = GatewayOptions.defaults().withPassword("secret");
        Dispatcher dispatcher = CommandTable.dispatcher(
                store, options, Users.of(options, CommandTable.COMMANDS), new Workers(Runnable::run, home::add));
        List<Client> clients = IntStream.range(0, 100)
                .mapToObj(port -> dispatcher.shared.connect("127.0.0.1:" + port, "here:0", () -> {}))
                .toList();
        clients.forEach(
                client -> dispatcher.dispatch(client, List.of("AUTH".getBytes(UTF_8), "guess".getBytes(UTF_8))));

        assertThat(dispatcher.shared.metrics().failedLogins()
                        + clients.stream().filter(Client::isWaiting).count())
                .isEqualTo(100);
        assertThat(clients).filteredOn(Client::isWaiting).hasSizeGreaterThan(50);
    }
}
