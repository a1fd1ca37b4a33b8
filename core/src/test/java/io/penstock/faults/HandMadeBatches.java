package io.penstock.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.penstock.testkit.KafkaCluster;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.apache.kafka.common.requests.RequestHeader;
import org.apache.kafka.common.requests.RequestUtils;
import org.xerial.snappy.Snappy;

/** Batches that the Java producer does not write. */
final class HandMadeBatches {
    static final int HEADER_SIZE = 61;

    private static final int LOG_OVERHEAD = 12;
    private static final int LENGTH_AT = 8;
    private static final int CRC_AT = 17;
    private static final int ATTRIBUTES_AT = 21;
    private static final short SNAPPY = 2;
    private static final short PRODUCE_VERSION = 9;

    private HandMadeBatches() {}

    static MemoryRecords plain(int magic, List<String> values) {
        SimpleRecord[] records = values.stream()
                .map(value -> new SimpleRecord(System.currentTimeMillis(), value.getBytes(UTF_8)))
                .toArray(SimpleRecord[]::new);
        return MemoryRecords.withRecords((byte) magic, Compression.NONE, records);
    }

    /** One snappy block without the xerial framing, as franz-go and librdkafka write it. */
    static MemoryRecords rawSnappy(List<String> values) throws IOException {
        byte[] plain = bytes(plain(2, values).buffer());
        byte[] block = Snappy.compress(Arrays.copyOfRange(plain, HEADER_SIZE, plain.length));
        ByteBuffer batch = ByteBuffer.allocate(HEADER_SIZE + block.length)
                .put(plain, 0, HEADER_SIZE)
                .put(block)
                .flip();
        batch.putInt(LENGTH_AT, batch.limit() - LOG_OVERHEAD).putShort(ATTRIBUTES_AT, SNAPPY);
        CRC32C crc = new CRC32C();
        crc.update(batch.array(), ATTRIBUTES_AT, batch.limit() - ATTRIBUTES_AT);
        return MemoryRecords.readableRecords(batch.putInt(CRC_AT, (int) crc.getValue()));
    }

    static void produce(KafkaCluster kafka, TopicPartition partition, MemoryRecords batch) throws IOException {
        ProduceRequestData body = new ProduceRequestData().setAcks((short) -1).setTimeoutMs(60_000);
        body.topicData()
                .add(new ProduceRequestData.TopicProduceData()
                        .setName(partition.topic())
                        .setPartitionData(List.of(new ProduceRequestData.PartitionProduceData()
                                .setIndex(partition.partition())
                                .setRecords(batch))));
        RequestHeader header = new RequestHeader(ApiKeys.PRODUCE, PRODUCE_VERSION, "hand-made", 1);
        byte[] request = bytes(RequestUtils.serialize(header.data(), header.headerVersion(), body, PRODUCE_VERSION));
        int port = URI.create("kafka://" + kafka.bootstrapServers()).getPort();
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), port)) {
            DataOutputStream out = new DataOutputStream(socket.getOutputStream());
            out.writeInt(request.length);
            out.write(request);
            if (socket.getInputStream().read() < 0) {
                throw new IOException("The broker hung up on the batch");
            }
        }
    }

    static byte[] bytes(ByteBuffer buffer) {
        byte[] copy = new byte[buffer.remaining()];
        buffer.duplicate().get(copy);
        return copy;
    }
}
