package io.penstock.internal.dispatch.runtime;

import io.penstock.internal.dispatch.Call;
import io.penstock.internal.dispatch.RecordHandler;
import io.penstock.internal.dispatch.produce.DeadLetterFormat;
import io.penstock.internal.record.RecordBlock;
import io.penstock.listener.Acknowledgment;
import io.penstock.listener.RecordInfo;
import java.util.Set;
import java.util.concurrent.CompletionStage;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Passes this listener's dead letters to it under their original topic, partition and offset, and passes over others. */
final class ReplayHandler implements RecordHandler {

    private final RecordHandler listener;
    private final DeadLetterFormat format;
    private final Set<String> topics;

    ReplayHandler(RecordHandler listener, DeadLetterFormat format, Set<String> topics) {
        this.listener = listener;
        this.format = format;
        this.topics = topics;
    }

    @Override
    public @Nullable CompletionStage<?> handle(Call letter) throws Throwable {
        RecordBlock block = letter.block(0);
        RecordInfo origin = format.origin(
                block.headers(letter.index(0)), topics, letter.info(0).attempt());
        if (origin == null) {
            letter.filtered(0);
            return null;
        }
        TopicPartition partition = new TopicPartition(origin.topic(), origin.partition());
        RecordBlock original =
                block.copyAs(letter.index(0), partition, origin.offset(), origin.timestamp(), origin.timestampType());
        return listener.handle(new Original(letter, original, origin));
    }

    @Override
    public boolean publishes() {
        return listener.publishes();
    }

    @Override
    public boolean acknowledges() {
        return listener.acknowledges();
    }

    private record Original(Call letter, RecordBlock record, RecordInfo origin) implements Call {

        @Override
        public int size() {
            return 1;
        }

        @Override
        public RecordBlock block(int i) {
            return record;
        }

        @Override
        public int index(int i) {
            return 0;
        }

        @Override
        public TopicPartition partition(int i) {
            return record.partition();
        }

        @Override
        public RecordInfo info(int i) {
            return origin;
        }

        @Override
        public Acknowledgment acknowledgment() {
            return letter.acknowledgment();
        }

        @Override
        public void filtered(int i) {
            letter.filtered(i);
        }

        @Override
        public void blame(int i) {
            letter.blame(i);
        }
    }
}
