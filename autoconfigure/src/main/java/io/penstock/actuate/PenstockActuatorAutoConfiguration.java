package io.penstock.actuate;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import io.penstock.autoconfigure.PenstockAutoConfiguration;
import io.penstock.autoconfigure.internal.container.ListenerInstrumentation;
import io.penstock.autoconfigure.internal.container.ManagedListeners;
import io.penstock.internal.dispatch.CallObserver;
import io.penstock.internal.dispatch.DispatchSettings;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.endpoint.Access;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.health.autoconfigure.contributor.ConditionalOnEnabledHealthIndicator;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** Adds health, the endpoint, meters and observation, each where its library is present. */
@AutoConfiguration(
        after = PenstockAutoConfiguration.class,
        afterName = "org.springframework.boot.micrometer.metrics.autoconfigure.CompositeMeterRegistryAutoConfiguration")
@ConditionalOnBean(ManagedListeners.class)
public final class PenstockActuatorAutoConfiguration {

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(HealthIndicator.class)
    static final class HealthConfiguration {

        @Bean
        @ConditionalOnEnabledHealthIndicator("penstock")
        @ConditionalOnMissingBean(name = {"penstockHealthIndicator", "penstockHealthContributor"})
        PenstockHealthIndicator penstockHealthIndicator(ManagedListeners listeners) {
            return new PenstockHealthIndicator(listeners);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass({HealthIndicator.class, Access.class})
    static final class HealthEndpointConfiguration {

        @Bean
        StalledStatusRank penstockStalledStatusRank() {
            return new StalledStatusRank();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static final class EndpointConfiguration {

        /** Only the endpoint's own setting counts: a default for all endpoints was not written with this one in mind. */
        @Bean
        @ConditionalOnAvailableEndpoint
        PenstockEndpoint penstockEndpoint(ManagedListeners listeners, Environment environment) {
            Access access = Binder.get(environment)
                    .bind(PenstockEndpoint.ACCESS, Access.class)
                    .orElseGet(() -> Access.READ_ONLY);
            return new PenstockEndpoint(listeners, access == Access.UNRESTRICTED);
        }

        @Bean
        WholeRequestAdvisor penstockWholeRequestAdvisor() {
            return new WholeRequestAdvisor();
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    @ConditionalOnBean(MeterRegistry.class)
    static final class MetersConfiguration {

        @Bean
        PenstockMeters penstockMeters(MeterRegistry registry) {
            return new PenstockMeters(registry);
        }
    }

    /** Spring itself brings the observation API. Without a registry, only the MDC is filled. */
    @Bean
    ListenerInstrumentation penstockObservations(ObjectProvider<ObservationRegistry> registry) {
        return new ListenerInstrumentation() {
            @Override
            public CallObserver observer(DispatchSettings settings) {
                return new ObservedCalls(registry.getIfUnique(() -> ObservationRegistry.NOOP), settings);
            }
        };
    }
}
