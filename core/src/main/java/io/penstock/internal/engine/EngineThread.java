package io.penstock.internal.engine;

import io.penstock.internal.fetch.FetchBudget;
import io.penstock.internal.support.Causes;
import io.penstock.internal.support.CurrentProblems;
import io.penstock.internal.support.LoopClock;
import io.penstock.internal.support.PenstockThreads;
import io.penstock.internal.support.Standstills;
import io.penstock.internal.support.StepContext;
import io.penstock.internal.wire.SelectorNetwork;
import java.time.Duration;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.CloseOptions.GroupMembershipOperation;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The loop: take messages, run the steps, wait for the network. It owns all of the engine's state; other threads only
 * post to its mailbox and read its status.
 */
final class EngineThread {

    private static final Logger LOG = LoggerFactory.getLogger(EngineThread.class);

    final StepContext context;
    final EngineSteps steps;
    final CallDeadlines deadlines;
    final FetchBudget budget;
    final SelectorNetwork network;

    private final EngineListener listener;
    private final LoopClock clock = new LoopClock();
    private final Queue<Runnable> mailbox = new ConcurrentLinkedQueue<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();
    private final Thread thread;
    private volatile @Nullable KafkaException endedWith;
    private @Nullable EngineShutdown shutdown;

    EngineThread(EngineConfig config, EngineListener listener, Metrics metrics) {
        this.listener = listener;
        EngineSettings settings = new EngineSettings(config.properties());
        String name = settings.getString(ConsumerConfig.CLIENT_ID_CONFIG);
        clock.set(LoopClock.systemMillis());
        deadlines = new CallDeadlines(clock);
        context = new StepContext(
                settings,
                clock,
                new CurrentProblems(name, clock, this::onError),
                new Standstills(),
                this::post,
                config.caller() == EngineConfig.Caller.DISPATCHING);
        context.standstills().observe(listener::onStandstill);
        budget = new FetchBudget(config.fetchBufferBytes(), this::wake);
        network = new SelectorNetwork(context, budget.pool(), metrics);
        try {
            steps = new EngineSteps(context, network, budget, listener, listener.assignorRunner(), this::wake);
        } catch (RuntimeException e) {
            network.close();
            throw e;
        }
        thread = PenstockThreads.forCaller().named("engine-" + name, true).newThread(this::run);
    }

    void start() {
        thread.start();
    }

    CompletableFuture<Void> ended() {
        return ended;
    }

    /** Runs the task on this thread; if that has ended, the result fails. What the task throws fails only the result. */
    <T> CompletableFuture<T> call(Consumer<CompletableFuture<T>> task) {
        CompletableFuture<T> result = new CompletableFuture<>();
        post(new Call<>(task, result));
        return result;
    }

    private record Call<T>(Consumer<CompletableFuture<T>> task, CompletableFuture<T> result) implements Runnable {

        @Override
        public void run() {
            try {
                task.accept(result);
            } catch (RuntimeException e) {
                result.completeExceptionally(e);
            }
        }
    }

    void post(Runnable task) {
        mailbox.add(task);
        KafkaException end = endedWith;
        if (end == null) {
            wake();
        } else {
            refuseMail(end);
        }
    }

    void beginShutdown(Duration timeout, GroupMembershipOperation operation) {
        if (shutdown == null) {
            shutdown = new EngineShutdown(steps, clock, timeout, operation);
        }
    }

    private void wake() {
        if (Thread.currentThread() == thread) {
            clock.again();
        } else {
            network.wakeup();
        }
    }

    private void onError(KafkaException error) {
        if (error instanceof AuthenticationException) {
            deadlines.failAll(error);
        }
        listener.onError(error);
    }

    private void run() {
        Throwable death = null;
        try {
            while (turn()) {
                network.await(clock.millisUntilWake(LoopClock.systemMillis()));
                clock.set(LoopClock.systemMillis());
                network.deliver();
            }
        } catch (Throwable e) {
            death = e;
            LOG.error("[{}] The engine has stopped for good", context.clientId(), Causes.printable(e));
        }
        end(death);
    }

    private boolean turn() {
        for (Runnable task = mailbox.poll(); task != null; task = mailbox.poll()) {
            task.run();
        }
        clock.stepsBegin();
        deadlines.step();
        steps.run();
        network.step();
        return shutdown == null || !shutdown.step();
    }

    private void end(@Nullable Throwable death) {
        KafkaException reason = death instanceof KafkaException kafka
                ? kafka
                : new KafkaException(
                        death == null ? "The consumer is closed" : "The consumer's engine has died", death);
        try {
            steps.subscriptions.releaseAllBut(Set.of());
            Utils.closeQuietly(network, "network");
            if (death != null) {
                listener.onDeath(death);
            }
        } finally {
            endedWith = reason;
            deadlines.failAll(reason);
            refuseMail(reason);
            ended.complete(null);
        }
    }

    private void refuseMail(KafkaException reason) {
        for (Runnable task = mailbox.poll(); task != null; task = mailbox.poll()) {
            if (task instanceof Call<?> call) {
                call.result().completeExceptionally(reason);
            }
        }
    }
}
