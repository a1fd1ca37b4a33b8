package io.penstock.autoconfigure;

import io.penstock.autoconfigure.internal.container.ListenerBeanWatcher;
import io.penstock.autoconfigure.internal.container.ManagedListeners;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Role;

/** Runs the application's {@link io.penstock.annotation.ConsumerListener} methods. */
@AutoConfiguration
public final class PenstockAutoConfiguration {

    @Bean
    @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
    static ListenerBeanWatcher penstockListenerBeanWatcher() {
        return new ListenerBeanWatcher();
    }

    @Bean
    ManagedListeners penstockListenerRegistry(ConfigurableApplicationContext context) {
        return new ManagedListeners(context);
    }
}
