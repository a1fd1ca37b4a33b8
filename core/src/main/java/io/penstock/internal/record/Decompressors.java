package io.penstock.internal.record;

import java.util.ArrayDeque;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;

/**
 * The decompressors that all decoders of a process borrow from, so that their buffers grow with the processors and not
 * with the consumers, and an idle consumer holds none. Inflating only computes, so a wait for one is short. Safe on any
 * thread; the state is guarded by this object's monitor.
 */
final class Decompressors {

    static final Decompressors SHARED = new Decompressors();

    private final Semaphore loans =
            new Semaphore(Math.max(4, 2 * Runtime.getRuntime().availableProcessors()));
    private final ArrayDeque<Decompressor> idle = new ArrayDeque<>();
    private int decoders;

    private Decompressors() {}

    synchronized void join() {
        decoders++;
    }

    /** The last decoder to leave frees the codecs' native memory. */
    synchronized void leave() {
        if (--decoders == 0) {
            idle.forEach(Decompressor::close);
            idle.clear();
        }
    }

    Decompressor borrow() {
        loans.acquireUninterruptibly();
        Decompressor reused = lastUsed();
        return reused == null ? new Decompressor() : reused;
    }

    /**
     * Takes the decompressor that was used last, because its buffers are the likeliest to be in a processor's cache.
     */
    private synchronized @Nullable Decompressor lastUsed() {
        return idle.pollFirst();
    }

    synchronized void giveBack(Decompressor decompressor) {
        idle.addFirst(decompressor);
        loans.release();
    }
}
