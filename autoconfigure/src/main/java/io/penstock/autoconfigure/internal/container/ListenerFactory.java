package io.penstock.autoconfigure.internal.container;

import io.penstock.autoconfigure.internal.binding.BoundListener;
import io.penstock.autoconfigure.internal.binding.ListenerBinder;
import io.penstock.autoconfigure.internal.settings.ListenerSettings;
import io.penstock.autoconfigure.internal.settings.Names;
import io.penstock.autoconfigure.internal.settings.SettingsResolver;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.context.ConfigurableApplicationContext;

/** Checks a listener's definition, and puts its settings, its code and the beans around it together. */
final class ListenerFactory {

    private static final Logger LOG = LoggerFactory.getLogger(ListenerFactory.class);
    private static final Pattern LINE_BREAKING = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}]");
    private static final String STATIC_MEMBER = "group.instance.id";

    private final ConfigurableApplicationContext context;
    private final SettingsResolver resolver;
    private final ListenerBinder binder;
    private final SpringKafkaLeftovers leftovers;

    ListenerFactory(ConfigurableApplicationContext context) {
        this.context = context;
        this.resolver = new SettingsResolver(context);
        this.binder = new ListenerBinder(context);
        this.leftovers = new SpringKafkaLeftovers(context);
    }

    void checkKeys(List<String> ids) {
        resolver.checkKeys(ids);
    }

    /** @param place where it is declared, for messages */
    ManagedListener create(
            ListenerDefinition definition, boolean explicitId, String place, Collection<ManagedListener> others) {
        String id = LINE_BREAKING.matcher(definition.id()).replaceAll("?");
        try {
            if (Names.uniform(id).isEmpty() || !id.equals(definition.id())) {
                throw new ListenerConfigurationException(
                        "Its id cannot stand in a setting's name.", "Use letters, digits and dashes.");
            }
            ListenerSettings settings = resolver.resolve(definition, explicitId);
            others.forEach(other -> checkApart(settings, other.settings()));
            HookBeans hooks =
                    HookBeans.find(context, definition.target(), settings.own().contains("on-failure"));
            BoundListener code =
                    binder.bind(definition.target(), settings.dispatch(), hooks.filters(), hooks.interceptors());
            try {
                leftovers.check(definition.target(), settings, hooks, code.acknowledges());
                log(settings, hooks);
                return new ManagedListener(settings, code, hooks, context);
            } catch (RuntimeException e) {
                code.close();
                throw e;
            }
        } catch (ListenerConfigurationException e) {
            throw e.in("Listener '" + id + "' (" + place + ")");
        }
    }

    private static void checkApart(ListenerSettings one, ListenerSettings other) {
        Object instance = one.dispatch().properties().get(STATIC_MEMBER);
        if (instance != null
                && instance.equals(other.dispatch().properties().get(STATIC_MEMBER))
                && one.groupId().equals(other.groupId())
                && one.properties()
                        .getBootstrapServers()
                        .equals(other.properties().getBootstrapServers())) {
            throw new ListenerConfigurationException(
                    "It has the same group and %s as listener '%s', so each would fence the other."
                            .formatted(STATIC_MEMBER, other.id()),
                    "Set penstock.listeners." + one.id() + ".properties." + STATIC_MEMBER + " to one of its own.");
        }
    }

    private static void log(ListenerSettings settings, HookBeans hooks) {
        LOG.info(
                "Listener '{}' is in {}{}",
                settings.id(),
                LINE_BREAKING.matcher(settings.origin()).replaceAll("?"),
                hooks.failurePolicy() == null ? "" : "; a FailurePolicy bean takes the place of on-failure and retry");
        if (!settings.unhonoured().isEmpty()) {
            LOG.warn(
                    "Listener '{}' does not honour these Kafka keys: {}",
                    settings.id(),
                    String.join("; ", settings.unhonoured()));
        }
    }
}
