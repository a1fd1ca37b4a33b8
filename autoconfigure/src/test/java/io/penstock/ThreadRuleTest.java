package io.penstock;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.AccessTarget.CodeUnitAccessTarget;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.lang.ArchRule;
import io.penstock.autoconfigure.PenstockAutoConfiguration;
import io.penstock.internal.support.PenstockThreads;
import java.util.List;
import java.util.Set;
import java.util.Timer;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.ForkJoinTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** In core and in this module, work runs only on threads that {@link PenstockThreads} has made. */
class ThreadRuleTest {

    private static final Set<String> JDK_TIMER_OR_POOL =
            Set.of("delayedExecutor", "orTimeout", "completeOnTimeout", "defaultExecutor");

    private static final ArchRule RULE = noClasses()
            .that()
            .doNotBelongToAnyOf(PenstockThreads.class)
            .should()
            .accessTargetWhere(DescribedPredicate.describe("it uses a thread from elsewhere", ThreadRuleTest::isBanned))
            .because("the JDK's shared threads may be busy, and in an executable jar they cannot see the application");

    @Test
    void everyThreadComesFromPenstockThreads() {
        JavaClasses main = new ClassFileImporter()
                .importUrls(Stream.of(PenstockThreads.class, PenstockAutoConfiguration.class)
                        .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
                        .toList());

        assertThat(main.contain(PenstockThreads.class) && main.contain(PenstockAutoConfiguration.class))
                .isTrue();
        RULE.check(main);
    }

    @Test
    void theRuleFindsEachWayAroundIt() {
        List<String> findings = RULE.evaluate(new ClassFileImporter().importClasses(Offender.class))
                .getFailureReport()
                .getDetails();

        assertThat(findings).hasSize(14).noneMatch(finding -> finding.contains("allowed"));
    }

    private static boolean isBanned(JavaAccess<?> access) {
        if (!(access.getTarget() instanceof CodeUnitAccessTarget target)) {
            return false;
        }
        JavaClass owner = target.getOwner();
        String name = target.getName();
        List<JavaClass> parameters = target.getRawParameterTypes();
        if (owner.isAssignableTo(CompletionStage.class)) {
            return JDK_TIMER_OR_POOL.contains(name)
                    || (name.endsWith("Async")
                            && parameters.stream().noneMatch(type -> type.isEquivalentTo(Executor.class)));
        }
        if (owner.isAssignableTo(ConcurrentHashMap.class)) {
            // Its bulk operations begin with a parallelism threshold.
            return !parameters.isEmpty() && parameters.get(0).isEquivalentTo(long.class);
        }
        boolean makesThreads = owner.isAssignableTo(Thread.class)
                || owner.isAssignableTo(Timer.class)
                || owner.isAssignableTo(ExecutorService.class)
                || owner.getPackageName().startsWith("org.springframework.core.task")
                || owner.getPackageName().startsWith("org.springframework.scheduling");
        return (makesThreads && name.equals("<init>"))
                || Stream.of(Executors.class, ForkJoinPool.class, ForkJoinTask.class)
                        .anyMatch(owner::isAssignableTo)
                || (owner.getPackageName().startsWith("java.") && name.startsWith("parallel"));
    }

    private static final class Offender {

        void banned(CompletableFuture<String> future, CompletionStage<String> stage, Runnable task) {
            CompletableFuture.runAsync(task);
            future.thenRunAsync(task);
            stage.thenRunAsync(task);
            Function<Runnable, ?> reference = future::thenRunAsync;
            reference.apply(task);
            CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS, Runnable::run);
            future.orTimeout(1, TimeUnit.SECONDS);
            future.completeOnTimeout("", 1, TimeUnit.SECONDS);
            ForkJoinPool.commonPool();
            List.of().parallelStream();
            Stream.of().parallel();
            new ConcurrentHashMap<>().forEachKey(1, key -> {});
            new Thread(task);
            new Timer();
            Executors.newCachedThreadPool();
        }

        void allowed(CompletableFuture<String> future, Executor executor, Runnable task) {
            future.thenRunAsync(task, executor).thenRun(task);
            Thread.currentThread().interrupt();
        }
    }
}
