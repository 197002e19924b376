package dev.millrace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.millrace.support.Await;
import dev.millrace.testing.StoreFixture;
import java.lang.module.Configuration;
import java.lang.module.ModuleFinder;
import java.lang.ref.WeakReference;
import java.lang.reflect.Constructor;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Record classes in a named module, with a class loader of their own. */
class RecordClassesTest extends StoreFixture {
    @TempDir
    static Path module;

    @BeforeAll
    static void compile() throws Exception {
        String wide = IntStream.range(0, 100).mapToObj(i -> "int c" + i).collect(Collectors.joining(", "));
        List<String> arguments = new ArrayList<>(List.of("-proc:none", "-d", module.toString()));
        for (String[] source : new String[][] {
            {"module-info", "module desk { exports api; opens opened; }"},
            {"Quote", "package api; public record Quote(int size, Side side) { public enum Side { BID } }"},
            {"Wide", "package api; public record Wide(%s) {}".formatted(wide)},
            {"Hidden", "package api; record Hidden() {}"},
            {"Opened", "package opened; record Opened(int size) {}"}
        }) {
            arguments.add(Files.writeString(module.resolve(source[0] + ".java"), source[1])
                    .toString());
        }
        assertThat(ToolProvider.getSystemJavaCompiler().run(null, null, null, arguments.toArray(String[]::new)))
                .isZero();
    }

    private static Class<? extends Record> load(String name) throws ClassNotFoundException {
        Configuration desk =
                ModuleLayer.boot().configuration().resolve(ModuleFinder.of(module), ModuleFinder.of(), Set.of("desk"));
        return ModuleLayer.boot()
                .defineModulesWithOneLoader(desk, null)
                .findLoader("desk")
                .loadClass(name)
                .asSubclass(Record.class);
    }

    @Test
    void aRecordIsEitherExportedOrOpened() throws Exception {
        MappedStream stream = openDriven().stream("quotes");
        Class<? extends Record> hidden = load("api.Hidden");

        assertThat(Fields.of(read(stream, load("opened.Opened"), Fields.of("size", "5"))))
                .isEqualTo(Fields.of("@type", "Opened", "size", "5"));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Messages.on(hidden, record -> {}))
                .withMessageContainingAll("api.Hidden", "'opens api' to module desk");
    }

    @Test
    void aWideRecordKeepsItsOrder() throws Exception {
        Constructor<?> wide = load("api.Wide").getConstructors()[0];
        Record record =
                (Record) wide.newInstance(IntStream.range(0, 100).boxed().toArray());
        Fields fields = Fields.of(record);

        assertThat(fields.toMap().values())
                .endsWith(IntStream.range(0, 100).mapToObj(String::valueOf).toArray(String[]::new));
        assertThat(read(openDriven().stream("quotes"), record.getClass(), fields))
                .isEqualTo(record);
    }

    @Test
    void aClassIsUnloadedWhileItsStreamStaysOpen() throws Exception {
        StreamStore store = openDriven();
        WeakReference<Class<?>> type =
                useAndDrop(store.stream("in"), closeLater(store.stream("out").writer()));

        Await.until("the class is unloaded", () -> {
            System.gc();
            return type.get() == null;
        });
        assertThat(store.stream("out")
                        .range(StreamId.MIN, StreamId.MAX, 1)
                        .get(0)
                        .fields())
                .isEqualTo(Fields.of("@type", "Quote", "size", "5", "side", "BID"));
    }

    private static WeakReference<Class<?>> useAndDrop(MappedStream stream, StreamWriter writer) throws Exception {
        Class<? extends Record> type = load("api.Quote");
        for (int i = 0; i < 300; i++) {
            writer.append(read(stream, type, Fields.of("size", "5", "side", "BID")));
        }
        return new WeakReference<>(type);
    }

    private static Record read(MappedStream stream, Class<? extends Record> type, Fields fields) {
        StreamId id = stream.append(fields);
        List<Record> read = new ArrayList<>();
        stream.range(id, id, 1, entry -> read.add(entry.as(type)));
        return read.get(0);
    }
}
