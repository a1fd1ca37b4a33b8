package io.penstock.autoconfigure.internal.container;

import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerRegistry;
import io.penstock.internal.support.Causes;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.BeanCreationException;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.FactoryBean;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.ResolvableType;

/**
 * Finds the beans that have listener methods, and makes those that are lazy. It looks at finished beans, so it sees each
 * one's outermost proxy. An instance serves one search, on one thread.
 */
final class ListenerBeans {

    private static final Logger LOG = LoggerFactory.getLogger(ListenerBeans.class);

    /** Scopes that exist only on a thread which serves a web client. */
    private static final Set<String> WEB_SCOPES = Set.of("request", "session", "websocket");

    /** @param type the class that has the listener methods, which a proxy or another wrapper may hide */
    record ListenerBean(String name, Object instance, Class<?> type, ResolvableType declaredType) {}

    private final ConfigurableListableBeanFactory beans;
    private final ListenerBeanWatcher watcher;
    private final ListenerClassScan scan;
    private final List<ListenerBean> found = new ArrayList<>();
    private final Set<String> accountedFor = new HashSet<>();

    /** One object may be a bean under two names, and must not consume twice. */
    private final Set<Object> instances = Collections.newSetFromMap(new IdentityHashMap<>());

    private ListenerBeans(ConfigurableListableBeanFactory beans) {
        this.beans = beans;
        this.watcher = beans.getBean(ListenerBeanWatcher.class);
        this.scan = new ListenerClassScan(beans);
    }

    static List<ListenerBean> in(ConfigurableListableBeanFactory beans) {
        ListenerBeans search = new ListenerBeans(beans);
        List<String> names = new ArrayList<>();
        for (String name : beans.getBeanNamesForType(Object.class)) {
            if (!ScopedProxyUtils.isScopedTarget(name)) {
                names.add(name);
                if (!name.startsWith(BeanFactory.FACTORY_BEAN_PREFIX) && beans.isFactoryBean(name)) {
                    names.add(BeanFactory.FACTORY_BEAN_PREFIX + name);
                }
            }
        }
        List<String> passedOver =
                names.stream().filter(name -> !search.inspect(name)).toList();
        // Making one lazy bean may have made others, which were passed over for their declared types.
        passedOver.stream()
                .filter(name -> search.watcher.classAsMade(name).isPresent())
                .forEach(search::inspect);
        search.watcher.endSearch(search.accountedFor);
        nameThoseOfParents(beans);
        return search.found;
    }

    /** Returns whether the bean has listener methods. */
    private boolean inspect(String name) {
        String scopedTarget = ScopedProxyUtils.getTargetBeanName(name);
        String source = beans.containsBeanDefinition(scopedTarget) ? scopedTarget : name;
        Optional<Class<?>> type = listenerClass(source);
        if (type.isEmpty()) {
            return false;
        }
        accountedFor.add(withoutPrefix(name));
        if (!beans.isSingleton(name)) {
            throw refusal(name, type.get(), "is not a singleton");
        }
        if (!source.equals(name)
                && WEB_SCOPES.contains(
                        String.valueOf(beans.getBeanDefinition(source).getScope()))) {
            throw refusal(name, type.get(), "is not a singleton, and exists only while a web client is served");
        }
        Object instance = beans.getBean(name);
        if (MockitoMocks.isMock(instance, beans.getBeanClassLoader())) {
            LOG.info("The bean '{}' is a mock, so its @ConsumerListener methods get no consumer", name);
        } else if (instances.add(instance)) {
            found.add(new ListenerBean(withoutPrefix(name), instance, type.get(), declaredType(source)));
        }
        return true;
    }

    private ResolvableType declaredType(String name) {
        String definition = withoutPrefix(name);
        if (!beans.containsBeanDefinition(definition)) {
            return ResolvableType.NONE;
        }
        ResolvableType declared = beans.getMergedBeanDefinition(definition).getResolvableType();
        boolean isProduct = name.equals(definition) && beans.isFactoryBean(name);
        return isProduct ? declared.as(FactoryBean.class).getGeneric() : declared;
    }

    private Optional<Class<?>> listenerClass(String name) {
        boolean isFactory = name.startsWith(BeanFactory.FACTORY_BEAN_PREFIX);
        boolean exists = beans.containsSingleton(withoutPrefix(name)) && (isFactory || !beans.isFactoryBean(name));
        if (exists) {
            return classOfInstance(name);
        }
        Class<?> declared = Objects.requireNonNullElse(AutoProxyUtils.determineTargetClass(beans, name), Object.class);
        boolean declaresOne = hasListeners(declared);
        if (declaresOne && !beans.isSingleton(name)) {
            return Optional.of(declared);
        }
        if (declaresOne) {
            return classOfInstance(name);
        }
        Optional<Class<?>> seen = isFactory ? Optional.empty() : watcher.classAsMade(name);
        if (!isFactory && (seen.isPresent() || scan.couldBeAListener(name, declared))) {
            try {
                return classOfInstance(name);
            } catch (BeanCreationException e) {
                // The bean's scope is not active, or a dependency is missing. If the bean is made later,
                // ListenerBeanWatcher reports it.
                LOG.warn(
                        "Cannot tell whether the bean '{}' has @ConsumerListener methods: {}",
                        name,
                        Causes.describe(e));
            }
        }
        return Optional.empty();
    }

    private Optional<Class<?>> classOfInstance(String name) {
        Class<?> type = AopProxyUtils.ultimateTargetClass(beans.getBean(name));
        if (hasListeners(type)) {
            return Optional.of(type);
        }
        // The watcher knows a FactoryBean and its product by one name.
        return name.startsWith(BeanFactory.FACTORY_BEAN_PREFIX)
                ? Optional.empty()
                : watcher.classAsMade(name).filter(made -> !FactoryBean.class.isAssignableFrom(made));
    }

    /** A parent context's beans are its own to serve, since several children would each consume for them. */
    private static void nameThoseOfParents(ConfigurableListableBeanFactory child) {
        if (child.getParentBeanFactory() instanceof ConfigurableListableBeanFactory parent
                && parent.getBeanNamesForType(ListenerRegistry.class, true, false).length == 0) {
            for (String name : parent.getBeanNamesForType(Object.class, true, false)) {
                Class<?> type = AutoProxyUtils.determineTargetClass(parent, name);
                if (type != null && hasListeners(type)) {
                    LOG.warn(
                            "The @ConsumerListener methods of '{}' get no records, because that bean is in a parent"
                                    + " context without Penstock. Move it, or enable auto-configuration there.",
                            name);
                }
            }
            nameThoseOfParents(parent);
        }
    }

    private static boolean hasListeners(Class<?> type) {
        return !ListenerMethods.of(type).isEmpty();
    }

    private static String withoutPrefix(String name) {
        return BeanFactoryUtils.transformedBeanName(name);
    }

    private static ListenerConfigurationException refusal(String name, Class<?> type, String problem) {
        return new ListenerConfigurationException(
                        "Its bean, '" + name + "', " + problem + ".",
                        "Make it a singleton, or add a listener for each instance with ListenerRegistry.create.")
                .in("Listener "
                        + ListenerMethods.describe(ListenerMethods.of(type).get(0)));
    }
}
