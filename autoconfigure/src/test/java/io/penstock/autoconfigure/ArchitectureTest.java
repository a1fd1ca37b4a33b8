package io.penstock.autoconfigure;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import io.penstock.listener.RecordInfo;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.springframework.core.io.UrlResource;

class ArchitectureTest {

    private static final String SPRING_KAFKA = "io.penstock.autoconfigure.internal.springkafka";

    private static final JavaClasses MODULE = new ClassFileImporter()
            .importUrl(PenstockAutoConfiguration.class
                    .getProtectionDomain()
                    .getCodeSource()
                    .getLocation());

    /** The rules on cycles hold for core too, whose classes are on this module's class path. */
    private static final JavaClasses WITH_CORE = new ClassFileImporter()
            .importUrls(Stream.of(PenstockAutoConfiguration.class, RecordInfo.class)
                    .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
                    .toList());

    /** The starts of the names of spring-kafka's classes, settings and headers. */
    private static final Pattern NAMES = Pattern.compile(
            "(org\\.springframework\\.(boot\\.)?(kafka|messaging)|spring\\.(kafka|json|deserializer|embedded\\.kafka))"
                    + "\\.[\\w.-]*|\\bkafka_\\w+");

    @Test
    void onePackageLinksToSpringKafka() {
        noClasses()
                .that()
                .resideOutsideOfPackage(SPRING_KAFKA)
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage(
                        "org.springframework.kafka..",
                        "org.springframework.messaging..",
                        "org.springframework.boot.kafka..")
                .check(MODULE);
    }

    @Test
    void onePackageKnowsSpringKafkasNames() throws IOException {
        Map<String, List<String>> mentions = new HashMap<>();
        for (JavaClass type : MODULE) {
            // ArchUnit does not see string constants, which a class file holds as they are written.
            String file = new UrlResource(type.getSource().orElseThrow().getUri()).getContentAsString(ISO_8859_1);
            mentions.put(
                    type.getName(),
                    NAMES.matcher(file).results().map(MatchResult::group).toList());
        }
        mentions.values().removeIf(List::isEmpty);

        assertThat(mentions)
                .isNotEmpty()
                .allSatisfy((type, names) -> assertThat(type).as("%s", names).startsWith(SPRING_KAFKA));
    }

    @Test
    void packagesFormNoCycle() {
        slices().matching("(**)").should().beFreeOfCycles().check(WITH_CORE);
    }

    @Test
    void noCycleHasMoreThanTwoClasses() {
        Map<String, Set<String>> uses = new HashMap<>();
        for (JavaClass type : WITH_CORE) {
            Set<String> used = uses.computeIfAbsent(outermost(type), unused -> new TreeSet<>());
            type.getDirectDependenciesFromSelf().forEach(use -> used.add(outermost(use.getTargetClass())));
        }
        Map<String, Set<String>> reaches = new HashMap<>();
        uses.keySet().forEach(type -> reaches.put(type, reachedFrom(type, uses)));

        List<List<String>> cycles = reaches.keySet().stream()
                .map(type -> reaches.get(type).stream()
                        .filter(other -> reaches.getOrDefault(other, Set.of()).contains(type))
                        .toList())
                .filter(members -> members.size() > 2)
                .distinct()
                .toList();
        assertThat(cycles).isEmpty();
    }

    private static Set<String> reachedFrom(String start, Map<String, Set<String>> uses) {
        Set<String> reached = new TreeSet<>();
        Deque<String> open = new ArrayDeque<>(List.of(start));
        while (!open.isEmpty()) {
            uses.getOrDefault(open.pop(), Set.of()).stream()
                    .filter(reached::add)
                    .forEach(open::push);
        }
        return reached;
    }

    /** A nested class counts as part of its file. */
    private static String outermost(JavaClass type) {
        return type.getBaseComponentType().getName().split("\\$", -1)[0];
    }
}
