package io.penstock.internal.dispatch.queue;

import java.util.ArrayDeque;
import java.util.function.Consumer;

/** One partition's records that no thread has looked at yet. They stay in their chunks, in offset order. */
final class UnroutedRecords {

    private final HeldChunks held;
    private final ArrayDeque<RecordChunk> chunks = new ArrayDeque<>();
    private int cursor;
    private int size;

    UnroutedRecords(HeldChunks held) {
        this.held = held;
    }

    void add(RecordChunk chunk) {
        chunk.beginRouting();
        chunks.add(chunk);
        size += chunk.size();
    }

    int size() {
        return size;
    }

    /** The chunk of the next record, of which there must be one. */
    RecordChunk head() {
        return chunks.element();
    }

    /** Where in {@link #head} the next record is. */
    int cursor() {
        return cursor;
    }

    long firstOffset() {
        return size == 0 ? Long.MAX_VALUE : head().record(cursor).offset();
    }

    /** Moves past records of the head chunk. */
    void advance(int records) {
        size -= records;
        cursor += records;
        if (cursor == head().size()) {
            RecordChunk passed = chunks.remove();
            cursor = 0;
            passed.endRouting();
            held.release(passed);
        }
    }

    /** Empties this, and shows each record that is still unfinished and not routed to the consumer, in order. */
    void drain(Consumer<QueuedRecord> consumer) {
        while (size > 0) {
            QueuedRecord record = head().record(cursor);
            if (!record.isRouted() && record.state() != QueuedRecord.GONE) {
                consumer.accept(record);
            }
            advance(1);
        }
    }
}
