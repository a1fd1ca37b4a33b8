package io.penstock.autoconfigure.internal.springkafka;

import io.penstock.autoconfigure.internal.settings.ClientFallbacks;
import io.penstock.autoconfigure.internal.settings.ClientKeys;
import io.penstock.autoconfigure.internal.settings.ClientLayer;
import io.penstock.autoconfigure.internal.settings.UnhonouredKeys;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.support.OneLine;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** Gives listeners the client keys that a spring-kafka listener of this application would have. Safe on any thread. */
public final class SpringKafkaFallbacks implements ClientFallbacks {

    private static final Logger LOG = LoggerFactory.getLogger(SpringKafkaFallbacks.class);
    private static final String EMBEDDED = "spring.embedded.kafka.brokers";
    private static final String INTERCEPTORS = "interceptor.classes";

    private final ApplicationContext context;
    private final boolean hasBootsModule;
    private final AtomicBoolean warned = new AtomicBoolean();

    public SpringKafkaFallbacks(ApplicationContext context) {
        this.context = context;
        this.hasBootsModule = ClassUtils.isPresent(
                "org.springframework.boot.kafka.autoconfigure.KafkaProperties", context.getClassLoader());
    }

    @Override
    public List<ClientLayer> layers() {
        SpringKafkaKeys keys = new SpringKafkaKeys(context);
        List<ClientLayer> written = written(keys);
        List<ClientLayer> layers = new ArrayList<>();
        jaas().config()
                .ifPresent(config -> layers.add(new ClientLayer(
                        SpringKafkaJaas.PREFIX, ClientLayer.Kind.FALLBACK, Map.of(ClientKeys.JAAS, config))));
        layers.addAll(bean().map(bean -> bean.layers(written)).orElse(written));
        if (warned.compareAndSet(false, true)) {
            warnOfUnread(keys, written, layers);
        }
        return layers;
    }

    private static List<ClientLayer> written(SpringKafkaKeys keys) {
        try {
            return keys.layers();
        } catch (BindException e) {
            throw new ListenerConfigurationException(
                    e.getName() + " is no " + e.getTarget().getType().toClass().getSimpleName() + ".",
                    "Correct it, or remove it.",
                    e);
        }
    }

    /** Names what Boot does not read, and each entry of a map that loses to a setting, or to a setting's default. */
    private static void warnOfUnread(SpringKafkaKeys keys, List<ClientLayer> written, List<ClientLayer> resolved) {
        List<String> unread = new ArrayList<>(keys.strayKeys());
        for (ClientLayer layer : written) {
            layer.keys().forEach((key, value) -> {
                Optional<ClientLayer> winner = resolved.stream()
                        .filter(other -> other.keys().containsKey(key))
                        .reduce((earlier, later) -> later);
                boolean loses = winner.map(other -> other.source().equals(SpringKafkaKeys.COMMON)
                                && !value.equals(other.keys().get(key)))
                        .orElse(true);
                if (loses && layer.source().endsWith(".properties")) {
                    unread.add("%s.%s (Boot takes that from %s; write it as a setting under %s)"
                            .formatted(
                                    layer.source(),
                                    key,
                                    winner.map(ClientLayer::source).orElse("a default of its own"),
                                    SpringKafkaKeys.CONSUMER));
                }
            });
        }
        if (!unread.isEmpty()) {
            LOG.warn("These keys have no effect, on Boot or on listeners: {}", OneLine.of(String.join("; ", unread)));
        }
    }

    @Override
    public Optional<ClientLayer> suppliedBroker() {
        Optional<ClientLayer> details = hasBootsModule ? BootConnectionDetails.supplied(context) : Optional.empty();
        return details.or(() -> Optional.ofNullable(context.getEnvironment().getProperty(EMBEDDED))
                .filter(StringUtils::hasText)
                // An embedded broker speaks only plaintext, whatever security the application's own cluster needs.
                .map(servers -> new ClientLayer(
                        EMBEDDED,
                        ClientLayer.Kind.SUPPLIED,
                        Map.of(ClientKeys.SERVERS, servers, ClientKeys.PROTOCOL, "PLAINTEXT"))));
    }

    @Override
    public boolean suppliesTestBroker() {
        return suppliedBroker()
                .filter(broker -> broker.source().equals(EMBEDDED))
                .isPresent();
    }

    @Override
    public Optional<String> jvmWideLogin() {
        return jaas().enabled() ? Optional.of(SpringKafkaJaas.PREFIX) : Optional.empty();
    }

    private Optional<BootKafkaProperties> bean() {
        return hasBootsModule ? BootKafkaProperties.find(context) : Optional.empty();
    }

    private SpringKafkaJaas jaas() {
        return bean().map(BootKafkaProperties::jaas)
                .orElseGet(() -> Binder.get(context.getEnvironment())
                        .bindOrCreate(SpringKafkaJaas.PREFIX, SpringKafkaJaas.class));
    }

    @Override
    public void review(ClientKeys keys, String explicitId, UnhonouredKeys unhonoured) {
        checkGroup(keys, explicitId);
        if (keys.text(INTERCEPTORS).isPresent() && isFallback(keys, INTERCEPTORS)) {
            throw new ListenerConfigurationException(
                    "It does not run the " + INTERCEPTORS + " from " + keys.source(INTERCEPTORS)
                            + ", as a spring-kafka listener would, and they may change or drop records.",
                    "The counterpart is a RecordInterceptor bean. To run without them, set penstock.properties."
                            + INTERCEPTORS + " to an empty value.");
        }
        boolean readsJson = keys.names().stream()
                .filter(name -> name.endsWith(".deserializer") || name.endsWith(".delegate.class"))
                .flatMap(name -> keys.text(name).stream())
                .anyMatch(
                        type -> type.contains("Json") && ClassUtils.isPresent(type.strip(), context.getClassLoader()));
        for (String key : keys.names()) {
            if (key.startsWith("spring.json.") && !readsJson) {
                unhonoured.markUnhonoured(
                        key,
                        "JSON is read with the application's mapper, unless a deserializer of yours takes this key");
            } else if (key.startsWith("spring.json.") || key.startsWith("spring.deserializer.")) {
                unhonoured.markHonoured(key);
            }
        }
    }

    private static void checkGroup(ClientKeys keys, String explicitId) {
        String group = keys.text(ClientKeys.GROUP).orElse("").strip();
        if (isFallback(keys, ClientKeys.GROUP) && !explicitId.isEmpty() && !explicitId.equals(group)) {
            String source = keys.source(ClientKeys.GROUP).source();
            throw new ListenerConfigurationException(
                    ("It would join the group '%s' from %s, while spring-kafka takes the id, '%s', for the group. Joining"
                                    + " the wrong one skips or repeats records.")
                            .formatted(
                                    group,
                                    source.equals(SpringKafkaKeys.CONSUMER) ? source + ".group-id" : source,
                                    explicitId),
                    ("Say which you mean: groupId = \"%s\" keeps the offsets of a @KafkaListener with this id, and"
                                    + " groupId = \"%s\" joins the other.")
                            .formatted(explicitId, group));
        }
    }

    private static boolean isFallback(ClientKeys keys, String key) {
        return keys.source(key).kind() == ClientLayer.Kind.FALLBACK;
    }
}
