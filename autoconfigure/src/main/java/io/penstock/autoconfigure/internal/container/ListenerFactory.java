package io.penstock.autoconfigure.internal.container;

import io.penstock.autoconfigure.internal.binding.AttributeValues;
import io.penstock.autoconfigure.internal.binding.BoundListener;
import io.penstock.autoconfigure.internal.binding.ListenerBinder;
import io.penstock.autoconfigure.internal.settings.ClientCheck;
import io.penstock.autoconfigure.internal.settings.ListenerSettings;
import io.penstock.autoconfigure.internal.settings.ListenerTraits;
import io.penstock.autoconfigure.internal.settings.RelaxedNames;
import io.penstock.autoconfigure.internal.settings.SettingsResolver;
import io.penstock.autoconfigure.internal.settings.SharedGroups;
import io.penstock.autoconfigure.internal.settings.TotalBufferLimit;
import io.penstock.autoconfigure.internal.settings.UnusedSettings;
import io.penstock.autoconfigure.internal.springkafka.ReplyAnnotations;
import io.penstock.autoconfigure.internal.springkafka.SpringKafkaFallbacks;
import io.penstock.autoconfigure.internal.springkafka.SpringKafkaLeftovers;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import io.penstock.internal.support.OneLine;
import java.util.Collection;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ConfigurableApplicationContext;

/** Checks a listener's definition, and puts its settings, its code and the beans around it together. */
final class ListenerFactory {

    private static final Logger LOG = LoggerFactory.getLogger(ListenerFactory.class);

    private final ConfigurableApplicationContext context;
    private final SettingsResolver resolver;
    private final UnusedSettings unused = new UnusedSettings();
    private final TotalBufferLimit totalBuffer;
    private final ListenerBinder binder;
    private final SpringKafkaLeftovers leftovers;

    ListenerFactory(ConfigurableApplicationContext context) {
        this.context = context;
        this.resolver = new SettingsResolver(context, new SpringKafkaFallbacks(context));
        this.totalBuffer = new TotalBufferLimit(context.getEnvironment());
        this.binder = new ListenerBinder(context);
        this.leftovers = new SpringKafkaLeftovers(context);
    }

    void checkKeys(List<String> ids) {
        resolver.checkKeys(ids);
    }

    /** To be called once the listeners that the application starts with have been created. */
    void reportUnusedSettings() {
        unused.reportShared();
    }

    /** Gives up the application's limit on what the process buffers. */
    void close() {
        totalBuffer.close();
    }

    /** @param place where it is declared, for messages */
    ManagedListener create(
            ListenerDefinition definition, boolean explicitId, String place, Collection<ManagedListener> others) {
        String id = OneLine.of(definition.id());
        try {
            if (RelaxedNames.uniform(id).isEmpty() || !id.equals(definition.id())) {
                throw new ListenerConfigurationException(
                        "Its id cannot stand in a setting's name.", "Use letters, digits and dashes.");
            }
            ListenerSettings settings = resolver.resolve(
                    withReplyTopic(definition), explicitId, binder.returnsNothing(definition.target()));
            others.forEach(other -> SharedGroups.check(settings, other.settings()));
            HookBeans hooks =
                    HookBeans.find(context, definition.target(), settings.own().contains("on-failure"));
            BoundListener code = binder.bind(definition.target(), settings, hooks.filters(), hooks.interceptors());
            try {
                leftovers.check(definition.target(), settings, hooks.types(), code.shape());
                ClientCheck.checkProducer(settings, code.publishes());
                totalBuffer.admit(settings);
                log(settings, hooks);
                unused.check(settings, traits(settings, code, hooks));
                return new ManagedListener(settings, code, hooks, context);
            } catch (RuntimeException e) {
                code.close();
                throw e;
            }
        } catch (ListenerConfigurationException e) {
            throw e.in("Listener '" + id + "' (" + place + ")");
        }
    }

    /** A method's {@code @SendTo} means the same as {@code sendTo}. */
    private ListenerDefinition withReplyTopic(ListenerDefinition definition) {
        if (!(definition.target() instanceof ListenerDefinition.MethodTarget method)) {
            return definition;
        }
        String topic = ReplyAnnotations.topic(method.method())
                .map(new AttributeValues(context, method.bean())::one)
                .orElse(definition.sendTo());
        if (!definition.sendTo().isBlank() && !definition.sendTo().equals(topic)) {
            throw new ListenerConfigurationException(
                    "Its sendTo and its @SendTo name different topics.", "Remove one of them.");
        }
        return new ListenerDefinition(
                definition.id(),
                definition.topics(),
                definition.topicPattern(),
                definition.partitions(),
                definition.groupId(),
                topic,
                definition.settings(),
                method);
    }

    private static ListenerTraits traits(ListenerSettings settings, BoundListener code, HookBeans hooks) {
        boolean lacksObserver = settings.properties().isObservationEnabled()
                && hooks.instruments().stream().allMatch(one -> one.observer(settings.dispatch()) == null);
        return new ListenerTraits(
                code.takesBatches(),
                code.shape().readsKey(),
                code.shape().valueType() != null,
                code.shape().results().plainValues(),
                code.shape().results().records(),
                hooks.failurePolicy() != null,
                lacksObserver);
    }

    private static void log(ListenerSettings settings, HookBeans hooks) {
        LOG.info(
                "Listener '{}' is in {}{}",
                settings.id(),
                settings.origin(),
                hooks.failurePolicy() == null ? "" : "; a FailurePolicy bean takes the place of on-failure and retry");
    }
}
