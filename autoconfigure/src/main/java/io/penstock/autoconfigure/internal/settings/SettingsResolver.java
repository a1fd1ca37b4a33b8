package io.penstock.autoconfigure.internal.settings;

import io.penstock.autoconfigure.ListenerProperties;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import io.penstock.internal.dispatch.DispatchSettings;
import io.penstock.internal.subscription.Subscription;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.thread.Threading;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.util.ClassUtils;

/** Works out a listener's settings from its own, those for all listeners, and {@code spring.kafka}. */
public final class SettingsResolver {

    private static final String PREFIX = "penstock";
    private static final Duration TIME_TO_LEAVE = Duration.ofSeconds(5);

    private final ApplicationContext context;
    private final Environment environment;

    public SettingsResolver(ApplicationContext context) {
        this.context = context;
        this.environment = context.getEnvironment();
    }

    /** Refuses misspelt keys and bad shared values, and warns of settings for other ids than these. */
    public void checkKeys(Collection<String> ids) {
        List<Written> keys = WrittenKeys.under(PREFIX, environment, List.of());
        new KeyCheck(ids).check(keys);
        new Scope(PREFIX, keys, environment).applyTo(new ListenerProperties());
    }

    /**
     * Applies every fallback, and refuses what is missing or wrong.
     *
     * @param explicitId whether the id is the user's choice, which spring-kafka would have taken for the group
     */
    public ListenerSettings resolve(ListenerDefinition definition, boolean explicitId) {
        Subscription subscription = Subscriptions.of(definition);
        List<Written> keys = WrittenKeys.under(PREFIX, environment, namesFor(definition.id()));
        Scope shared = new Scope(PREFIX, keys, environment);
        Scope own = ownScope(definition, keys);
        ListenerProperties properties = new ListenerProperties();
        shared.applyTo(properties);
        own.applyTo(properties);

        ClientKeys client = new ClientKeys();
        new SpringKafkaLayers(environment, context).read().forEach(client::add);
        client.add(shared.clientLayer());
        SuppliedBroker.find(context).ifPresent(client::add);
        if (!definition.groupId().isBlank()) {
            client.add(new ClientLayer("its groupId", Map.of(ClientKeys.GROUP, definition.groupId()), false));
        }
        String withheld = addOwn(own.clientLayer(), client);
        String group = group(client, own, explicitId ? definition.id() : "");
        properties.setGroupId(group);
        properties.setBootstrapServers(client.servers());
        Map<String, Object> kafka =
                client.build(context.getBeanProvider(SslBundles.class).getIfUnique());

        String origin = "group '%s' (from %s) on %s (from %s%s)"
                .formatted(
                        group,
                        client.source(ClientKeys.GROUP),
                        String.join(",", client.servers()),
                        client.source(ClientKeys.SERVERS),
                        withheld);
        return new ListenerSettings(
                dispatchSettings(definition.id(), group, subscription, properties, kafka),
                properties,
                givenIn(own),
                givenIn(own, shared),
                origin,
                UnhonouredKeys.describe(client, context.getClassLoader()));
    }

    private static List<String> namesFor(String id) {
        return Setting.ALL.stream()
                .flatMap(setting -> Stream.of(setting.name(), "listeners." + Names.uniform(id) + "." + setting.name()))
                .toList();
    }

    private static Set<String> givenIn(Scope... scopes) {
        return Setting.ALL.stream()
                .map(Setting::name)
                .filter(name ->
                        Stream.of(scopes).anyMatch(scope -> scope.text(name).isPresent()))
                .collect(Collectors.toUnmodifiableSet());
    }

    private Scope ownScope(ListenerDefinition definition, List<Written> all) {
        List<Written> keys = new ArrayList<>();
        definition
                .settings()
                .forEach((name, text) -> keys.add(new Written(name, List.of(name.split("\\.")), text, false)));
        new KeyCheck(List.of()).checkSettings(keys);
        all.stream()
                .filter(key -> key.startsWith(KeyCheck.LISTENERS))
                .flatMap(key -> key.skip(1).below(definition.id()).stream())
                .forEach(keys::add);
        return new Scope("penstock.listeners." + definition.id(), keys, environment);
    }

    /** Returns a phrase that names the credentials which the listener did not inherit. */
    private String addOwn(ClientLayer own, ClientKeys client) {
        boolean ownCluster = own.keys().containsKey(ClientKeys.SERVERS);
        List<String> withheld = ownCluster ? client.dropCredentials() : List.of();
        client.add(own);
        boolean logsIn = client.text(ClientKeys.PROTOCOL)
                .filter(protocol -> protocol.toUpperCase(Locale.ROOT).contains("SASL"))
                .isPresent();
        // Boot installs that login for the whole JVM, and Kafka would fall back on it.
        if (ownCluster
                && logsIn
                && client.text("sasl.jaas.config").isEmpty()
                && environment.getProperty(SpringKafkaLayers.JAAS_ENABLED, Boolean.class, false)) {
            throw new ListenerConfigurationException(
                    "It has its own bootstrap servers, and would log in to them with spring.kafka.jaas.",
                    "Set " + own.source() + ".properties.sasl.jaas.config.");
        }
        return withheld.isEmpty() ? "" : ", so it does not inherit " + String.join(", ", withheld);
    }

    private static String group(ClientKeys client, Scope own, String explicitId) {
        String group = client.text(ClientKeys.GROUP)
                .orElseThrow(() -> new ListenerConfigurationException(
                        "It has no consumer group. A listener's id is never its group.",
                        "Set groupId in the annotation, " + own.prefix() + ".group-id or penstock.group-id."));
        String source = client.source(ClientKeys.GROUP);
        if (source.startsWith("spring.kafka") && !explicitId.isEmpty() && !explicitId.equals(group)) {
            throw new ListenerConfigurationException(
                    ("It would join the group '%s' from %s.group-id, while spring-kafka takes the id, '%s', for the"
                                    + " group. Joining the wrong one skips or repeats records.")
                            .formatted(group, source, explicitId),
                    "Say which you mean: groupId = \"%s\" keeps the offsets of a @KafkaListener with this id, and groupId = \"%s\" joins the other."
                            .formatted(explicitId, group));
        }
        return group;
    }

    private DispatchSettings dispatchSettings(
            String id, String group, Subscription subscription, ListenerProperties from, Map<String, Object> kafka) {
        ListenerProperties.Retry retry = from.getRetry();
        ListenerProperties.CircuitBreaker breaker = from.getCircuitBreaker();
        try {
            return DispatchSettings.builder(id, group, subscription)
                    .properties(kafka)
                    .dispatch(from.getDispatch())
                    .consumers(from.getConsumers())
                    .workers(from.getWorkers())
                    .ordering(from.getOrdering())
                    .maxBufferedBytes(from.getMaxBufferedBytes().toBytes())
                    .commitInterval(from.getCommitInterval())
                    .stallTimeout(from.getStallTimeout())
                    .onFailure(from.getOnFailure())
                    .retry(new DispatchSettings.Retry(
                            retry.getMaxAttempts(),
                            retry.getInitialDelay(),
                            retry.getMultiplier(),
                            retry.getMaxDelay(),
                            exceptionTypes(retry.getNeverOn())))
                    .breaker(new DispatchSettings.Breaker(
                            breaker.isEnabled(), breaker.getThreshold(), breaker.getGiveUpInterval(), List.of()))
                    .deadLetterTopic(from.getDeadLetter().getTopic())
                    .batchMaxSize(from.getBatch().getMaxSize())
                    .batchMaxWait(from.getBatch().getMaxWait())
                    .rateLimit(from.getRateLimit())
                    .idleEventInterval(from.getIdleEventInterval())
                    .shutdownWait(shutdownWait())
                    .workerThreads(
                            Threading.VIRTUAL.isActive(environment)
                                    ? new VirtualThreadTaskExecutor("penstock-" + id + "-worker-")
                                            .getVirtualThreadFactory()
                                    : null)
                    .build();
        } catch (IllegalArgumentException e) {
            throw new ListenerConfigurationException(
                    e.getMessage() + ".", "Correct it under penstock.listeners." + id + " or penstock.", e);
        }
    }

    private List<Class<? extends Throwable>> exceptionTypes(List<String> names) {
        List<Class<? extends Throwable>> types = new ArrayList<>();
        for (String name : names) {
            try {
                types.add(ClassUtils.forName(name, context.getClassLoader()).asSubclass(Throwable.class));
            } catch (ClassNotFoundException | ClassCastException e) {
                throw new ListenerConfigurationException(
                        "retry.never-on lists '" + name + "', which is no exception class.",
                        "Give the full name, such as java.lang.IllegalArgumentException.",
                        e);
            }
        }
        return types;
    }

    /** Leaves time to commit and leave the group. A phase too short for that is split in half. */
    private Duration shutdownWait() {
        Duration phase = Binder.get(environment)
                .bind("spring.lifecycle.timeout-per-shutdown-phase", Duration.class)
                .orElseGet(() -> Duration.ofSeconds(30));
        return phase.compareTo(TIME_TO_LEAVE) > 0 ? phase.minus(TIME_TO_LEAVE) : phase.dividedBy(2);
    }
}
