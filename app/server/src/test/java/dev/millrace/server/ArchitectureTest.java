package dev.millrace.server;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.time.Instant;
import java.time.InstantSource;
import org.junit.jupiter.api.Test;

class ArchitectureTest {
    private static final JavaClasses SOURCE = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .importPackages("dev.millrace");

    @Test
    void packagesHaveNoCycles() {
        slices().matching("dev.millrace.(**)").should().beFreeOfCycles().check(SOURCE);
    }

    @Test
    void noStaticFieldCanBeSet() {
        fields().that().areStatic().should().beFinal().check(SOURCE);
    }

    @Test
    void servicesKnowTheStoreOnlyByItsContracts() {
        noClasses()
                .that()
                .resideOutsideOfPackages("dev.millrace.store..", "dev.millrace.server..", "dev.millrace.access.buckets")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.millrace.store.*..")
                .check(SOURCE);
    }

    @Test
    void servicesKeepNothingInFiles() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.millrace.streams..", "dev.millrace.companions..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("java.nio.file..")
                .check(SOURCE);
    }

    @Test
    void onlyTheCommandLineTakesTheSystemsClock() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.millrace.server.cli")
                .should()
                .callMethod(System.class, "currentTimeMillis")
                .orShould()
                .callMethod(Instant.class, "now")
                .orShould()
                .callMethod(InstantSource.class, "system")
                .check(SOURCE);
    }

    @Test
    void theCompanionsKnowNoOtherService() {
        noClasses()
                .that()
                .resideInAPackage("dev.millrace.companions..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("dev.millrace.streams..", "dev.millrace.lake..", "dev.millrace.delivery..")
                .check(SOURCE);
    }

    @Test
    void theLakeKnowsNoStreamsAndTheEngineNoKindOfDelivery() {
        noClasses()
                .that()
                .resideInAPackage("dev.millrace.lake..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.millrace.streams..")
                .check(SOURCE);
        noClasses()
                .that()
                .resideInAnyPackage("dev.millrace.delivery.engine", "dev.millrace.delivery.scheduling")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("..delivery.channels..", "..delivery.firehose..", "..delivery.triggers..")
                .check(SOURCE);
    }
}
