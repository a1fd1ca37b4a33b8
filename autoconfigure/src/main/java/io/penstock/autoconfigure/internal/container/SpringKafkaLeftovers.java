package io.penstock.autoconfigure.internal.container;

import io.penstock.autoconfigure.internal.settings.ListenerSettings;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import io.penstock.listener.Dispatch;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ClassUtils;

/**
 * Looks for what Boot would have handed to a spring-kafka listener and a Penstock listener does not get. All of it is
 * listed once; what would change a listener's results stops start-up until it has a counterpart.
 */
final class SpringKafkaLeftovers {

    private static final Logger LOG = LoggerFactory.getLogger(SpringKafkaLeftovers.class);
    private static final String KAFKA = "org.springframework.kafka.";
    private static final String LISTENER = "spring.kafka.listener.";
    private static final String COMMITS = "penstock.commit-interval; finished records are always committed";
    private static final String POLICY = "penstock.on-failure and penstock.retry.*, or a FailurePolicy bean";
    private static final String NO_POLLS = "none is needed, as a slow listener never costs membership";

    private static final List<Map.Entry<String, String>> SETTINGS = List.of(
            Map.entry(LISTENER + "type", "a List parameter makes a batch listener"),
            Map.entry(LISTENER + "concurrency", "penstock.consumers, or penstock.workers in the pool"),
            Map.entry(LISTENER + "ack-mode", "an Acknowledgment parameter for manual; else " + COMMITS),
            Map.entry(LISTENER + "ack-count", COMMITS),
            Map.entry(LISTENER + "ack-time", COMMITS),
            Map.entry(LISTENER + "async-acks", "penstock.dispatch: poll-then-thread-pool"),
            Map.entry(LISTENER + "client-id", "penstock.properties.client.id"),
            Map.entry(LISTENER + "poll-timeout", NO_POLLS),
            Map.entry(LISTENER + "no-poll-threshold", "penstock.stall-timeout"),
            Map.entry(LISTENER + "monitor-interval", "penstock.stall-timeout"),
            Map.entry(LISTENER + "idle-between-polls", "penstock.rate-limit"),
            Map.entry(LISTENER + "idle-event-interval", "penstock.idle-event-interval"),
            Map.entry(LISTENER + "idle-partition-event-interval", "penstock.idle-event-interval, per listener"),
            Map.entry(LISTENER + "missing-topics-fatal", "a missing topic is retried, and shown in health"),
            Map.entry(LISTENER + "immediate-stop", "a stop always waits for running calls only"),
            Map.entry(LISTENER + "await-async-results-on-stop", "a stop always waits for them"),
            Map.entry(LISTENER + "auto-startup", "penstock.auto-startup"),
            Map.entry(LISTENER + "observation-enabled", "penstock.observation-enabled"),
            Map.entry(LISTENER + "auth-exception-retry-interval", "a refused login is always retried with back-off"),
            Map.entry(LISTENER + "log-container-config", "/actuator/penstock shows the effective settings"),
            Map.entry(LISTENER + "change-consumer-thread-name", "threads are named after their listener"),
            Map.entry(LISTENER + "admin", "none is needed"),
            Map.entry("spring.kafka.retry.topic", POLICY));

    private static final List<Kind> BEANS = List.of(
            new Kind(
                    KAFKA + "transaction.KafkaAwareTransactionManager",
                    "none: offsets are not committed in a Kafka transaction, so delivery is at least once",
                    hooks -> false),
            new Kind(
                    KAFKA + "listener.adapter.RecordFilterStrategy",
                    "a RecordFilter bean, which returns true to keep a record",
                    hooks -> !hooks.filters().isEmpty()),
            new Kind(
                    KAFKA + "listener.RecordInterceptor",
                    "an io.penstock.listener.RecordInterceptor bean",
                    hooks -> !hooks.interceptors().isEmpty()),
            new Kind(
                    KAFKA + "listener.BatchInterceptor",
                    "an io.penstock.listener.RecordInterceptor bean",
                    hooks -> !hooks.interceptors().isEmpty()),
            new Kind(
                    KAFKA + "listener.ConsumerAwareRebalanceListener",
                    "a RebalanceListener bean",
                    hooks -> !hooks.rebalanceListeners().isEmpty()),
            new Kind(KAFKA + "listener.CommonErrorHandler", POLICY),
            new Kind(KAFKA + "listener.KafkaListenerErrorHandler", POLICY),
            new Kind(KAFKA + "listener.AfterRollbackProcessor", POLICY),
            new Kind(KAFKA + "retrytopic.RetryTopicConfiguration", POLICY),
            new Kind(KAFKA + "config.ContainerCustomizer", "penstock.listeners.<id>.*"),
            new Kind(KAFKA + "config.KafkaListenerContainerFactory", "penstock.listeners.<id>.*"),
            new Kind(KAFKA + "core.ConsumerFactory", "penstock.properties.*"),
            new Kind(
                    "org.springframework.boot.kafka.autoconfigure.DefaultKafkaConsumerFactoryCustomizer",
                    "penstock.properties.*"));

    private static final Kind CONVERTERS = new Kind(
            KAFKA + "support.converter.MessageConverter",
            "penstock.value-deserializer; JSON is read with the application's own mapper",
            hooks -> false);

    /** @param replaced whether a listener with these beans around it can do without a bean of this type */
    private record Kind(String type, String counterpart, Predicate<HookBeans> replaced) {

        /** A kind whose absence loses no record and changes none. */
        Kind(String type, String counterpart) {
            this(type, counterpart, hooks -> true);
        }
    }

    private record Bean(String name, Kind kind) {

        @Override
        public String toString() {
            return "the " + ClassUtils.getShortName(kind.type()) + " bean '" + name + "'";
        }
    }

    private final ConfigurableApplicationContext context;
    private final AtomicBoolean listed = new AtomicBoolean();

    SpringKafkaLeftovers(ConfigurableApplicationContext context) {
        this.context = context;
    }

    void check(ListenerDefinition.Target target, ListenerSettings settings, HookBeans hooks, boolean acknowledges) {
        List<Bean> beans = beans();
        if (listed.compareAndSet(false, true)) {
            list(beans);
        }
        for (Bean bean : beans) {
            if (!settings.properties().getIgnoreSpringKafkaBeans().contains(bean.name())
                    && !bean.kind().replaced().test(hooks)
                    && !isReplacedConverter(bean, settings)) {
                throw new ListenerConfigurationException(
                        "It does not use " + bean + ", as a spring-kafka listener would, and that changes results.",
                        "The counterpart is %s. To run without it, add %s to penstock.ignore-spring-kafka-beans."
                                .formatted(bean.kind().counterpart(), bean.name()));
            }
        }
        checkSettings(settings, acknowledges);
        boolean seeks = target instanceof ListenerDefinition.MethodTarget method
                && type(KAFKA + "listener.ConsumerSeekAware")
                        .filter(type -> type.isInstance(method.bean()))
                        .isPresent();
        if (seeks && hooks.rebalanceListeners().isEmpty()) {
            throw new ListenerConfigurationException(
                    "Its bean implements ConsumerSeekAware, which would never be called.",
                    "Implement RebalanceListener to seek on assignment, and use ListenerRegistry to seek later.");
        }
    }

    private void checkSettings(ListenerSettings settings, boolean acknowledges) {
        if (!flag(LISTENER + "auto-startup", true) && !settings.given().contains("auto-startup")) {
            throw new ListenerConfigurationException(
                    "It would start, although " + LISTENER + "auto-startup is false.",
                    "Set penstock.auto-startup to false, or to true if that is meant.");
        }
        if (acknowledges
                && flag(LISTENER + "async-acks", false)
                && settings.dispatch().dispatch() == Dispatch.THREAD_PER_CONSUMER) {
            throw new ListenerConfigurationException(
                    LISTENER + "async-acks is on, but in thread-per-consumer an acknowledgment covers all earlier"
                            + " records, finished or not.",
                    "Set penstock.listeners." + settings.id() + ".dispatch to poll-then-thread-pool.");
        }
    }

    /** spring-kafka's own JSON converters do what binding does; a converter of the application's may do anything. */
    private boolean isReplacedConverter(Bean bean, ListenerSettings settings) {
        return bean.kind() == CONVERTERS
                && (settings.given().contains("value-deserializer")
                        || context.getBean(bean.name()).getClass().getName().startsWith(KAFKA));
    }

    private void list(List<Bean> beans) {
        List<String> lines = new ArrayList<>();
        SETTINGS.stream()
                .filter(setting -> isSet(setting.getKey()))
                .forEach(setting -> lines.add(setting.getKey() + " -> " + setting.getValue()));
        beans.forEach(bean -> lines.add(bean + " -> " + bean.kind().counterpart()));
        if (!lines.isEmpty()) {
            LOG.warn(
                    "These parts of spring-kafka's configuration do not apply to @ConsumerListener methods. Each is"
                            + " followed by its counterpart.\n  {}",
                    String.join("\n  ", lines));
        }
    }

    private List<Bean> beans() {
        return Stream.concat(BEANS.stream(), Stream.of(CONVERTERS))
                .flatMap(kind -> type(kind.type()).stream()
                        .flatMap(type -> Arrays.stream(context.getBeanNamesForType(type, true, false)))
                        .filter(name -> !isBootsOwn(name))
                        .map(name -> new Bean(name, kind)))
                .toList();
    }

    /** Boot makes the factories from the settings, which are listed by themselves; its meters have counterparts. */
    private boolean isBootsOwn(String name) {
        return List.of("kafkaConsumerFactory", "kafkaListenerContainerFactory", "kafkaConsumerMetrics")
                        .contains(name)
                && context.containsBeanDefinition(name)
                && String.valueOf(
                                context.getBeanFactory().getBeanDefinition(name).getFactoryBeanName())
                        .startsWith("org.springframework.boot.");
    }

    private Optional<Class<?>> type(String name) {
        return ClassUtils.isPresent(name, context.getClassLoader())
                ? Optional.of(ClassUtils.resolveClassName(name, context.getClassLoader()))
                : Optional.empty();
    }

    private boolean flag(String name, boolean byDefault) {
        return Binder.get(context.getEnvironment()).bind(name, Boolean.class).orElseGet(() -> byDefault);
    }

    private boolean isSet(String name) {
        Binder binder = Binder.get(context.getEnvironment());
        return binder.bind(name, String.class).isBound()
                || binder.bind(name, Bindable.mapOf(String.class, String.class)).isBound();
    }
}
