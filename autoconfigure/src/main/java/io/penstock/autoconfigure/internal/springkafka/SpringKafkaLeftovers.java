package io.penstock.autoconfigure.internal.springkafka;

import io.penstock.autoconfigure.internal.settings.ListenerSettings;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import io.penstock.listener.RebalanceListener;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.util.ClassUtils;

/**
 * Looks for what a spring-kafka listener would have got and a Penstock listener does not. All of it is listed once; what
 * would change a listener's results stops start-up until it has a counterpart. Any thread may call this.
 */
public final class SpringKafkaLeftovers {

    private static final Logger LOG = LoggerFactory.getLogger(SpringKafkaLeftovers.class);

    private final ConfigurableApplicationContext context;
    private final LeftoverSettings containerSettings;
    private final LeftoverProducerSettings producerSettings;
    private final Set<String> listed = ConcurrentHashMap.newKeySet();

    public SpringKafkaLeftovers(ConfigurableApplicationContext context) {
        this.context = context;
        this.containerSettings = new LeftoverSettings(context.getEnvironment());
        this.producerSettings = new LeftoverProducerSettings(context.getEnvironment());
    }

    /**
     * Refuses a listener that would miss something, and warns of the rest.
     *
     * @param hooks the types of Penstock's hooks of which the listener has one
     */
    public void check(
            ListenerDefinition.Target target, ListenerSettings settings, Set<Class<?>> hooks, ListenerShape shape) {
        List<UnappliedBeanFeature> leftovers = new ArrayList<>();
        if (ClassUtils.isPresent("org.springframework.kafka.core.ConsumerFactory", context.getClassLoader())) {
            if (settings.dispatch().output().transactional()
                    && target instanceof ListenerDefinition.MethodTarget method) {
                SendsOutsideTransactions.check(context, method, settings);
            }
            leftovers.addAll(LeftoverBeans.find(context, settings, hooks, shape));
        }
        if (ClassUtils.isPresent("com.fasterxml.jackson.databind.ObjectMapper", context.getClassLoader())) {
            Stream.of(
                            shape.readsJson() ? shape.genericValueType() : null,
                            shape.results().jsonType())
                    .filter(Objects::nonNull)
                    .forEach(type -> leftovers.addAll(Jackson2Mappers.find(context, type)));
        }
        list(leftovers, shape.results());
        for (UnappliedBeanFeature leftover : leftovers) {
            if (leftover.changesResults()
                    && !settings.properties().getIgnoreSpringKafkaBeans().contains(leftover.bean())) {
                throw new ListenerConfigurationException(
                        "It does not use " + leftover.what()
                                + ", as a spring-kafka listener would, and that changes results.",
                        "The counterpart is %s. To run without it, add %s to penstock.ignore-spring-kafka-beans."
                                .formatted(leftover.counterpart(), leftover.bean()));
            }
        }
        containerSettings.check(settings, shape.acknowledges());
        if (shape.results().publishes()) {
            producerSettings.check(settings, shape.results());
        }
        if (target instanceof ListenerDefinition.MethodTarget method) {
            checkClass(method, settings.id(), hooks);
        }
    }

    private static void checkClass(ListenerDefinition.MethodTarget target, String id, Set<Class<?>> hooks) {
        Class<?> owner = ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(target.bean()));
        LeftoverAnnotations.check(target.method(), owner)
                .forEach(warning -> LOG.warn("Listener '{}': {}", id, warning));
        if (OptionalLibraryTypes.of(owner).anyMatch("org.springframework.kafka.listener.ConsumerSeekAware"::equals)
                && !hooks.contains(RebalanceListener.class)) {
            throw new ListenerConfigurationException(
                    "Its bean implements ConsumerSeekAware, which would never be called.",
                    "Implement RebalanceListener to seek on assignment, and use ListenerRegistry to seek later.");
        }
    }

    private void list(List<UnappliedBeanFeature> leftovers, ResultShape results) {
        List<String> lines = Stream.concat(
                        Stream.concat(
                                containerSettings.lines().stream(),
                                producerSettings.line().filter(line -> results.publishes()).stream()),
                        leftovers.stream().map(leftover -> leftover.what() + " -> " + leftover.counterpart()))
                .filter(listed::add)
                .toList();
        if (!lines.isEmpty()) {
            LOG.warn(
                    "These parts of spring-kafka's configuration do not apply to @ConsumerListener methods. Each is"
                            + " followed by its counterpart.\n  {}",
                    String.join("\n  ", lines));
        }
    }
}
