package io.penstock.internal.dispatch.schedule;

import io.penstock.internal.dispatch.DispatchEvent;
import io.penstock.internal.dispatch.DispatchHooks;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.dispatch.RecordHandler;
import io.penstock.internal.dispatch.failure.FailureJudge;
import io.penstock.internal.dispatch.offsets.CommitMetadata;
import io.penstock.internal.dispatch.produce.DeadLetterFormat;
import io.penstock.internal.dispatch.produce.DeadLetterSender;
import io.penstock.internal.support.PenstockThreads;
import io.penstock.listener.Dispatch;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** What the parts of one running listener share. Safe on any thread. */
public final class ListenerContext {

    final PenstockThreads threads = PenstockThreads.forCaller();
    final DispatchSettings settings;
    final RecordHandler handler;
    final DispatchHooks hooks;
    final Controls controls;
    final Control control;
    final FailureJudge judge;
    final DeadLetterSender deadLetters;
    final RateLimiter rateLimiter = new RateLimiter();
    final boolean batches;
    final boolean pooled;

    /** Whether an acknowledgment covers its own call only, and holds back what follows. */
    final boolean acknowledgesEach;

    /** Whether delivery goes on without acknowledgments, and each covers all earlier records. */
    final boolean acknowledgesAll;

    private final Consumer<Throwable> onDeath;
    private final Consumer<DispatchEvent> events;
    private volatile int maxMetadataChars = CommitMetadata.DEFAULT_MAX_CHARS;
    private volatile boolean halted;

    /**
     * Starts no thread yet.
     *
     * @param events must not block
     * @param onDeath must not block, and may be called more than once
     */
    public ListenerContext(
            DispatchSettings settings,
            RecordHandler handler,
            DispatchHooks hooks,
            Controls controls,
            DeadLetterFormat format,
            Consumer<DispatchEvent> events,
            Consumer<Throwable> onDeath) {
        this.settings = settings;
        this.handler = handler;
        this.hooks = hooks;
        this.controls = controls;
        this.events = events;
        this.onDeath = onDeath;
        control = new Control(settings.id(), threads, this::die);
        judge = new FailureJudge(settings, hooks.failurePolicy());
        deadLetters = new DeadLetterSender(settings, format, hooks.observer(), threads);
        batches = handler.takesBatches();
        pooled = settings.dispatch() == Dispatch.POLL_THEN_THREAD_POOL;
        acknowledgesEach = pooled && handler.acknowledges();
        acknowledgesAll = !pooled && handler.acknowledges();
    }

    public DispatchSettings settings() {
        return settings;
    }

    public PenstockThreads threads() {
        return threads;
    }

    public Controls controls() {
        return controls;
    }

    public Control control() {
        return control;
    }

    public boolean isBreakerOpen() {
        return judge.isBreakerOpen();
    }

    public void publish(DispatchEvent event) {
        events.accept(event);
    }

    /** How much commit metadata the broker is believed to accept. */
    public int maxMetadataChars() {
        return maxMetadataChars;
    }

    public void maxMetadataChars(int chars) {
        maxMetadataChars = chars;
    }

    /** No run starts after this. */
    public void halt() {
        halted = true;
    }

    public boolean isHalted() {
        return halted;
    }

    public void die(Throwable cause) {
        halt();
        onDeath.accept(cause);
    }

    public CompletableFuture<Void> close() {
        return deadLetters.close();
    }
}
