package io.penstock.autoconfigure;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.penstock.annotation.ConsumerListener;
import io.penstock.autoconfigure.internal.container.ManagedListeners;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.internal.dispatch.DispatchSettings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.assertj.core.api.AbstractStringAssert;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.core.io.ByteArrayResource;

/** Applications whose listeners are worked out but never started, so that they connect to nothing. */
final class Idle {

    static final ApplicationContextRunner APP = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(PenstockAutoConfiguration.class, SslAutoConfiguration.class))
            .withPropertyValues("penstock.auto-startup=false");

    /** Has the listeners "orders" and "auditLog-on". */
    static final ApplicationContextRunner SHOP = APP.withBean(Orders.class).withBean("auditLog", Audit.class);

    private Idle() {}

    static class Orders {
        @ConsumerListener(id = "orders", topics = "orders")
        void on(String order) {}
    }

    static class Audit {
        @ConsumerListener(topics = "audit")
        void on(String entry) {}
    }

    static DispatchSettings settings(ApplicationContext context, String id) {
        return context.getBean(ManagedListeners.class).container(id).settings().dispatch();
    }

    static DispatchSettings settings(ApplicationContextRunner app, String id) {
        AtomicReference<DispatchSettings> settings = new AtomicReference<>();
        app.run(context -> settings.set(settings(context, id)));
        return settings.get();
    }

    static Method method(Class<?> type, String name) {
        return Stream.of(type.getDeclaredMethods())
                .filter(method -> method.getName().equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** The message with which the application refuses to start. */
    static AbstractStringAssert<?> assertRefusal(ApplicationContextRunner app) {
        AtomicReference<Throwable> failure = new AtomicReference<>();
        app.run(context -> failure.set(context.getStartupFailure()));
        assertThat(failure.get()).isInstanceOf(ListenerConfigurationException.class);
        return assertThat(failure.get().getMessage());
    }

    static ApplicationContextRunner withYaml(ApplicationContextRunner app, String yaml) {
        return app.withInitializer(context -> {
            try {
                List<PropertySource<?>> documents = new ArrayList<>(new YamlPropertySourceLoader()
                        .load("application.yml", new ByteArrayResource(yaml.getBytes(UTF_8))));
                // As in Boot, a later document overrides an earlier one.
                Collections.reverse(documents);
                documents.forEach(context.getEnvironment().getPropertySources()::addLast);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
    }

    static ApplicationContextRunner withVariables(ApplicationContextRunner app, Map<String, Object> variables) {
        return app.withInitializer(context -> context.getEnvironment()
                .getPropertySources()
                .addFirst(new SystemEnvironmentPropertySource("test-systemEnvironment", variables)));
    }
}
