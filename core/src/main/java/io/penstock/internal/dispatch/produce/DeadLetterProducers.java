package io.penstock.internal.dispatch.produce;

import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.support.Causes;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.jspecify.annotations.Nullable;

/**
 * Writes each letter in the least demanding form that its topic accepts. A record may have fitted its own topic only
 * because it was compressed, so a letter that is too large is tried with gzip, which is part of the JDK, and then with
 * zstd, which packs tighter but unpacks a native library into the temp folder. Owned by the sender's thread.
 */
final class DeadLetterProducers {

    private final Executor ownerThread;
    private final DeadLetterProducer plain;
    private final DeadLetterProducer large;
    private final DeadLetterProducer gzip;
    private final DeadLetterProducer zstd;

    /** Large letters take turns, so that only one is held in memory and no request holds several. */
    private CompletableFuture<?> lastLargeLetter = CompletableFuture.completedFuture(null);

    private @Nullable CompletableFuture<Void> turn;
    private boolean closed;

    DeadLetterProducers(DispatchSettings settings, Executor ownerThread) {
        this.ownerThread = ownerThread;
        plain = new DeadLetterProducer(ProducerSettings.letters(settings), ownerThread);
        large = new DeadLetterProducer(ProducerSettings.largeLetters(settings), ownerThread);
        gzip = new DeadLetterProducer(
                ProducerSettings.compressing(ProducerSettings.letters(settings), "gzip"), ownerThread);
        zstd = new DeadLetterProducer(
                ProducerSettings.compressing(ProducerSettings.letters(settings), "zstd"), ownerThread);
    }

    /**
     * Completes, on any thread, when the broker has the letter.
     *
     * @param letter is asked on the owner's thread, once for each try
     */
    CompletableFuture<Void> send(Supplier<ProducerRecord<byte[], byte[]>> letter) {
        return ifTooLarge(plain.send(letter.get()), () -> sendLarge(letter));
    }

    private CompletableFuture<Void> sendLarge(Supplier<ProducerRecord<byte[], byte[]>> letter) {
        CompletableFuture<Void> stored = lastLargeLetter
                .thenComposeAsync(previous -> awaitTurn(), ownerThread)
                .thenComposeAsync(
                        granted -> ifTooLarge(
                                large.send(letter.get()),
                                () -> ifTooLarge(gzip.send(letter.get()), () -> zstd.send(letter.get()))),
                        ownerThread);
        lastLargeLetter = stored.handle((done, error) -> null).thenRunAsync(this::endTurn, ownerThread);
        return stored;
    }

    private CompletableFuture<Void> awaitTurn() {
        if (closed) {
            throw new KafkaException("The listener has stopped");
        }
        turn = LargeLetterTurns.PROCESS.request();
        return turn;
    }

    /** A producer's thread keeps a direct buffer as large as its largest request, until the producer is closed. */
    private void endTurn() {
        List.of(large, gzip, zstd).forEach(DeadLetterProducer::disconnect);
        if (turn != null) {
            LargeLetterTurns.PROCESS.end(turn);
            turn = null;
        }
    }

    /** No large letter is sent after this. */
    void close() {
        closed = true;
        endTurn();
    }

    private CompletableFuture<Void> ifTooLarge(CompletableFuture<Void> first, Supplier<CompletableFuture<Void>> next) {
        return first.exceptionallyComposeAsync(
                error -> isTooLarge(error)
                        ? next.get().exceptionallyCompose(later -> CompletableFuture.failedFuture(explain(later)))
                        : first,
                ownerThread);
    }

    private static boolean isTooLarge(Throwable error) {
        return Causes.unwrap(error) instanceof RecordTooLargeException;
    }

    /** The size is what the user can cure, whatever became of the attempt to compress. */
    private static Throwable explain(Throwable error) {
        return isTooLarge(error)
                ? error
                : new RecordTooLargeException(
                        "The letter is too large as it is, and a compressed one failed: " + Causes.describe(error));
    }

    List<DeadLetterProducer> all() {
        return List.of(plain, large, gzip, zstd);
    }
}
