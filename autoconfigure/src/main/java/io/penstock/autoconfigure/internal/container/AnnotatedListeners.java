package io.penstock.autoconfigure.internal.container;

import io.penstock.annotation.ConsumerListener;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.framework.autoproxy.AutoProxyUtils;
import org.springframework.aop.scope.ScopedProxyUtils;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.MethodIntrospector;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;

/**
 * Finds the {@link ConsumerListener} methods of all beans. It looks at finished beans, not at each as it is made, so it
 * sees every bean's outermost proxy, and lazy beans too.
 */
final class AnnotatedListeners {

    private AnnotatedListeners() {}

    /** @param place names the method in messages */
    record Found(ListenerDefinition definition, boolean explicitId, String place) {}

    static List<Found> in(ConfigurableApplicationContext context) {
        ConfigurableListableBeanFactory beans = context.getBeanFactory();
        List<Found> found = new ArrayList<>();
        for (String name : beans.getBeanNamesForType(Object.class)) {
            Class<?> type = ScopedProxyUtils.isScopedTarget(name) ? null : typeOf(name, beans);
            if (type != null) {
                methodsOf(type).entrySet().stream()
                        .sorted(Comparator.comparing(method -> method.getKey().toString()))
                        .forEach(method -> found.add(read(context, name, method.getKey(), method.getValue())));
            }
        }
        return found;
    }

    private static @Nullable Class<?> typeOf(String name, ConfigurableListableBeanFactory beans) {
        if (beans.containsSingleton(name) && !beans.isFactoryBean(name)) {
            return AopProxyUtils.ultimateTargetClass(beans.getBean(name));
        }
        return AutoProxyUtils.determineTargetClass(beans, name);
    }

    static Map<Method, ConsumerListener> methodsOf(Class<?> type) {
        if (type.getName().startsWith("org.springframework.")
                || !AnnotationUtils.isCandidateClass(type, ConsumerListener.class)) {
            return Map.of();
        }
        return MethodIntrospector.selectMethods(
                ClassUtils.getUserClass(type), (MethodIntrospector.MetadataLookup<ConsumerListener>)
                        method -> AnnotatedElementUtils.findMergedAnnotation(method, ConsumerListener.class));
    }

    private static Found read(
            ConfigurableApplicationContext context, String beanName, Method method, ConsumerListener annotation) {
        String place = Arrays.stream(method.getParameterTypes())
                .map(Class::getSimpleName)
                .collect(Collectors.joining(
                        ", ", method.getDeclaringClass().getName() + "." + method.getName() + "(", ")"));
        try {
            if (!context.isSingleton(beanName)) {
                throw new ListenerConfigurationException(
                        "Its bean, '" + beanName + "', is not a singleton.",
                        "Make it one, or add a listener for each instance with ListenerRegistry.create.");
            }
            Object bean = context.getBean(beanName);
            AttributeValues values = new AttributeValues(context, bean);
            String id = values.one(annotation.id());
            return new Found(
                    new ListenerDefinition(
                            id.isEmpty() ? beanName + "-" + method.getName() : id,
                            values.many(annotation.topics()),
                            values.one(annotation.topicPattern()),
                            values.many(annotation.partitions()),
                            values.one(annotation.groupId()),
                            Map.of(),
                            new ListenerDefinition.MethodTarget(bean, method)),
                    !id.isEmpty(),
                    place);
        } catch (ListenerConfigurationException e) {
            throw e.in("Listener " + place);
        }
    }
}
