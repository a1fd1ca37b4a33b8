package io.penstock.autoconfigure.internal.container;

import io.penstock.annotation.ConsumerListener;
import io.penstock.autoconfigure.internal.binding.AttributeValues;
import io.penstock.autoconfigure.internal.container.ListenerBeans.ListenerBean;
import io.penstock.container.ListenerConfigurationException;
import io.penstock.container.ListenerDefinition;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import org.springframework.context.ConfigurableApplicationContext;

/** Makes a definition of each {@link ConsumerListener} method of the application's beans. */
final class AnnotatedListeners {

    private AnnotatedListeners() {}

    /** @param place names the method in messages */
    record Found(ListenerDefinition definition, boolean explicitId, String place) {}

    static List<Found> in(ConfigurableApplicationContext context) {
        return ListenerBeans.in(context.getBeanFactory()).stream()
                .flatMap(bean -> ListenerMethods.of(bean.type()).stream().map(method -> read(context, bean, method)))
                .toList();
    }

    private static Found read(ConfigurableApplicationContext context, ListenerBean bean, Method method) {
        String place = ListenerMethods.describe(method);
        try {
            ConsumerListener annotation = ListenerMethods.annotationOf(method);
            AttributeValues values = new AttributeValues(context, bean.instance());
            String id = values.one(annotation.id());
            return new Found(
                    new ListenerDefinition(
                            id.isEmpty() ? bean.name() + "-" + method.getName() : id,
                            values.many(annotation.topics()),
                            values.one(annotation.topicPattern()),
                            values.many(annotation.partitions()),
                            values.one(annotation.groupId()),
                            values.one(annotation.sendTo()),
                            Map.of(),
                            new ListenerDefinition.MethodTarget(bean.instance(), bean.declaredType(), method)),
                    !id.isEmpty(),
                    place);
        } catch (ListenerConfigurationException e) {
            throw e.in("Listener " + place);
        }
    }
}
