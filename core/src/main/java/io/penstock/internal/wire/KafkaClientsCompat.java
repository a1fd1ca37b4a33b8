package io.penstock.internal.wire;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.ClientUtils;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.memory.MemoryPool;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.network.ChannelBuilder;
import org.apache.kafka.common.network.NetworkReceive;
import org.apache.kafka.common.network.Selector;
import org.apache.kafka.common.utils.Time;

/** The calls into kafka-clients whose signatures differ between its releases, made by reflection. */
public final class KafkaClientsCompat {

    private static final String BUILT_AGAINST = "4.4.0";

    private static final Method CREATE_CHANNEL_BUILDER = Arrays.stream(ClientUtils.class.getMethods())
            .filter(method -> method.getName().equals("createChannelBuilder") && method.getParameterCount() == 3)
            .findFirst()
            .orElseThrow(() -> new NoSuchMethodError("ClientUtils.createChannelBuilder"));
    private static final Class<?> LOG_CONTEXT = CREATE_CHANNEL_BUILDER.getParameterTypes()[2];
    private static final Method RECORDS = method(FetchResponseData.PartitionData.class, "records");
    private static final Method BUFFER = method(sibling(RECORDS.getReturnType(), "MemoryRecords"), "buffer");

    private KafkaClientsCompat() {}

    /** A partition's fetched bytes, as a view of the response's buffer. */
    public static ByteBuffer recordBytes(FetchResponseData.PartitionData partition) {
        return reflect(() -> {
            Object records = RECORDS.invoke(partition);
            return records == null ? ByteBuffer.allocate(0) : (ByteBuffer) BUFFER.invoke(records);
        });
    }

    /** Loads key stores and logs in, so it may block. */
    static ChannelBuilder channelBuilder(AbstractConfig config, String clientId) {
        return reflect(
                () -> (ChannelBuilder) CREATE_CHANNEL_BUILDER.invoke(null, config, Time.SYSTEM, logContext(clientId)));
    }

    /** The limit on responses and the buffers for them come from each channel's {@link ChannelBuffers}. */
    static Selector selector(long maxIdleMs, Metrics metrics, ChannelBuilder channels, String clientId) {
        return reflect(() -> Selector.class
                .getConstructor(
                        int.class,
                        long.class,
                        Metrics.class,
                        Time.class,
                        String.class,
                        Map.class,
                        boolean.class,
                        boolean.class,
                        ChannelBuilder.class,
                        MemoryPool.class,
                        LOG_CONTEXT)
                .newInstance(
                        NetworkReceive.UNLIMITED,
                        maxIdleMs,
                        metrics,
                        Time.SYSTEM,
                        "consumer",
                        Map.of(),
                        false,
                        false,
                        channels,
                        MemoryPool.NONE,
                        logContext(clientId)));
    }

    private static Object logContext(String clientId) throws ReflectiveOperationException {
        return LOG_CONTEXT.getConstructor(String.class).newInstance("[" + clientId + "] ");
    }

    private static Method method(Class<?> type, String name) {
        return reflect(() -> type.getMethod(name));
    }

    private static Class<?> sibling(Class<?> type, String name) {
        return reflect(() -> Class.forName(type.getPackageName() + "." + name, false, type.getClassLoader()));
    }

    private interface Reflective<T> {
        T call() throws ReflectiveOperationException;
    }

    private static <T> T reflect(Reflective<T> call) {
        try {
            return call.call();
        } catch (InvocationTargetException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new KafkaException(e.getCause());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.toString(), e);
        }
    }

    /** Apart from its outer class, which cannot be initialised when the jar does not fit. */
    public static final class Misfit {

        private Misfit() {}

        public static KafkaException explain(LinkageError cause) {
            Properties loaded = new Properties();
            try (InputStream in = Selector.class.getResourceAsStream("/kafka/kafka-version.properties")) {
                loaded.load(requireNonNull(in));
            } catch (IOException | NullPointerException e) {
                cause.addSuppressed(e);
            }
            return new KafkaException(
                    "kafka-clients " + loaded.getProperty("version", "of an unknown version")
                            + " does not fit this Penstock, which was built against " + BUILT_AGAINST
                            + ". Use the kafka-clients that Spring Boot 4 manages",
                    cause);
        }
    }
}
