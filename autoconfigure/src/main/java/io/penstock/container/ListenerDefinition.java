package io.penstock.container;

import java.lang.reflect.Method;
import java.lang.reflect.Type;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.springframework.core.ParameterizedTypeReference;
import org.springframework.core.ResolvableType;

/**
 * A listener for {@link ListenerRegistry#create}. Its parts mean what they do in {@link
 * io.penstock.annotation.ConsumerListener}, but are taken literally; those not given are empty.
 *
 * @param settings by their names under {@code penstock.listeners.<id>}, whose values they replace
 */
public record ListenerDefinition(
        String id,
        List<String> topics,
        String topicPattern,
        List<String> partitions,
        String groupId,
        String sendTo,
        Map<String, String> settings,
        Target target) {

    public ListenerDefinition {
        topics = List.copyOf(topics);
        partitions = List.copyOf(partitions);
        settings = Map.copyOf(settings);
    }

    public static Builder withId(String id) {
        return new Builder(id);
    }

    /** Leaves out the settings, because they may hold secrets. */
    @Override
    public String toString() {
        return "ListenerDefinition[" + id + "]";
    }

    /** Takes what a listener method with one parameter would. */
    @FunctionalInterface
    public interface Handler<T> {

        void handle(T payload) throws Exception;
    }

    /** What a listener calls. */
    public sealed interface Target {}

    /** A handler, and the type that its payload is bound to. */
    public record HandlerTarget(Type payloadType, Handler<?> handler) implements Target {}

    /**
     * A method of an object, which may be a proxy.
     *
     * @param declaredType the object's type as it was declared, with the type arguments of a generic class
     */
    public record MethodTarget(Object bean, ResolvableType declaredType, Method method) implements Target {}

    /** Collects the parts. Naming what to call comes last. */
    public static final class Builder {

        private final String id;
        private final Map<String, String> settings = new LinkedHashMap<>();
        private List<String> topics = List.of();
        private String topicPattern = "";
        private List<String> partitions = List.of();
        private String groupId = "";
        private String sendTo = "";

        private Builder(String id) {
            this.id = id;
        }

        public Builder topics(String... names) {
            topics = List.of(names);
            return this;
        }

        public Builder topicPattern(String regex) {
            topicPattern = regex;
            return this;
        }

        public Builder partitions(String... ranges) {
            partitions = List.of(ranges);
            return this;
        }

        public Builder groupId(String group) {
            groupId = group;
            return this;
        }

        /** The topic for what the {@linkplain #method method} returns. */
        public Builder sendTo(String topic) {
            sendTo = topic;
            return this;
        }

        /** For instance {@code setting("retry.max-attempts", 5)}. A class stands for its name, and a collection for a list. */
        public Builder setting(String name, Object value) {
            settings.put(name, text(value));
            return this;
        }

        private static String text(Object value) {
            if (value instanceof Object[] items) {
                return text(List.of(items));
            }
            if (value instanceof Collection<?> items) {
                return items.stream().map(Builder::text).collect(Collectors.joining(","));
            }
            return value instanceof Class<?> type ? type.getName() : value.toString();
        }

        public <T> ListenerDefinition handler(Class<T> payloadType, Handler<T> handler) {
            return calling(new HandlerTarget(payloadType, handler));
        }

        /** For generic payloads, which include {@code ConsumerRecord} and the {@code List} of a batch. */
        public <T> ListenerDefinition handler(ParameterizedTypeReference<T> payloadType, Handler<T> handler) {
            return calling(new HandlerTarget(payloadType.getType(), handler));
        }

        /** For a method of any shape that an annotated listener may have. */
        public ListenerDefinition method(Object bean, Method method) {
            return calling(new MethodTarget(bean, ResolvableType.forInstance(bean), method));
        }

        private ListenerDefinition calling(Target target) {
            return new ListenerDefinition(id, topics, topicPattern, partitions, groupId, sendTo, settings, target);
        }
    }
}
