package dev.millrace.cli;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaField;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The boundaries of modules and packages. It is here because this module has the most of them on its class path. */
class ArchitectureTest {
    private static final int MOST_FILES_IN_A_PACKAGE = 24;
    private static final String ENGINE_ROOT = "dev.millrace.internal";
    private static final String ENGINE = ENGINE_ROOT + "..";
    private static final String OFFHEAP = "dev.millrace.internal.offheap..";
    // How globs, amounts and settings are written. It touches no store.
    private static final DescribedPredicate<JavaClass> SHARED_TEXT =
            resideInAnyPackage(ENGINE_ROOT + ".text", ENGINE_ROOT + ".settings");
    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .importPackages("dev.millrace");

    @ParameterizedTest
    @MethodSource("packagesFromLowestToHighest")
    void aPackageUsesOnlyThoseBeforeIt(String root, String order) {
        List<String> packages = Stream.of(order.split("\\s+"))
                .map(name -> name.equals(".") ? root : root + "." + name)
                .toList();
        List<JavaClass> members = membersOf(root);

        assertThat(members.stream().map(JavaClass::getPackageName).distinct())
                .containsExactlyInAnyOrderElementsOf(packages);
        assertThat(members.stream()
                        .flatMap(member -> member.getDirectDependenciesFromSelf().stream())
                        .filter(use -> packages.indexOf(use.getTargetClass().getPackageName())
                                > packages.indexOf(use.getOriginClass().getPackageName())))
                .isEmpty();
    }

    static Stream<Arguments> packagesFromLowestToHighest() {
        return Stream.of(
                Arguments.of(ENGINE_ROOT, """
                        offheap.kernel offheap offheap.record text records settings codec threads files locks clock bells intent context values catalogue
                        log.file log node position log.read log.trim log.write log.inspect index
                        append.request append.inbox append.lane append
                        group.slot group.control group.pending group.delivery group group.consumer group.outbox group.inspect group.share schedule durability stage
                        store.names store.stream store.handle store.local store.replicated store.transaction store.housekeeping upgrade store replica copy audit"""),
                Arguments.of("dev.millrace.cluster.internal", "lanes state peers aeron forward groups ."),
                Arguments.of(
                        "dev.millrace.gateway.internal",
                        "resp request access dispatch command.key command.session command.stream command server"),
                Arguments.of(
                        "dev.millrace.cli.internal",
                        "text shell snapshot admin archive cluster demo export load metrics migrate redis serve view why ."));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                ENGINE_ROOT,
                "dev.millrace.archive",
                "dev.millrace.cli",
                "dev.millrace.gateway",
                "dev.millrace.cluster"
            })
    void noTwoFilesUseEachOther(String root) {
        Set<List<String>> uses = membersOf(root).stream()
                .flatMap(member -> member.getDirectDependenciesFromSelf().stream())
                .map(use -> List.of(fileOf(use.getOriginClass()), fileOf(use.getTargetClass())))
                .filter(pair -> !pair.get(0).equals(pair.get(1)))
                .collect(Collectors.toSet());

        assertThat(uses)
                .isNotEmpty()
                .filteredOn(pair -> uses.contains(List.of(pair.get(1), pair.get(0))))
                .isEmpty();
    }

    @Test
    void noPackageButTheApiOutgrowsOneJob() {
        Map<String, Long> files = CLASSES.stream()
                .filter(type -> type.isTopLevelClass() && !type.getSimpleName().equals("package-info"))
                .filter(type -> !type.getPackageName().equals("dev.millrace"))
                .collect(Collectors.groupingBy(JavaClass::getPackageName, Collectors.counting()));

        assertThat(files.entrySet())
                .isNotEmpty()
                .filteredOn(count -> count.getValue() > MOST_FILES_IN_A_PACKAGE)
                .isEmpty();
    }

    /** docs/design/packages.md says what each is for. */
    @Test
    void onlyTheseTypesAreImplementedInALaterPackage() {
        assertThat(membersOf(ENGINE_ROOT).stream()
                        .filter(not(SHARED_TEXT))
                        .filter(type -> type.getModifiers().contains(JavaModifier.ABSTRACT))
                        .filter(type -> type.getSubclasses().stream()
                                .anyMatch(other -> !other.getPackageName().equals(type.getPackageName())))
                        .map(JavaClass::getSimpleName))
                .containsExactlyInAnyOrder(
                        "Upkeep",
                        "NamesOnly",
                        "Rules",
                        "Sink",
                        "Inlet",
                        "Backlog",
                        "GroupReferences",
                        "Taker",
                        "Destination",
                        "Pause",
                        "Timetable",
                        "TimerTarget",
                        "Draft",
                        "FieldWriter",
                        "NumberedBatches",
                        "Engine",
                        "OfStream",
                        "Producers",
                        "GroupHandle",
                        "DeadLetterList",
                        "RisingId",
                        "Input",
                        "Replays",
                        "OwnedHandle",
                        "RefCounted",
                        "Member");
    }

    /**
     * A function that is kept, and called later, can be such a call too, so docs/design/packages.md lists these as well. It names
     * the interface if that has a purpose, and the field if the JDK's name for it says nothing.
     */
    @Test
    void onlyTheseFunctionsAreKept() {
        Set<String> lambdas = Lambdas.interfacesIn(CLASSES);
        Set<String> kept = new TreeSet<>();
        for (JavaClass member :
                membersOf(ENGINE_ROOT).stream().filter(not(SHARED_TEXT)).toList()) {
            for (JavaField field : member.getFields()) {
                field.getAllInvolvedRawTypes().stream()
                        .filter(type -> lambdas.contains(type.getName())
                                || type.getPackageName().equals("java.util.function"))
                        .filter(type -> !isDescription(field, type))
                        .map(type -> type.getName().startsWith("java.")
                                ? nameOf(member) + "." + field.getName()
                                : nameOf(type))
                        .forEach(kept::add);
            }
        }

        assertThat(kept)
                .containsExactlyInAnyOrder(
                        "ChoreQueue.Task",
                        "Sweep.jobs",
                        "Reserve.Step.make",
                        "Lazy.opener",
                        "Patience.Pause",
                        "EntryWindow.Fence",
                        "DamageLog",
                        "IoFailures",
                        "ErrorHandler",
                        "StoredLog.Visitor",
                        "SoundPrefix.visitor",
                        "EntryHandler",
                        "StoreContext.dependants",
                        "StoreCopy.held",
                        "Upgrade.progress",
                        "Staging.progress",
                        "EpochClock",
                        "QueueScheduler.pin",
                        "LocalTimers.polling",
                        "OwnedHandle.onAlert",
                        "PendingPolls.gaps",
                        "Bell.silencing");
    }

    /** It only words an error's message. */
    private static boolean isDescription(JavaField field, JavaClass type) {
        return type.isEquivalentTo(Supplier.class)
                && field.getName().toLowerCase(Locale.ROOT).endsWith("description");
    }

    private static String nameOf(JavaClass type) {
        return type.getName().substring(type.getPackageName().length() + 1).replace('$', '.');
    }

    private static List<JavaClass> membersOf(String root) {
        return CLASSES.stream()
                .filter(type -> type.getName().startsWith(root + "."))
                .toList();
    }

    private static String fileOf(JavaClass type) {
        return type.getBaseComponentType().getName().replaceFirst("\\$.*", "");
    }

    @Test
    void offheapKnowsNothingOfStreams() {
        classes()
                .that()
                .resideInAPackage(OFFHEAP)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(OFFHEAP, "java..", "org.agrona..", "com.sun.jna..", "org.jspecify..")
                .check(CLASSES);
    }

    @Test
    void theApiReachesTheEngineOnlyThroughItsEntryPoints() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.millrace", "dev.millrace.bytes")
                .should()
                .dependOnClassesThat(resideInAPackage(ENGINE)
                        .and(not(SHARED_TEXT))
                        .and(not(nameMatching(
                                ".*\\.(records\\.\\w+|store\\.Stores|copy\\.Backup|audit\\.Verifier|audit\\.Salvager"
                                        + "|clock\\.IdTime|clock\\.EventOrder(\\$Input)?)"))))
                .check(CLASSES);
    }

    @Test
    void onlyTheWaysInForOldFilesKnowOfTheMigration() {
        noClasses()
                .that(not(resideInAPackage(ENGINE_ROOT + ".upgrade"))
                        .and(not(nameMatching(".*\\.(store\\.Stores|OldBlocks|FirstRules.*)"))))
                .should()
                .dependOnClassesThat()
                .resideInAPackage(ENGINE_ROOT + ".upgrade")
                .check(CLASSES);
    }

    @Test
    void onlyTheBytesPackageTouchesChronicle() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.millrace.bytes")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("net.openhft..", "dev.millrace.bytes")
                .check(CLASSES);
    }

    @Test
    void theGatewayUsesOnlyThePublicApi() {
        noClasses()
                .that()
                .resideInAPackage("dev.millrace.gateway..")
                .should()
                .dependOnClassesThat(resideInAPackage(ENGINE).and(not(SHARED_TEXT)))
                .check(CLASSES);
    }

    /** The exceptions are what no other program needs, and so is not public. */
    @Test
    void theCommandUsesOnlyThePublicApis() {
        noClasses()
                .that()
                .resideInAPackage("dev.millrace.cli..")
                .should()
                .dependOnClassesThat(
                        resideInAnyPackage(ENGINE, "dev.millrace.gateway.internal..", "dev.millrace.archive.internal..")
                                .and(not(SHARED_TEXT))
                                .and(not(nameMatching(".*\\.(HttpAccess|ArchiveHold|History.*)"))))
                .check(CLASSES);
    }

    /** By their source: to depend on them would make building the command fetch Aeron and Chronicle Queue. */
    @ParameterizedTest
    @ValueSource(strings = {"samples", "latency-bench"})
    void theModulesBuiltLaterUseOnlyThePublicApis(String module) throws IOException {
        List<Path> sources;
        try (Stream<Path> files = Files.walk(Path.of("..", module, "src", "main", "java"))) {
            sources = files.filter(Files::isRegularFile).toList();
        }

        assertThat(sources)
                .isNotEmpty()
                .allSatisfy(source -> assertThat(source)
                        .content()
                        .doesNotContainPattern("dev\\.millrace\\.((gateway|cli)\\.)?internal"));
    }
}
