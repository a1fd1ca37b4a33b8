package io.penstock.autoconfigure.internal.springkafka;

import io.penstock.autoconfigure.internal.settings.ListenerSettings;
import io.penstock.listener.RebalanceListener;
import io.penstock.listener.RecordFilter;
import io.penstock.listener.RecordInterceptor;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.BeanCreationException;
import org.springframework.beans.factory.BeanCurrentlyInCreationException;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.ResolvableType;
import org.springframework.core.convert.converter.Converter;
import org.springframework.kafka.annotation.KafkaListenerConfigurer;
import org.springframework.kafka.config.AbstractKafkaListenerContainerFactory;
import org.springframework.kafka.config.ContainerCustomizer;
import org.springframework.kafka.config.KafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.BatchInterceptor;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.KafkaListenerErrorHandler;
import org.springframework.kafka.listener.adapter.RecordFilterStrategy;
import org.springframework.kafka.retrytopic.RetryTopicConfiguration;
import org.springframework.kafka.support.converter.BatchMessageConverter;
import org.springframework.kafka.support.converter.BatchMessagingMessageConverter;
import org.springframework.kafka.support.converter.MessageConverter;
import org.springframework.kafka.transaction.KafkaAwareTransactionManager;
import org.springframework.util.ClassUtils;

/**
 * Finds what a spring-kafka listener would get from the application's beans, and one Penstock listener does not. That
 * includes what Java code has set on a factory. This class links to spring-kafka.
 */
final class LeftoverBeans {

    private static final String INTERCEPTOR = "an io.penstock.listener.RecordInterceptor bean";
    private static final String FILTER = "a RecordFilter bean, which returns true to keep a record";
    private static final String REBALANCES = "a RebalanceListener bean";
    private static final String TRANSACTIONS =
            "exactly-once: kafka, with the method returning what it sends; without both, delivery is at least once";
    private static final String OWN_SETTINGS = "penstock.listeners.<id>.*";
    private static final String CUSTOMIZER =
            "org.springframework.boot.kafka.autoconfigure.DefaultKafkaConsumerFactoryCustomizer";

    private final ConfigurableApplicationContext context;
    private final ListenerSettings settings;
    private final Set<Class<?>> hooks;
    private final ListenerShape shape;
    private final List<UnappliedBeanFeature> found = new ArrayList<>();

    /** A bean that is also set on a factory is reported once, under its own name. */
    private final Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());

    private LeftoverBeans(
            ConfigurableApplicationContext context,
            ListenerSettings settings,
            Set<Class<?>> hooks,
            ListenerShape shape) {
        this.context = context;
        this.settings = settings;
        this.hooks = hooks;
        this.shape = shape;
    }

    /** @param hooks the types of Penstock's hooks of which the listener has one */
    static List<UnappliedBeanFeature> find(
            ConfigurableApplicationContext context,
            ListenerSettings settings,
            Set<Class<?>> hooks,
            ListenerShape shape) {
        LeftoverBeans search = new LeftoverBeans(context, settings, hooks, shape);
        search.plainBeans();
        search.converters();
        search.factories();
        if (shape.results().publishes()) {
            search.producerFactories();
        }
        return search.found;
    }

    private void plainBeans() {
        beans(KafkaAwareTransactionManager.class, TRANSACTIONS, lacksTransactions());
        beans(RecordFilterStrategy.class, FILTER, lacks(RecordFilter.class));
        beans(org.springframework.kafka.listener.RecordInterceptor.class, INTERCEPTOR, lacks(RecordInterceptor.class));
        beans(BatchInterceptor.class, INTERCEPTOR, lacks(RecordInterceptor.class));
        beans(ConsumerAwareRebalanceListener.class, REBALANCES, lacks(RebalanceListener.class));
        Stream.of(
                        CommonErrorHandler.class,
                        KafkaListenerErrorHandler.class,
                        AfterRollbackProcessor.class,
                        RetryTopicConfiguration.class)
                .forEach(type -> beans(type, LeftoverSettings.POLICY, false));
        beans(KafkaListenerConfigurer.class, "ListenerRegistry.create, and a Validator bean for @Valid", false);
        beans(ContainerCustomizer.class, OWN_SETTINGS, false);
        beans(KafkaListenerContainerFactory.class, OWN_SETTINGS, false);
        beans(ConsumerFactory.class, "penstock.properties.*", false);
        if (ClassUtils.isPresent(CUSTOMIZER, context.getClassLoader())) {
            beans(ClassUtils.resolveClassName(CUSTOMIZER, context.getClassLoader()), "penstock.properties.*", false);
        }
    }

    private void beans(Class<?> type, String counterpart, boolean changesResults) {
        for (String name : names(type)) {
            Optional.ofNullable(context.getBeanFactory().getSingleton(name)).ifPresent(seen::add);
            if (!isBootsOwn(name)) {
                found.add(new UnappliedBeanFeature(name, phrase(type, name), counterpart, changesResults));
            }
        }
    }

    private void converters() {
        for (String name : names(MessageConverter.class)) {
            instance(name).ifPresent(bean -> converter(name, phrase(MessageConverter.class, name), bean));
        }
        // spring-kafka makes a payload of a record's text or bytes with any Converter bean that fits.
        Class<?> valueType = shape.valueType();
        if (valueType != null && shape.readsJson() && !namesADeserializer()) {
            Stream.of(String.class, byte[].class)
                    .map(source -> ResolvableType.forClassWithGenerics(Converter.class, source, valueType))
                    .flatMap(type -> Stream.of(context.getBeanNamesForType(type, true, false)))
                    .forEach(name -> found.add(new UnappliedBeanFeature(
                            name, phrase(Converter.class, name), "penstock.value-deserializer", true)));
        }
    }

    private void converter(String bean, String what, @Nullable Object converter) {
        if (converter == null || !seen.add(converter)) {
            return;
        }
        if (converter.getClass() == BatchMessagingMessageConverter.class) {
            converter(bean, what, ((BatchMessageConverter) converter).getRecordMessageConverter());
        } else {
            boolean matters = !namesADeserializer() && !MessageConverters.isReplaced(converter, shape, context);
            found.add(new UnappliedBeanFeature(bean, what, MessageConverters.counterpart(shape), matters));
        }
    }

    private void factories() {
        for (String name : names(ConsumerFactory.class)) {
            instance(name).ifPresent(bean -> consumerFactory(name, phrase(ConsumerFactory.class, name), bean));
        }
        for (String name : names(AbstractKafkaListenerContainerFactory.class)) {
            instance(name)
                    .ifPresent(bean -> containerFactory(name, (AbstractKafkaListenerContainerFactory<?, ?, ?>) bean));
        }
    }

    /** Boot's own factory has the serializers of the settings, which are checked by themselves. */
    private void producerFactories() {
        for (String name : names(ProducerFactory.class)) {
            instance(name).filter(bean -> !isBootsOwn(name)).ifPresent(bean -> {
                for (String part : LeftoverProducerSettings.serializedParts(shape.results())) {
                    String serializer = serializerOf((ProducerFactory<?, ?>) bean, part);
                    if (!LeftoverProducerSettings.isPlain(serializer)) {
                        found.add(new UnappliedBeanFeature(
                                name,
                                "the %s serializer %s of %s"
                                        .formatted(part, serializer, phrase(ProducerFactory.class, name)),
                                "penstock." + part
                                        + "-serializer, which names a class or a bean, or none for text, bytes or JSON",
                                !settings.isWritten(part + "-serializer")));
                    }
                }
            });
        }
    }

    private static String serializerOf(ProducerFactory<?, ?> factory, String part) {
        Object instance = part.equals("key") ? factory.getKeySerializer() : factory.getValueSerializer();
        try {
            return DeserializerClasses.text(
                    instance != null
                            ? instance.getClass()
                            : factory.getConfigurationProperties().get(part + ".serializer"));
        } catch (UnsupportedOperationException e) {
            // A factory of the application's own need not tell.
            return "";
        }
    }

    private void consumerFactory(String bean, String what, Object factory) {
        seen.add(factory);
        found.addAll(new ConsumerFactoryKeys(context, (ConsumerFactory<?, ?>) factory, bean, what)
                .leftovers(settings, shape));
    }

    private void containerFactory(String name, AbstractKafkaListenerContainerFactory<?, ?, ?> factory) {
        String on = " set on " + phrase(KafkaListenerContainerFactory.class, name);
        // The fields are read directly, because most of the factory's settings have no getter.
        DirectFieldAccessor fields = new DirectFieldAccessor(factory);
        converter(name, "the message converter" + on, fields.getPropertyValue("recordMessageConverter"));
        converter(name, "the batch converter" + on, fields.getPropertyValue("batchMessageConverter"));
        part(
                name,
                fields.getPropertyValue("recordFilterStrategy"),
                "the filter" + on,
                FILTER,
                lacks(RecordFilter.class));
        for (String field : List.of("recordInterceptor", "batchInterceptor")) {
            part(
                    name,
                    fields.getPropertyValue(field),
                    "the interceptor" + on,
                    INTERCEPTOR,
                    lacks(RecordInterceptor.class));
        }
        DirectFieldAccessor container = new DirectFieldAccessor(factory.getContainerProperties());
        part(
                name,
                container.getPropertyValue("consumerRebalanceListener"),
                "the rebalance listener" + on,
                REBALANCES,
                lacks(RebalanceListener.class));
        part(
                name,
                container.getPropertyValue("kafkaAwareTransactionManager"),
                "the transaction manager" + on,
                TRANSACTIONS,
                lacksTransactions());
        Object manager = container.getPropertyValue("transactionManager");
        boolean ofKafka = manager instanceof KafkaAwareTransactionManager;
        part(
                name,
                manager,
                "the transaction manager" + on,
                ofKafka ? TRANSACTIONS : "@Transactional on the method",
                !ofKafka || lacksTransactions());
        if (Boolean.FALSE.equals(fields.getPropertyValue("autoStartup")) && !isBootsOwn(name)) {
            boolean matters = !settings.given().contains("auto-startup");
            found.add(new UnappliedBeanFeature(name, "autoStartup=false" + on, "penstock.auto-startup", matters));
        }
        Object consumers = factory.getConsumerFactory();
        if (consumers != null && !seen.contains(consumers)) {
            consumerFactory(name, "the ConsumerFactory" + on, consumers);
        }
    }

    private void part(String bean, @Nullable Object part, String what, String counterpart, boolean changesResults) {
        if (part != null && !seen.contains(part)) {
            found.add(new UnappliedBeanFeature(bean, what, counterpart, changesResults));
        }
    }

    private boolean lacks(Class<?> hook) {
        return !hooks.contains(hook);
    }

    /** A listener that returns nothing can only be sending by itself, which no transaction of ours covers. */
    private boolean lacksTransactions() {
        return !settings.dispatch().output().transactional() || !shape.results().publishes();
    }

    private boolean namesADeserializer() {
        return settings.given().contains("value-deserializer");
    }

    private String[] names(Class<?> type) {
        return context.getBeanNamesForType(type, true, false);
    }

    /** Empty if the bean waits for the very bean whose set-up creates this listener. */
    private Optional<Object> instance(String name) {
        try {
            return Optional.of(context.getBean(name));
        } catch (BeanCreationException e) {
            if (e.contains(BeanCurrentlyInCreationException.class)) {
                return Optional.empty();
            }
            throw e;
        }
    }

    /** Boot makes the factories from the settings, which are listed by themselves; its meters have counterparts. */
    private boolean isBootsOwn(String name) {
        return List.of(
                                "kafkaConsumerFactory",
                                "kafkaProducerFactory",
                                "kafkaListenerContainerFactory",
                                "kafkaConsumerMetrics")
                        .contains(name)
                && context.containsBeanDefinition(name)
                && String.valueOf(
                                context.getBeanFactory().getBeanDefinition(name).getFactoryBeanName())
                        .startsWith("org.springframework.boot.");
    }

    private static String phrase(Class<?> type, String name) {
        return "the " + type.getSimpleName() + " bean '" + name + "'";
    }
}
