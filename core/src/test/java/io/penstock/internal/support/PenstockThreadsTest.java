package io.penstock.internal.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadFactory;
import org.junit.jupiter.api.Test;

class PenstockThreadsTest {

    private static final InheritableThreadLocal<String> TENANT = new InheritableThreadLocal<>();

    private final ClassLoader application = new ClassLoader(getClass().getClassLoader()) {};
    private final PenstockThreads threads = PenstockThreads.of(application);

    private record Traits(String name, ClassLoader loader, int priority, String tenant) {}

    @Test
    void aThreadTakesNothingFromItsCreator() {
        Traits expected = new Traits("penstock-x", application, Thread.NORM_PRIORITY, null);

        assertThat(seenOn(starter(threads.named("x", true)))).isEqualTo(expected);
        assertThat(seenOn(threads.onDemand("x"))).isEqualTo(expected);
        assertThat(seenOn(threads.onDemandTimer("x"))).isEqualTo(expected);
        assertThat(seenOn(threads.elastic("x"))).isEqualTo(expected);
    }

    @Test
    void norDoesAVirtualThread() {
        assumeTrue(Runtime.version().feature() >= 21);

        assertThat(seenOn(starter(threads.virtual("x-"))))
                .isEqualTo(new Traits("penstock-x-0", application, Thread.NORM_PRIORITY, null));
    }

    @Test
    void aCallersLoaderCountsOnlyIfItSeesPenstock() {
        PenstockThreads blind = PenstockThreads.of(ClassLoader.getPlatformClassLoader());

        assertThat(seenOn(threads.callHere(PenstockThreads::forCaller).elastic("x"))
                        .loader())
                .isSameAs(application);
        assertThat(seenOn(blind.callHere(PenstockThreads::forCaller).elastic("x"))
                        .loader())
                .isSameAs(PenstockThreads.class.getClassLoader());
    }

    @Test
    void aCallerGetsItsOwnLoaderBack() {
        ClassLoader own = Thread.currentThread().getContextClassLoader();

        assertThatIllegalStateException()
                .isThrownBy(() -> threads.runHere(() -> {
                    throw new IllegalStateException();
                }));
        assertThat(Thread.currentThread().getContextClassLoader()).isSameAs(own);
    }

    private static Executor starter(ThreadFactory factory) {
        return task -> factory.newThread(task).start();
    }

    private static Traits seenOn(Executor executor) {
        CompletableFuture<Traits> seen = new CompletableFuture<>();
        Thread creator = new Thread(() -> {
            TENANT.set("acme");
            executor.execute(() -> {
                Thread own = Thread.currentThread();
                seen.complete(new Traits(own.getName(), own.getContextClassLoader(), own.getPriority(), TENANT.get()));
            });
        });
        creator.setContextClassLoader(ClassLoader.getPlatformClassLoader());
        creator.setPriority(Thread.MIN_PRIORITY);
        creator.start();
        return seen.join();
    }
}
