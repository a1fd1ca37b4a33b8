package io.penstock.internal.client;

import io.penstock.internal.engine.Engine;
import io.penstock.internal.support.Causes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.ClusterResource;
import org.apache.kafka.common.ClusterResourceListener;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.internals.Plugin;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The application's deserializers and interceptors. Owned by the caller's thread. */
final class ConsumerPlugins<K, V> {

    private static final Logger LOG = LoggerFactory.getLogger(ConsumerPlugins.class);

    private final List<ConsumerInterceptor<K, V>> interceptors = new ArrayList<>();
    private final List<ClusterResourceListener> awaitingClusterId = new ArrayList<>();
    private final RecordFactory<K, V> recordFactory;

    /** Deserializers that the application passes in are taken as already configured. */
    @SuppressWarnings("unchecked")
    ConsumerPlugins(
            ConsumerConfig config,
            @Nullable Deserializer<K> keys,
            @Nullable Deserializer<V> values,
            Metrics metrics,
            CloseStack resources) {
        Map<String, Object> clientId =
                Map.of(ConsumerConfig.CLIENT_ID_CONFIG, config.getString(ConsumerConfig.CLIENT_ID_CONFIG));
        BiConsumer<Object, String> adopt = (plugin, key) -> {
            resources.add(Plugin.wrapInstance(plugin, metrics, key));
            noteIfListener(plugin);
        };
        String interceptorKey = ConsumerConfig.INTERCEPTOR_CLASSES_CONFIG;
        for (ConsumerInterceptor<K, V> interceptor :
                config.getConfiguredInstances(interceptorKey, ConsumerInterceptor.class, clientId)) {
            interceptors.add(interceptor);
            adopt.accept(interceptor, interceptorKey);
        }
        recordFactory = new RecordFactory<>(
                deserializer(config, keys, true, clientId, adopt),
                deserializer(config, values, false, clientId, adopt));
        metrics.reporters().forEach(this::noteIfListener);
    }

    @SuppressWarnings("unchecked")
    private static <T> Deserializer<T> deserializer(
            ConsumerConfig config,
            @Nullable Deserializer<T> given,
            boolean isKey,
            Map<String, Object> overrides,
            BiConsumer<Object, String> adopt) {
        String key =
                isKey ? ConsumerConfig.KEY_DESERIALIZER_CLASS_CONFIG : ConsumerConfig.VALUE_DESERIALIZER_CLASS_CONFIG;
        Deserializer<T> deserializer = given;
        if (deserializer == null) {
            deserializer = config.getConfiguredInstance(key, Deserializer.class);
            deserializer.configure(config.originals(overrides), isKey);
        }
        adopt.accept(deserializer, key);
        return deserializer;
    }

    private void noteIfListener(Object plugin) {
        if (plugin instanceof ClusterResourceListener listener) {
            awaitingClusterId.add(listener);
        }
    }

    RecordFactory<K, V> recordFactory() {
        return recordFactory;
    }

    /** Tells the plug-ins that ask for it which cluster this is, once the engine knows. */
    void announceCluster(Engine engine) {
        String clusterId = awaitingClusterId.isEmpty() ? null : engine.status().clusterId();
        if (clusterId != null) {
            List<ClusterResourceListener> listeners = List.copyOf(awaitingClusterId);
            awaitingClusterId.clear();
            listeners.forEach(listener -> listener.onUpdate(new ClusterResource(clusterId)));
        }
    }

    /** An interceptor that throws is passed over, so that the records still arrive. */
    ConsumerRecords<K, V> onConsume(ConsumerRecords<K, V> records) {
        ConsumerRecords<K, V> result = records;
        for (ConsumerInterceptor<K, V> interceptor : interceptors) {
            try {
                result = interceptor.onConsume(result);
            } catch (Exception e) {
                LOG.warn("{} failed in onConsume", interceptor.getClass().getName(), Causes.printable(e));
            }
        }
        return result;
    }

    void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {
        for (ConsumerInterceptor<K, V> interceptor : interceptors) {
            try {
                interceptor.onCommit(offsets);
            } catch (Exception e) {
                LOG.warn("{} failed in onCommit", interceptor.getClass().getName(), Causes.printable(e));
            }
        }
    }
}
