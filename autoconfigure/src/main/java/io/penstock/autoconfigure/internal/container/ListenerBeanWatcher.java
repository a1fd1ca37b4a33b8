package io.penstock.autoconfigure.internal.container;

import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.core.Ordered;
import org.springframework.core.PriorityOrdered;

/**
 * Sees each object with listener methods as Spring makes it, before anything wraps it. So a wrapper cannot hide a
 * listener, and one that start-up could not find is at least named. Spring may call this on any thread.
 */
public final class ListenerBeanWatcher implements BeanPostProcessor, PriorityOrdered {

    private static final Logger LOG = LoggerFactory.getLogger(ListenerBeanWatcher.class);

    private final Map<String, Class<?>> made = new ConcurrentHashMap<>();

    /** The beans that start-up has served, or that have been named since. */
    private final Set<String> accountedFor = ConcurrentHashMap.newKeySet();

    private volatile boolean searchIsOver;

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        Class<?> type = AopProxyUtils.ultimateTargetClass(bean);
        if (!ListenerMethods.of(type).isEmpty()) {
            made.put(name, type);
            if (searchIsOver) {
                nameIfUnserved(name, type);
            }
        }
        return bean;
    }

    /** A FactoryBean's product comes here alone. */
    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        return made.containsKey(name) ? bean : postProcessBeforeInitialization(bean, name);
    }

    @Override
    public int getOrder() {
        return Ordered.HIGHEST_PRECEDENCE;
    }

    /** The class that the bean had when it was made, if that has listener methods. */
    Optional<Class<?>> classAsMade(String name) {
        return Optional.ofNullable(made.get(name));
    }

    /** @param found the beans whose listeners start-up has dealt with */
    void endSearch(Set<String> found) {
        found.forEach(name -> accountedFor.addAll(Set.of(name, ScopedProxyUtils.getTargetBeanName(name))));
        searchIsOver = true;
        made.forEach(this::nameIfUnserved);
    }

    private void nameIfUnserved(String name, Class<?> type) {
        if (accountedFor.add(name)) {
            LOG.warn(
                    "The @ConsumerListener methods of '{}', a {}, get no records, because start-up found no such singleton"
                            + " bean. Declare one with that class as its type, or use ListenerRegistry.create.",
                    name,
                    type.getName());
        }
    }
}
