package io.penstock.benchmarks.data;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.penstock.benchmarks.data.Dataset.Trait;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** Makes a dataset's records from a fixed seed. Values are words and numbers, which compress as log lines do. */
public final class RecordSource {

    private static final List<String> WORDS = List.of(
            "order",
            "customer",
            "payment",
            "accepted",
            "shipped",
            "warehouse",
            "invoice",
            "status",
            "region",
            "priority",
            "returned",
            "basket",
            "express",
            "pending",
            "account",
            "discount");
    private static final int TEXT_BYTES = 8 << 20;

    private final SplittableRandom random = new SplittableRandom(1);
    private final Dataset data;
    private final String topic;
    private final byte[] text;

    public RecordSource(Dataset data, String topic) {
        this.data = data;
        this.topic = topic;
        StringBuilder words = new StringBuilder();
        while (words.length() < TEXT_BYTES) {
            words.append(WORDS.get(random.nextInt(WORDS.size()))).append(' ');
            if (random.nextInt(3) == 0) {
                words.append(random.nextInt(100_000)).append(' ');
            }
        }
        this.text = words.toString().getBytes(US_ASCII);
    }

    public ProducerRecord<byte[], byte[]> record(int number) {
        int partition = number % data.busyPartitions();
        var record = new ProducerRecord<>(topic, partition, key(partition), value(number));
        if (data.has(Trait.HEADERS)) {
            record.headers().add("tenant", text(8)).add("request-id", text(36)).add("source", text(12));
        }
        return record;
    }

    private byte @Nullable [] key(int partition) {
        if (data.keys() == 0) {
            return null;
        }
        double draw = random.nextDouble();
        int rank = (int) ((data.has(Trait.SKEWED) ? draw * draw : draw) * data.keys() / data.busyPartitions());
        return ("key-" + (rank * data.busyPartitions() + partition)).getBytes(US_ASCII);
    }

    private byte[] value(int number) {
        if (data.has(Trait.JSON)) {
            return JsonMapper.shared().writeValueAsBytes(order(number));
        }
        byte[] value = text(data.valueBytes());
        Checksum.stamp(value, number);
        return value;
    }

    private Order order(int number) {
        List<Order.Line> lines = new ArrayList<>();
        for (int i = 0; i < Order.LINES; i++) {
            lines.add(new Order.Line(
                    "SKU-" + random.nextInt(10_000, 100_000),
                    new String(text(20), US_ASCII),
                    random.nextInt(1, 10),
                    random.nextInt(1_000, 10_000) / 100.0));
        }
        int bytesWithoutNote = 340;
        return new Order(
                number,
                "customer-" + random.nextInt(10_000, 100_000),
                1_700_000_000_000L + number,
                random.nextBoolean(),
                lines,
                new String(text(data.valueBytes() - bytesWithoutNote), US_ASCII) + Checksum.lastCharacter(number));
    }

    private byte[] text(int length) {
        byte[] slice = new byte[length];
        System.arraycopy(text, random.nextInt(TEXT_BYTES - length), slice, 0, length);
        return slice;
    }
}
