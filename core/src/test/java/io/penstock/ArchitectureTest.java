package io.penstock;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ArchitectureTest {

    private static final JavaClasses CORE = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
            .withImportOption(location -> !location.contains("testkit"))
            .importPackages("io.penstock");

    /** In the order that bytes flow. */
    private static final List<String> LAYERS = List.of(
            "support",
            "wire",
            "metadata",
            "subscription",
            "fetch",
            "group",
            "engine",
            "record",
            "dispatch",
            "dispatch.time",
            "dispatch.produce",
            "dispatch.progress",
            "dispatch.queue",
            "dispatch.outcome",
            "dispatch.execute",
            "dispatch.partition",
            "dispatch.runtime");

    @Test
    void noLayerImportsALaterOne() {
        for (int i = 0; i < LAYERS.size() - 1; i++) {
            String[] later = LAYERS.subList(i + 1, LAYERS.size()).stream()
                    .map(ArchitectureTest::packageOf)
                    .toArray(String[]::new);
            noClasses()
                    .that()
                    .resideInAPackage(packageOf(LAYERS.get(i)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(later)
                    .check(CORE);
        }
    }

    @Test
    void onlyThePollingConsumerKnowsItself() {
        noClasses()
                .that()
                .resideOutsideOfPackage("io.penstock..client..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("io.penstock..client..")
                .check(CORE);
    }

    @Test
    void onlyWireTouchesSockets() {
        noClasses()
                .that()
                .resideOutsideOfPackage(packageOf("wire"))
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.apache.kafka.common.network..", "java.nio.channels..")
                .check(CORE);
    }

    @Test
    void coreKnowsNeitherSpringNorKafkasOwnConsumer() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .haveNameMatching(
                        "org\\.springframework\\..*|.*\\.KafkaConsumer|.*\\.consumer\\.internals\\..*|sun\\..*")
                .check(CORE);
    }

    @Test
    void nothingLinksToKafkaClassesThatMoveBetweenReleases() {
        String moving = "org\\.apache\\.kafka\\..*\\.(NetworkClient|LogContext|BufferSupplier|Compression|"
                + "(record\\.internal|utils\\.internals|requests)\\..*)";
        noClasses().should().dependOnClassesThat().haveNameMatching(moving).check(CORE);
        // A call also links to the types in its target's signature.
        noClasses()
                .should()
                .callCodeUnitWhere(DescribedPredicate.describe(
                        "its signature has such a class",
                        call -> Stream.concat(
                                        call.getTarget().getRawParameterTypes().stream(),
                                        Stream.of(call.getTarget().getRawReturnType()))
                                .anyMatch(type -> type.getName().matches(moving))))
                .check(CORE);
    }

    @Test
    void dispatchReadsTimeAndChanceOnlyFromItsClock() {
        noClasses()
                .that()
                .resideInAPackage("io.penstock.internal.dispatch..")
                .and()
                .resideOutsideOfPackages(packageOf("dispatch.time"), packageOf("dispatch.produce"))
                .should()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .dependOnClassesThat()
                .areAssignableTo(java.util.random.RandomGenerator.class)
                .check(CORE);
    }

    private static String packageOf(String layer) {
        return "io.penstock.internal." + layer;
    }
}
