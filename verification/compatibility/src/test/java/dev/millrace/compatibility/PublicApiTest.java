package dev.millrace.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A program written against a release keeps compiling and linking. */
class PublicApiTest {
    private static final Path RECORDED = Path.of("public-api.txt");
    private static final Set<String> PACKAGES =
            Set.of("dev.millrace", "dev.millrace.bytes", "dev.millrace.gateway", "dev.millrace.archive");

    @Test
    void everyReleasedSignatureIsStillThere() throws IOException {
        assertThat(signatures())
                .as("Released signatures must stay. Add an overload instead of changing one.")
                .containsAll(Files.readAllLines(RECORDED));
    }

    @Test
    void everyNewSignatureIsRecorded() throws IOException {
        Set<String> signatures = signatures();
        Files.write(Path.of("target").resolve(RECORDED), signatures);
        assertThat(Files.readAllLines(RECORDED))
                .as("If these are meant to be kept for good, copy target/public-api.txt over the recorded file.")
                .containsAll(signatures);
    }

    /** The line of a record's constructor pins its components. This pins what callers' own implementations must have. */
    @Test
    void aMethodAddedToAReleasedInterfaceHasADefault() throws IOException {
        List<String> released = Files.readAllLines(FirstRelease.checkout().resolve("compatibility/public-api.txt"));
        List<String> abstractMethods = publicTypes()
                .filter(type -> released.contains(shorten(type.getName() + " is interface")))
                .flatMap(type -> Stream.of(type.getDeclaredMethods()))
                .filter(method -> Modifier.isAbstract(method.getModifiers()))
                .map(method -> shorten(method.getDeclaringClass().getName() + " " + method.getName()
                        + parameters(method.getGenericParameterTypes())))
                .toList();

        assertThat(abstractMethods)
                .isNotEmpty()
                .allMatch(method -> released.stream().anyMatch(line -> line.startsWith(method)));
        assertThat(Files.readAllLines(RECORDED)).containsAll(released);
    }

    private static Set<String> signatures() {
        return publicTypes()
                .flatMap(PublicApiTest::signaturesOf)
                .map(PublicApiTest::shorten)
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private static Stream<Class<?>> publicTypes() {
        return new ClassFileImporter()
                .withImportOption(location -> !location.contains("/internal/")).importPackages("dev.millrace").stream()
                        .filter(type -> PACKAGES.contains(type.getPackageName()))
                        .<Class<?>>map(JavaClass::reflect)
                        .filter(PublicApiTest::isVisible);
    }

    private static String shorten(String line) {
        return line.replaceAll(
                "\\b(java\\.(lang|util|time|nio\\.file|util\\.function)|dev\\.millrace)\\.(?=[A-Z])", "");
    }

    private static boolean isVisible(Class<?> type) {
        return Modifier.isPublic(type.getModifiers())
                && (type.getDeclaringClass() == null || isVisible(type.getDeclaringClass()));
    }

    private static Stream<String> signaturesOf(Class<?> type) {
        List<String> lines = new ArrayList<>();
        String kind = type.isInterface()
                ? "interface"
                : type.isEnum() ? "enum" : Modifier.isFinal(type.getModifiers()) ? "final class" : "class";
        lines.add("is " + kind);
        Stream.concat(Stream.ofNullable(type.getGenericSuperclass()), Stream.of(type.getGenericInterfaces()))
                .forEach(parent -> lines.add("is a " + parent.getTypeName()));
        for (Constructor<?> constructor : type.getDeclaredConstructors()) {
            add(lines, constructor, "new" + parameters(constructor.getGenericParameterTypes()));
        }
        for (Method method : type.getDeclaredMethods()) {
            String thrown =
                    method.getExceptionTypes().length == 0 ? "" : " throws " + parameters(method.getExceptionTypes());
            add(
                    lines,
                    method,
                    method.getName() + parameters(method.getGenericParameterTypes()) + ": "
                            + method.getGenericReturnType().getTypeName() + thrown);
        }
        for (java.lang.reflect.Field field : type.getDeclaredFields()) {
            add(lines, field, field.getName() + ": " + field.getGenericType().getTypeName() + constantOf(field));
        }
        return lines.stream().map(line -> type.getName() + " " + line);
    }

    private static void add(List<String> lines, Member member, String signature) {
        int modifiers = member.getModifiers();
        if ((Modifier.isPublic(modifiers) || Modifier.isProtected(modifiers)) && !member.isSynthetic()) {
            lines.add(signature + (Modifier.isStatic(modifiers) ? " static" : ""));
        }
    }

    private static String parameters(Type[] types) {
        return Stream.of(types).map(Type::getTypeName).collect(Collectors.joining(", ", "(", ")"));
    }

    // Callers have these compiled in.
    private static String constantOf(java.lang.reflect.Field field) {
        try {
            boolean constant = field.getType().isPrimitive()
                    && Modifier.isStatic(field.getModifiers())
                    && Modifier.isPublic(field.getModifiers());
            return constant ? " = " + field.get(null) : "";
        } catch (IllegalAccessException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }
}
