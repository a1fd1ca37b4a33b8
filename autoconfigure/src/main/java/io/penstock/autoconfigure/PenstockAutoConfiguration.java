package io.penstock.autoconfigure;

import io.penstock.autoconfigure.internal.container.ManagedListeners;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;

/** Runs the application's {@link io.penstock.annotation.ConsumerListener} methods. */
@AutoConfiguration
public final class PenstockAutoConfiguration {

    @Bean
    ManagedListeners penstockListenerRegistry(ConfigurableApplicationContext context) {
        return new ManagedListeners(context);
    }
}
