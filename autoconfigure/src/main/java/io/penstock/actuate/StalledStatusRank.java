package io.penstock.actuate;

import static io.penstock.actuate.PenstockHealthIndicator.STALLED;

import java.util.Set;
import java.util.stream.Collectors;
import org.aopalliance.intercept.MethodInterceptor;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.boot.health.actuate.endpoint.HealthEndpointGroup;
import org.springframework.boot.health.actuate.endpoint.HealthEndpointGroups;
import org.springframework.boot.health.actuate.endpoint.HealthEndpointGroupsPostProcessor;
import org.springframework.boot.health.actuate.endpoint.StatusAggregator;
import org.springframework.boot.health.contributor.Status;

/**
 * Ranks STALLED just above UP in the health endpoint. Boot ignores a status that has no rank, so the application as a
 * whole would otherwise report UP.
 *
 * <p>The application's {@link StatusAggregator} bean is left alone on purpose. Eureka's health handler uses it, and takes
 * an instance out of service for any result that it does not know.
 */
final class StalledStatusRank implements HealthEndpointGroupsPostProcessor {

    @Override
    public HealthEndpointGroups postProcessHealthEndpointGroups(HealthEndpointGroups groups) {
        return (HealthEndpointGroups) ranking(groups);
    }

    /** Proxies keep every interface of Boot's objects, and those differ between Boot's releases. */
    private static Object ranking(Object groupOrGroups) {
        ProxyFactory proxy = new ProxyFactory(groupOrGroups);
        proxy.addAdvice((MethodInterceptor) call -> {
            Object result = call.proceed();
            if (result instanceof StatusAggregator aggregator) {
                return (StatusAggregator) statuses -> aggregate(aggregator, statuses);
            }
            return result instanceof HealthEndpointGroup ? ranking(result) : result;
        });
        return proxy.getProxy(StalledStatusRank.class.getClassLoader());
    }

    private static Status aggregate(StatusAggregator aggregator, Set<Status> statuses) {
        if (!statuses.contains(STALLED)
                || !aggregator.getAggregateStatus(Set.of(STALLED)).equals(Status.UNKNOWN)) {
            return aggregator.getAggregateStatus(statuses);
        }
        Status ifNotStalled = aggregator.getAggregateStatus(statuses.stream()
                .map(status -> status.equals(STALLED) ? Status.UP : status)
                .collect(Collectors.toSet()));
        return ifNotStalled.equals(Status.UP) ? STALLED : ifNotStalled;
    }
}
