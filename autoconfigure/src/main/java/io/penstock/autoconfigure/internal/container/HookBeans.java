package io.penstock.autoconfigure.internal.container;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import io.penstock.listener.FailurePolicy;
import io.penstock.listener.RebalanceListener;
import io.penstock.listener.RecordFilter;
import io.penstock.listener.RecordInterceptor;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.context.ApplicationContext;

/**
 * The beans that run around one listener. A bean with listener methods of its own serves only those; any other serves
 * every listener.
 */
record HookBeans(
        @Nullable FailurePolicy failurePolicy,
        List<RecordFilter> filters,
        List<RecordInterceptor> interceptors,
        List<RebalanceListener> rebalanceListeners,
        List<ListenerInstrumentation> instruments) {

    /** @param ownOnFailure whether {@code on-failure} is set for this listener alone, which wins over a shared bean */
    static HookBeans find(ApplicationContext beans, ListenerDefinition.Target target, boolean ownOnFailure) {
        Object owner = target instanceof ListenerDefinition.MethodTarget method ? method.bean() : target;
        return new HookBeans(
                owner instanceof FailurePolicy own ? own : ownOnFailure ? null : sharedPolicy(beans),
                serving(owner, beans, RecordFilter.class).stream()
                        .map(filter -> MockitoMocks.keepingUnstubbed(filter, beans.getClassLoader()))
                        .toList(),
                serving(owner, beans, RecordInterceptor.class),
                serving(owner, beans, RebalanceListener.class),
                beans.getBeanProvider(ListenerInstrumentation.class)
                        .orderedStream()
                        .toList());
    }

    /** The types of hook of which the listener has at least one. */
    Set<Class<?>> types() {
        return Map.<Class<?>, List<?>>of(
                        RecordFilter.class, filters,
                        RecordInterceptor.class, interceptors,
                        RebalanceListener.class, rebalanceListeners)
                .entrySet()
                .stream()
                .filter(hooks -> !hooks.getValue().isEmpty())
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    private static <T> List<T> serving(Object owner, ListableBeanFactory beans, Class<T> type) {
        Stream<T> own = Stream.of(owner).filter(type::isInstance).map(type::cast);
        return Stream.concat(shared(beans, type).filter(bean -> bean != owner), own)
                .toList();
    }

    private static <T> Stream<T> shared(ListableBeanFactory beans, Class<T> type) {
        return beans.getBeanProvider(type)
                .orderedStream()
                .filter(bean -> ListenerMethods.of(AopProxyUtils.ultimateTargetClass(bean))
                        .isEmpty());
    }

    private static @Nullable FailurePolicy sharedPolicy(ListableBeanFactory beans) {
        List<FailurePolicy> policies = shared(beans, FailurePolicy.class).toList();
        if (policies.size() > 1) {
            throw new ListenerConfigurationException(
                    "There are " + policies.size() + " FailurePolicy beans that would apply to it.",
                    "Keep one, which can tell listeners apart by their id, or let each listener's own bean implement it.");
        }
        return policies.isEmpty() ? null : policies.get(0);
    }
}
