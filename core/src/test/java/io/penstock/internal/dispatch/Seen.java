package io.penstock.internal.dispatch;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.internal.record.RecordBlock;
import io.penstock.listener.RecordInfo;
import java.util.List;
import java.util.stream.IntStream;

/** A record as a listener saw it. */
record Seen(String topic, int partition, long offset, String key, String value, int attempt) {

    static Seen of(Call call, int i) {
        RecordInfo info = call.info(i);
        RecordBlock block = call.block(i);
        int index = call.index(i);
        return new Seen(
                info.topic(),
                info.partition(),
                info.offset(),
                text(block.key(index)),
                text(block.value(index)),
                info.attempt());
    }

    static List<Seen> all(Call call) {
        return IntStream.range(0, call.size()).mapToObj(i -> of(call, i)).toList();
    }

    static String text(byte[] bytes) {
        return bytes == null ? null : new String(bytes, UTF_8);
    }
}
